#include "tests/compiler/import/tflite/sampler.h"

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(pooling, .fini = release);

Test(pooling, is_exact_at_any_window_and_stride) {
    Random random = {3};
    for (int round = 0; round < 60; round++) {
        int kernel[2], stride[2], size[2], depth = draw(&random, 1, 20);
        for (int axis = 0; axis < 2; axis++) {
            kernel[axis] = draw(&random, 1, draw(&random, 0, 2) ? 4 : 11);
            stride[axis] = draw(&random, 1, draw(&random, 0, 1) ? 2 : 7);
            size[axis] = draw(&random, round % 5 < 3 ? 1 : kernel[axis], 24);
        }
        lower_exactly(setup_in_turn(&arena, round),
                      NETWORK("%s", "%d, %d, %d, %d",
                              "{'op': '%s_POOL_2D', 'kernel': [%d, %d], 'stride': [%d, %d], 'padding': '%s'}"),
                      type_in_turn(round), 1 + round % 7 / 6, size[0], size[1], depth, round % 2 ? "MAX" : "AVERAGE",
                      kernel[0], kernel[1], stride[0], stride[1], round % 5 < 3 ? "same" : "valid");
    }
}

Test(pooling, a_large_padded_average_is_a_sum_and_a_product) {
    Lowered lowered = lower_exactly(
        (Setup){.arena = &arena},
        NETWORK("int8", "1, 20, 20, 8", "{'op': 'AVERAGE_POOL_2D', 'kernel': 13, 'stride': 1, 'padding': 'same'}"));
    cr_assert_eq(lowered.program.parts.count, 2);
    cr_assert_eq(part_at(&lowered, 1)->kind, OPERATION_MUL);
}

Test(pooling, a_large_maximum_takes_one_axis_at_a_time) {
    Lowered lowered = lower_exactly(
        (Setup){.arena = &arena},
        NETWORK("int8", "1, 20, 20, 16", "{'op': 'MAX_POOL_2D', 'kernel': 13, 'stride': 1, 'padding': 'same'}"));
    cr_assert_eq(lowered.program.parts.count, 2);
}

Test(pooling, large_strides_on_both_axes_need_few_parts) {
    Lowered lowered = lower_exactly((Setup){.arena = &arena},
                                    NETWORK("int8", "1, 96, 96, 16", "{'op': 'AVERAGE_POOL_2D', 'kernel': 4}"));
    cr_assert_lt(lowered.program.parts.count, 2 * 24); // about one for each row, not for each pixel
}

Test(pooling, takes_more_taps_than_the_hardware) {
    for (int i = 0; i < 2; i++)
        lower_exactly((Setup){.arena = &arena}, NETWORK("uint8", "1, 270, 260, 1", "{'op': '%s_POOL_2D'}"),
                      i ? "MAX" : "AVERAGE");
    assert_on_cpu("too many values", NETWORK("int16", "1, 200, 200, 1", "{'op': 'AVERAGE_POOL_2D'}"));
}
