#include "tests/compiler/import/tflite/sampler.h"

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(matmul, .fini = release);

Test(matmul, fully_connected_is_exact_for_any_number_of_rows) {
    static const int rows[] = {1, 2, 7, 64, 130, 131};
    for (int round = 0; round < 3 * COUNT_OF(rows); round++)
        lower_exactly(setup_in_turn(&arena, round),
                      NETWORK("%s", "%d, 19", "{'op': 'FULLY_CONNECTED', 'units': 11, 'activation': 'relu'}"),
                      type_in_turn(round), rows[round / 3]);
}

Test(matmul, transposes_and_broadcasts_either_operand) {
    static const char *const batches[][2] = {{"", ""}, {"3, ", ""}, {"2, 1, ", "1, 2, "}};
    for (int round = 0; round < 24; round++) {
        bool adj_x = round & 1, adj_y = round & 2, is_constant = round & 4;
        const char *type = round % 3 ? "int8" : "int16";
        const char *left = arena_printf(&arena, "{'name': 'a', 'type': '%s', 'shape': [%s%s]}", type,
                                        batches[round / 8][0], adj_x ? "9, 4" : "4, 9");
        const char *right = arena_printf(&arena, "{'name': 'b', 'type': '%s', 'shape': [%s%s]}", type,
                                         batches[round / 8][1], adj_y ? "5, 9" : "9, 5");
        lower_exactly(setup_in_turn(&arena, round),
                      "{'inputs': [%s%s%s], 'layers': [{'op': 'BATCH_MATMUL', 'inputs': ['a', 'b'], 'adj_x': %s, "
                      "'adj_y': %s}]}",
                      left, is_constant ? "], 'constants': [" : ", ", right, adj_x ? "true" : "false",
                      adj_y ? "true" : "false");
    }
}

// Each scale takes another number of limbs.
Test(matmul, sums_int16_products_beyond_32_bits) {
    for (int bits = 6; bits <= 24; bits += 3)
        lower_exactly((Setup){.arena = &arena},
                      "{'inputs': [{'name': 'a', 'type': 'int16', 'shape': [6, 40], 'scale': 1},"
                      " {'name': 'b', 'type': 'int16', 'shape': [40, 7], 'scale': 1}],"
                      " 'layers': [{'op': 'BATCH_MATMUL', 'inputs': ['a', 'b'], 'scale': %d.3}]}",
                      1 << bits);
}

Test(matmul, adds_the_bias_to_products_of_computed_weights) {
    for (int round = 0; round < 6; round++)
        lower_exactly(setup_in_turn(&arena, round),
                      "{'inputs': [{'name': 'x', 'type': '%s', 'shape': [3, %d]},"
                      " {'name': 'w', 'type': '%s', 'shape': [20, %d], 'scale': 0.004}],"
                      " 'layers': [{'op': 'FULLY_CONNECTED', 'input': 'x', 'weights': 'w', 'activation': 'relu'}]}",
                      type_in_turn(round), round < 3 ? 12 : 700, round % 3 == 1 ? "uint8" : "int8",
                      round < 3 ? 12 : 700);
}

// As in attention's second product: long sums, and a right operand whose columns are its channels.
Test(matmul, sums_narrow_products_by_a_pool) {
    for (int zero_point = -128; zero_point <= 127; zero_point += 64) {
        Lowered lowered =
            lower_exactly((Setup){.arena = &arena, .disabled = "stream-weights"},
                          "{'inputs': [{'name': 'a', 'shape': [20, 49], 'scale': 0.004, 'zero_point': -128},"
                          " {'name': 'b', 'shape': [49, 16], 'scale': 0.02, 'zero_point': %d}],"
                          " 'layers': [{'op': 'BATCH_MATMUL', 'inputs': ['a', 'b']}]}",
                          zero_point);
        cr_assert_eq(count_parts(&lowered.program, OPERATION_REDUCE_SUM), 0);
    }
}

// The shapes have whole and broken groups, slices, micro-blocks and blocks, and a core without a channel.
Test(matmul, streams_computed_weights_of_any_shape) {
    static const int shapes[][3] = {{64, 16, 64}, {40, 20, 45}, {17, 75, 70}, {600, 64, 1}, {130, 3, 90}, {33, 129, 9}};
    static const char *const npus[] = {"ethos-u55-32", "ethos-u55-128", "ethos-u55-256", "ethos-u65-512"};
    static const int zero_points[] = {0, -128, 126, -1, 37};
    for (int round = 0; round < COUNT_OF(shapes) * COUNT_OF(npus); round++) {
        const int *shape = shapes[round / COUNT_OF(npus)];
        bool is_wide = round % 7 == 3, is_adjoint = round % 3;
        Lowered lowered = lower_exactly(
            (Setup){&arena, npus[round % COUNT_OF(npus)], .optimise = round % 5 ? OPTIMISE_PERFORMANCE : OPTIMISE_SIZE},
            "{'inputs': [{'name': 'a', 'type': '%s', 'shape': [%d, %d]},"
            " {'name': 'b', 'shape': [%d, %d], 'scale': 0.02, 'zero_point': %d}],"
            " 'layers': [{'op': 'BATCH_MATMUL', 'inputs': ['a', 'b'], 'adj_y': %s}]}",
            is_wide ? "int16" : "int8", shape[0], shape[1], shape[1 + is_adjoint], shape[2 - is_adjoint],
            is_wide ? 0 : zero_points[round % COUNT_OF(zero_points)], is_adjoint ? "true" : "false");
        cr_assert_eq(count_parts(&lowered.program, OPERATION_MUL), 0, "round %d", round);
    }
}

Test(matmul, streams_weights_with_a_bias_or_leaves_a_zero_point_that_no_slice_holds) {
    for (int zero_point = 253; zero_point <= 255; zero_point++) {
        Lowered lowered =
            lower_exactly((Setup){.arena = &arena},
                          "{'inputs': [{'name': 'x', 'type': 'uint8', 'shape': [48, 40]},"
                          " {'name': 'w', 'type': 'uint8', 'shape': [20, 40], 'scale': 0.004, 'zero_point': %d}],"
                          " 'layers': [{'op': 'FULLY_CONNECTED', 'input': 'x', 'weights': 'w'}]}",
                          zero_point);
        cr_assert_eq(count_parts(&lowered.program, OPERATION_MATMUL), zero_point < 255);
    }
}

Test(matmul, streams_int16_weights_a_byte_at_a_time) {
    static const int terms[] = {24, 256, 530};
    for (int round = 0; round < 2 * COUNT_OF(terms); round++) {
        int count = terms[round / 2];
        Lowered lowered = lower_exactly((Setup){.arena = &arena, .accelerator = round % 2 ? "ethos-u65-512" : NULL},
                                        "{'inputs': [{'name': 'a', 'type': 'int16', 'shape': [70, %d]},"
                                        " {'name': 'b', 'type': 'int16', 'shape': [%d, 69]}],"
                                        " 'layers': [{'op': 'BATCH_MATMUL', 'inputs': ['a', 'b']}]}",
                                        count, count);
        cr_assert_geq(count_parts(&lowered.program, OPERATION_MATMUL), 2);
    }
}

// The second product reads one buffer with two strides between its heads.
Test(matmul, each_head_reads_its_own_matrices) {
    lower_exactly((Setup){.arena = &arena},
                  "{'inputs': [{'name': 'a', 'shape': [2, 3, 20, 24]}, {'name': 'b', 'shape': [3, 24, 18]}],"
                  " 'layers': [{'op': 'BATCH_MATMUL', 'inputs': ['a', 'b']}]}");
    lower_exactly((Setup){.arena = &arena}, "{'inputs': [{'name': 'a', 'shape': [18, 18, 18]}],"
                                            " 'layers': [{'op': 'TRANSPOSE', 'name': 't', 'perm': [1, 2, 0]},"
                                            " {'op': 'BATCH_MATMUL', 'inputs': ['a', 't']}]}");
}

Test(matmul, attention_reads_its_keys_untransposed_and_fills_the_mac_array) {
    Lowered lowered =
        lower_exactly((Setup){.arena = &arena},
                      "{'inputs': [{'name': 'q', 'shape': [2, 64, 32]}, {'name': 'k', 'shape': [2, 64, 32]}],"
                      " 'layers': [{'op': 'TRANSPOSE', 'name': 't', 'input': 'k', 'perm': [0, 2, 1]},"
                      " {'op': 'BATCH_MATMUL', 'inputs': ['q', 't']}]}");
    FOR_EACH (part, &lowered.program.parts)
        cr_assert_eq(part->source, 1);
    cr_assert_lt(lowered_cycles(&lowered), 2 * 64 * 32 * 64 / 10);
}

Test(matmul, multiplies_int16_by_int8) {
    for (int round = 0; round < 8; round++)
        lower_exactly(setup_in_turn(&arena, round),
                      "{'inputs': [{'name': 'a', 'type': 'int16', 'shape': [2, 4, %d]}%s"
                      "{'name': 'b', 'shape': [%d, %d, 5], 'scale': 0.01}],"
                      " 'layers': [{'op': 'BATCH_MATMUL', 'inputs': ['a', 'b']}]}",
                      round & 4 ? 700 : 9, round & 1 ? "], 'constants': [" : ", ", round & 2 ? 2 : 1,
                      round & 4 ? 700 : 9);
}

Test(matmul, every_weighted_operator_takes_int4_weights) {
    static const char *const layers[] = {"'CONV_2D', 'weights': {", "'DEPTHWISE_CONV_2D', 'weights': {",
                                         "'TRANSPOSE_CONV', 'weights': {", "'FULLY_CONNECTED', 'weights': {",
                                         "'BATCH_MATMUL', 'other': {'shape': [5, 3], "};
    for (int round = 0; round < 2 * COUNT_OF(layers); round++)
        lower_exactly(setup_in_turn(&arena, round), NETWORK("%s", "1, 3, 3, 5", "{'op': %s'type': 'int4'}}"),
                      round % 2 ? "int16" : "int8", layers[round / 2]);
}
