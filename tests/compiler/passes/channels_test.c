#include "tests/compiler/import/tflite/sampler.h"

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(channels, .fini = release);

// Of four channels, the first has no weights, the second a bias that keeps it below 0 and the third a tiny scale.
#define THREE_CONSTANT                                                                                            \
    "{'op': 'CONV_2D', 'name': 'first', 'activation': 'relu', 'scale': 0.02, 'zero_point': -128, "                \
    " 'weights': {'shape': [4, 1, 1, 2], 'scale': [0.01, 0.01, 1e-7, 0.01], 'values': [0, 0, 3, -2, 90, 70, 60, " \
    "-80]},"                                                                                                      \
    " 'bias': {'values': [4000, -9000, 0, 500]}}"

static int32_t channels_kept(const char *disabled, const char *later_layers) {
    Lowered lowered = lower_exactly((Setup){.arena = &arena, .disabled = disabled},
                                    NETWORK("int8", "1, 3, 1, 2", THREE_CONSTANT ", %s"), later_layers);
    return part_at(&lowered, 0)->output.extent.depth;
}

Test(channels, constant_ones_move_into_the_next_bias) {
    const char *pointwise = "{'op': 'CONV_2D', 'kernel': 1, 'filters': 8}";
    cr_assert_eq(channels_kept(NULL, pointwise), 1);
    cr_assert_eq(channels_kept("fold-constant-channels", pointwise), 4);
    cr_assert_eq(channels_kept("drop-dead-channels", pointwise), 4);
}

Test(channels, a_constant_that_differs_from_the_padding_stays) {
    cr_assert_eq(channels_kept(NULL, "{'op': 'CONV_2D', 'kernel': 3, 'filters': 8}"), 2);
}

Test(channels, are_followed_through_pools_tables_and_flattening) {
    cr_assert_eq(channels_kept(NULL, "{'op': 'DEPTHWISE_CONV_2D', 'kernel': 1}, {'op': 'TANH'},"
                                     "{'op': 'MAX_POOL_2D', 'kernel': [2, 1], 'stride': 1},"
                                     "{'op': 'FULLY_CONNECTED', 'units': 8}"),
                 1);
    cr_assert_eq(channels_kept(NULL, "{'op': 'AVERAGE_POOL_2D'}, {'op': 'FULLY_CONNECTED', 'units': 8}"), 1);
}

Test(channels, unread_ones_leave_residuals_and_constant_operands) {
    cr_assert_eq(channels_kept(NULL,
                               "{'op': 'MUL', 'name': 'scaled', 'other': {'shape': [4]}},"
                               "{'op': 'ADD', 'inputs': ['first', 'scaled']},"
                               "{'op': 'CONV_2D', 'weights': {'shape': [1, 1, 1, 4], 'values': [50, 0, 0, -90]}}"),
                 2);
}

Test(channels, of_an_output_all_stay) {
    cr_assert_eq(channels_kept(NULL, "{'op': 'DEPTHWISE_CONV_2D'}"), 4);
}

Test(channels, in_order_of_size_compress_better) {
    enum { DEPTH = 256, OUTPUTS = 64 };
    Random random = {6};
    const char *weights = "";
    for (int output = 0; output < OUTPUTS; output++) {
        const char *row = "";
        for (int c = 0; c < DEPTH; c += 2) {
            int small = draw(&random, -2, 2), large = draw(&random, -127, 127);
            row = arena_printf(&arena, "%s%s%d,%d", row, c ? "," : "", small, large);
        }
        weights = arena_printf(&arena, "%s%s%s", weights, output ? "," : "", row);
    }
    int64_t bytes[2];
    for (int off = 0; off < 2; off++) {
        Lowered lowered =
            lower_exactly((Setup){.arena = &arena, .disabled = off ? "order-channels" : NULL},
                          NETWORK("int8", "1, 8",
                                  "{'op': 'FULLY_CONNECTED', 'units': %d},"
                                  "{'op': 'FULLY_CONNECTED', 'weights': {'shape': [%d, %d], 'values': [%s]}}"),
                          DEPTH, OUTPUTS, DEPTH, weights);
        bytes[off] = lowered_weight_bytes(&lowered);
    }
    cr_assert_lt(bytes[0], bytes[1]);
}
