#include "tests/compiler/import/tflite/sampler.h"

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(reduce, .fini = release);

Test(reduce, is_exact_over_every_set_of_axes) {
    static const char *const codes[] = {"MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"};
    for (int round = 0; round < 60; round++) {
        const char *axes = "";
        for (int axis = 0; axis < 4; axis++)
            if ((1 + round / 4) >> axis & 1)
                axes = arena_printf(&arena, "%s%s%d", axes, *axes ? ", " : "", round % 2 ? axis : axis - 4);
        lower_exactly(setup_in_turn(&arena, round), NETWORK("%s", "%d, 3, 5, 9", "{'op': '%s', 'axes': [%s]}"),
                      type_in_turn(round), 1 + round % 5 / 2, codes[round % 4], axes);
    }
}

Test(reduce, a_global_mean_is_one_pool) {
    Lowered lowered =
        lower_exactly((Setup){.arena = &arena}, NETWORK("int8", "1, 7, 7, 32", "{'op': 'MEAN', 'axes': [1, 2]}"));
    cr_assert_eq(lowered.program.parts.count, 1);
    cr_assert_eq(part_at(&lowered, 0)->kind, OPERATION_AVERAGE_POOL);
}

Test(reduce, takes_more_values_than_one_pool) {
    for (int i = 0; i < 2; i++)
        lower_exactly((Setup){.arena = &arena}, NETWORK("int8", "1, 260, 260, 2", "{'op': '%s', 'axes': [1, 2]}"),
                      i ? "MEAN" : "REDUCE_MAX");
}

Test(reduce, an_int16_sum_at_its_own_scale_wraps_as_in_tflite) {
    lower_exactly((Setup){.arena = &arena}, "{'inputs': [{'type': 'int16', 'shape': [9, 4], 'scale': 0.5}],"
                                            " 'layers': [{'op': 'SUM', 'axes': [0], 'scale': 0.5}]}");
}

// The extreme trials are all ties, of which the first must win.
Test(reduce, finds_the_first_extreme_along_any_axis) {
    static const char *const shapes[] = {"3, 4, 21", "256, 2, 3", "2, 257, 1"};
    for (int round = 0; round < 36; round++)
        lower_exactly(setup_in_turn(&arena, round), NETWORK("%s", "%s", "{'op': 'ARG_%s', 'axis': %d, 'type': '%s'}"),
                      type_in_turn(round), shapes[round / 3 % 3], round % 2 ? "MAX" : "MIN", (round / 3 + 2) % 3,
                      round < 18 ? "int32" : "int64");
}

Test(reduce, searches_a_few_channels_of_many_pixels_by_convolution) {
    for (int round = 0; round < 4; round++) {
        Lowered lowered =
            lower_exactly((Setup){.arena = &arena}, NETWORK("%s", "1, 24, 21, 5", "{'op': 'ARG_%s', 'axis': 3}"),
                          type_in_turn(round % 2), round < 2 ? "MAX" : "MIN");
        cr_assert_eq(part_at(&lowered, 0)->kind, OPERATION_CONV);
    }
}

Test(reduce, takes_the_maximum_of_many_channels_in_runs) {
    for (int depth = 61; depth <= 64; depth++) {
        Lowered lowered = lower_exactly((Setup){.arena = &arena},
                                        NETWORK("int8", "1, 16, 16, %d", "{'op': 'REDUCE_MAX', 'axes': [3]}"), depth);
        cr_assert(depth < 64 || part_at(&lowered, 0)->output.extent.depth == 8);
    }
}
