#include "tests/compiler/import/tflite/sampler.h"

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(convolution, .fini = release);

Test(convolution, is_exact_at_any_stride_dilation_and_grouping) {
    Random random = {1};
    for (int round = 0; round < 72; round++) {
        int kernel[2], stride[2], dilation[2], size[2], groups = draw(&random, 0, 2) ? 1 : draw(&random, 2, 4);
        for (int axis = 0; axis < 2; axis++) {
            kernel[axis] = draw(&random, 1, 5);
            stride[axis] = draw(&random, 1, draw(&random, 0, 1) ? 3 : 9);
            dilation[axis] = draw(&random, 0, 2) ? 1 : draw(&random, 2, 7);
            size[axis] = (kernel[axis] - 1) * dilation[axis] + draw(&random, 1, 18);
            if (round % 7 == axis) // a sequence
                size[axis] = kernel[axis] = 1;
        }
        const char *layer = round % 4
                                ? arena_printf(&arena, "'op': 'CONV_2D', 'groups': %d, 'filters': %d", groups,
                                               groups * draw(&random, 1, 6))
                                : arena_printf(&arena, "'op': 'DEPTHWISE_CONV_2D', 'depth_multiplier': %d", groups);
        int batch = draw(&random, 1, 2), depth = groups * draw(&random, 1, 5);
        lower_exactly(setup_in_turn(&arena, round),
                      NETWORK("%s", "%d, %d, %d, %d",
                              "{%s, 'kernel': [%d, %d], 'stride': [%d, %d], 'dilation': [%d, %d], 'padding': '%s'}"),
                      type_in_turn(round), batch, size[0], size[1], depth, layer, kernel[0], kernel[1], stride[0],
                      stride[1], dilation[0], dilation[1], round % 5 < 3 ? "same" : "valid");
    }
}

Test(convolution, transposed_is_exact_at_any_stride) {
    Random random = {2};
    for (int round = 0; round < 24; round++) {
        int n[8];
        for (int i = 0; i < COUNT_OF(n); i++)
            n[i] = draw(&random, 1, 5);
        lower_exactly(setup_in_turn(&arena, round),
                      NETWORK("%s", "%d, %d, %d, %d",
                              "{'op': 'TRANSPOSE_CONV', 'filters': %d, 'kernel': [%d, %d], 'stride': [%d, %d], "
                              "'padding': '%s'}"),
                      type_in_turn(round), 1 + round % 5 / 4, n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7],
                      round % 2 ? "same" : "valid");
    }
}

Test(convolution, goes_past_the_limits_on_kernel_padding_and_extent) {
    static const char *const networks[] = {
        NETWORK("int8", "1, 70, 2, 2", "{'op': 'CONV_2D', 'kernel': [66, 1], 'padding': 'valid'}"),
        NETWORK("int8", "1, 67, 67, 1", "{'op': 'CONV_2D', 'kernel': 66, 'padding': 'valid'}"),
        NETWORK("int8", "1, 1, 150, 8", "{'op': 'DEPTHWISE_CONV_2D', 'kernel': [1, 129]}"),
        NETWORK("int8", "1, 33, 33, 8", "{'op': 'DEPTHWISE_CONV_2D', 'dilation': 18}"),
        NETWORK("int8", "1, 70000, 1, 1", "{'op': 'CONV_2D', 'kernel': [3, 1]}"),
        NETWORK("int8", "1, 1, 1, 66000", "{'op': 'DEPTHWISE_CONV_2D', 'kernel': 1}"),
        NETWORK("int8", "1, 66000", "{'op': 'FULLY_CONNECTED', 'units': 1}"),
    };
    for (int i = 0; i < COUNT_OF(networks); i++)
        lower_exactly((Setup){.arena = &arena}, "%s", networks[i]);
}

Test(convolution, widens_the_accumulator_only_for_heavy_int16_filters) {
    for (int depth = 64; depth <= 2048; depth *= 32) {
        Lowered lowered = lower_exactly((Setup){.arena = &arena},
                                        NETWORK("int16", "1, %d",
                                                "{'op': 'FULLY_CONNECTED', 'units': 2, "
                                                "'weights': {'values': 100}}"),
                                        depth);
        cr_assert_eq(part_at(&lowered, 0)->arithmetic.accumulator, depth == 64 ? ACCUMULATOR_INT32 : ACCUMULATOR_INT40);
    }
}

Test(convolution, moves_the_sign_of_a_negative_scale_into_the_weights) {
    lower_exactly((Setup){.arena = &arena},
                  NETWORK("int8", "1, 5, 5, 8",
                          "{'op': 'CONV_2D', 'filters': 2, 'scale': 0.2, "
                          "'weights': {'scale': [-0.004, 0.003]}, 'bias': {'values': [900, -70]}}"));
}

Test(convolution, takes_computed_weights) {
    static const char *const layers[][2] = {{"4, 3, 3, 6", "'op': 'CONV_2D', 'stride': 2"},
                                            {"4, 2, 3, 3", "'op': 'CONV_2D', 'dilation': 2"},
                                            {"1, 3, 2, 12", "'op': 'DEPTHWISE_CONV_2D', 'depth_multiplier': 2"}};
    for (int i = 0; i < COUNT_OF(layers); i++)
        lower_exactly((Setup){.arena = &arena},
                      "{'inputs': [{'name': 'x', 'shape': [2, 5, 6, 6]}, {'name': 'w', 'shape': [%s], 'scale': 0.01}],"
                      " 'layers': [{%s, 'input': 'x', 'weights': 'w'}]}",
                      layers[i][0], layers[i][1]);
}

Test(convolution, says_why_it_stays_on_the_cpu) {
    static const char *const cases[][2] = {
        {NETWORK("int8", "1, 66, 66, 16", "{'op': 'DEPTHWISE_CONV_2D', 'kernel': 65, 'padding': 'valid'}"),
         "window of 65 x 65"},
        {NETWORK("int8", "1, 70000", "{'op': 'FULLY_CONNECTED', 'units': 1, 'weights': {'values': 127}}"),
         "overflow the accumulator"},
        {NETWORK("int8", "1, 4", "{'op': 'FULLY_CONNECTED', 'units': 1, 'bias': {'values': [2147483600]}}"),
         "overflow TFLite's"},
        {NETWORK("int16", "1, 4", "{'op': 'FULLY_CONNECTED', 'units': 1, 'bias': {'values': [600000000000]}}"),
         "40 bits"},
        {"{'inputs': [{'name': 'x', 'shape': [1, 4]}, {'name': 'b', 'type': 'int32', 'shape': [2]}],"
         " 'layers': [{'op': 'FULLY_CONNECTED', 'input': 'x', 'units': 2, 'bias': 'b'}]}",
         "bias is computed"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_on_cpu(cases[i][1], "%s", cases[i][0]);
}

Test(convolution, a_sequence_with_a_large_dilation_or_stride_needs_no_copy) {
    static const char *const windows[] = {"'dilation': [1, 64]", "'stride': [1, 7], 'padding': 'valid'"};
    for (int i = 0; i < COUNT_OF(windows); i++) {
        Lowered lowered = lower_exactly(
            (Setup){.arena = &arena},
            NETWORK("int8", "1, 1, 512, 16", "{'op': 'DEPTHWISE_CONV_2D', 'kernel': [1, 3], %s}"), windows[i]);
        cr_assert_eq(lowered.program.parts.count, 1);
    }
}
