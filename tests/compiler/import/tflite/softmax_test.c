#include "tests/support/compiled.h"

#include <criterion/criterion.h>

#define ROWS "{'inputs': [{'shape': %s, 'type': '%s', 'scale': %g}], 'layers': [{%s}]}"

Test(softmax, every_type_and_length_of_row) {
    const char *shapes[] = {"[5, 1]", "[2, 3, 7]", "[60, 33]", "[2, 301]"}, *types[] = {"int8", "uint8", "int16"};
    for (int shape = 0; shape < COUNT_OF(shapes); shape++)
        for (int type = 0; type < COUNT_OF(types); type++)
            assert_on_npu(ROWS, shapes[shape], types[type], type == 2 ? 0.0002 : 0.02 * (1 + 3 * shape),
                          "'op': 'SOFTMAX', 'beta': 0.8");
    assert_on_npu(ROWS, "[200, 12]", "int8", 0.03, "'op': 'SOFTMAX', 'type': 'int16'");
}

Test(softmax, a_row_too_long_for_one_sum) {
    assert_on_npu(ROWS, "[1, 5000]", "int8", 0.2, "'op': 'SOFTMAX'");
    assert_on_cpu("more than 4095 elements", ROWS, "[1, 5000]", "int8", 0.2, "'op': 'SOFTMAX', 'type': 'int16'");
}

Test(softmax, two_classes_are_looked_up) {
    cr_assert_eq(assert_on_npu(ROWS, "[1, 2]", "int8", 0.1, "'op': 'SOFTMAX'"), 2);
    cr_assert_eq(assert_on_npu(ROWS, "[1, 2]", "int8", 0.01, "'op': 'SOFTMAX'"), 5);
    assert_on_npu(ROWS, "[900, 2]", "uint8", 0.1, "'op': 'SOFTMAX'");
    assert_on_npu(ROWS, "[900, 2]", "uint8", 0.01, "'op': 'SOFTMAX'");
    cr_assert_gt(assert_on_npu_without("shorten-softmax", ROWS, "[1, 2]", "int8", 0.1, "'op': 'SOFTMAX'"), 5);
}

Test(softmax, logarithms) {
    const double scales[] = {0.004, 0.06, 0.13, 0.9};
    for (int i = 0; i < COUNT_OF(scales); i++)
        assert_on_npu(ROWS, i % 2 ? "[300, 5]" : "[30, 70]", i % 2 ? "int8" : "uint8", scales[i],
                      "'op': 'LOG_SOFTMAX'");
}

// Short rows reach the smallest sums of squares, 0 and 1 among them, and long ones the largest.
Test(softmax, l2_normalization) {
    const char *shapes[] = {"[600, 1]", "[3000, 2]", "[2, 9, 64]", "[1, 8192]"};
    for (int i = 0; i < 2 * COUNT_OF(shapes); i++)
        assert_on_npu(ROWS, shapes[i / 2], i % 2 ? "int8" : "uint8", 0.1, "'op': 'L2_NORMALIZATION'");
    assert_on_cpu("more than 8192 elements", ROWS, "[1, 8193]", "int8", 0.1, "'op': 'L2_NORMALIZATION'");
}

Test(softmax, many_rows_go_in_shares_when_memory_is_short) {
    for (int wide = 0; wide < 2; wide++) {
        Arena arena = {0};
        Model model = test_model_printf(&arena, ROWS, "[401, 16]", wide ? "int16" : "int8", 0.001, "'op': 'SOFTMAX'");
        CompileOptions options = test_options(&arena, NULL, NULL);
        Program whole = test_program(&arena, &model, &options);
        options.target.arena_cache_size = 2 * tensor_bytes(model.graphs.items->tensors.items) + 17 * 1024;
        assert_exact(&arena, &model, &options);
        Program shared = test_program(&arena, &model, &options);
        cr_assert_eq(count_parts(&shared, OPERATION_REDUCE_SUM), 4 * count_parts(&whole, OPERATION_REDUCE_SUM));
        arena_free(&arena);
    }
}
