#include "common/base/random.h"
#include "tests/support/compiled.h"

#include <criterion/criterion.h>

static const char *const quantised[] = {"int8", "uint8", "int16"};

#define TWO_INPUTS "{'inputs': [{'name': 'a', 'shape': %s, 'type': '%s'}, {'name': 'b', 'shape': %s, 'type': '%s'}],"

static int assert_binary(const char *op, const char *type, const char *left, const char *right, const char *more) {
    return assert_on_npu(TWO_INPUTS "'layers': [{'op': '%s', 'inputs': ['a', 'b'] %s}]}", left, type, right, type, op,
                         more);
}

Test(elementwise, every_binary_operator_broadcasts_either_way) {
    const char *ops[] = {"ADD", "SUB", "MUL", "MINIMUM", "MAXIMUM", "SQUARED_DIFFERENCE"};
    const char *shapes[][2] = {
        {"[2, 3, 4, 9]", "[2, 3, 4, 9]"}, {"[3, 4, 1]", "[4, 9]"}, {"[2, 1, 3, 1, 4]", "[5, 1, 2, 1]"}};
    for (int op = 0; op < COUNT_OF(ops); op++)
        for (int i = 0; i < COUNT_OF(quantised); i++)
            assert_binary(ops[op], quantised[i], shapes[(op + i) % 3][0], shapes[(op + i) % 3][1], "");
}

#define CONSTANT_FIRST                                                                                       \
    "{'inputs': [{'name': 'x', 'shape': [1, 16, 16, 16], 'type': '%s'}], 'layers': [{'op': '%s', 'inputs': " \
    "[{'shape': %s, 'type': '%s'}, 'x'], 'activation': '%s'}]}"

Test(elementwise, constants_on_either_side) {
    for (int i = 0; i < COUNT_OF(quantised); i++) {
        const char *type = quantised[i];
        assert_on_npu(CONSTANT_FIRST, type, "SUB", "[]", type, "relu");
        assert_on_npu_without("merge-functions", CONSTANT_FIRST, type, "SUB", "[]", type, "none");
        assert_on_npu(CONSTANT_FIRST, type, "MUL", "[16]", type, "relu6");
    }
}

// The operands broadcast against each other, so that one run meets all 65,536 pairs of values.
Test(elementwise, a_simplified_add_is_exact_for_every_pair) {
    Arena arena = {0};
    Random random = {11};
    const char *values = "-128";
    for (int value = -127; value < 128; value++)
        values = arena_printf(&arena, "%s, %d", values, value);
    int simplified = 0, rounds = 10;
    for (int round = 0; round < rounds; round++) {
        double first = 0.02 + 0.1 * random_unit(&random),
               second = round < 2 ? first / (1 + round) : 0.1 * random_unit(&random);
        Model model = test_model_printf(
            &arena,
            "{'layers': [{'op': '%s', 'scale': %.9f, 'zero_point': %d, 'inputs': ["
            "{'type': 'int8', 'shape': [256, 1], 'scale': %.9f, 'zero_point': -128, 'values': [%s]},"
            "{'type': 'int8', 'shape': [1, 256], 'scale': %.9f, 'zero_point': %d, 'values': [%s]}]}]}",
            round % 2 ? "SUB" : "ADD", round == 0 ? 2 * first : first + second, -9 * round, first, values, second,
            11 * round, values);
        CompileOptions options = test_options(&arena, NULL, "fold-constants");
        assert_exact(&arena, &model, &options);
        simplified += test_program(&arena, &model, &options).parts.items[0].arithmetic.operand_scaling == SCALE_BOTH_16;
    }
    cr_assert_geq(simplified, rounds - 2);
    arena_free(&arena);
}

Test(elementwise, int16_scales_that_are_equal_or_powers_of_two) {
    const char *ops[] = {"ADD", "SUB"};
    for (int i = 0; i < 4; i++)
        assert_on_npu("{'inputs': [{'name': 'a', 'shape': [99], 'type': 'int16', 'scale': 0.25}, {'name': 'b', "
                      "'shape': [99], 'type': 'int16', 'scale': %g}],"
                      "'layers': [{'op': '%s', 'inputs': ['b', 'a'], 'scale': 0.25, 'pot_scale_int16': %s}]}",
                      i == 3 ? 0.25 : 0.125 / (1 + i % 2), ops[i % 2], i < 2 ? "true" : "false");
}

Test(elementwise, int32_wraps_around_as_tflite_does) {
    Arena arena = {0};
    const char *edges = "[-2147483648, -2147483647, -1073741825, -65536, -32769, -32768, -7, -1, 0, 1, 6, 32767, "
                        "32768, 46341, 1073741824, 2147483600, 2147483647]";
    const char *ops[] = {"'ADD'",
                         "'SUB'",
                         "'MUL'",
                         "'MINIMUM'",
                         "'MAXIMUM'",
                         "'SQUARED_DIFFERENCE'",
                         "'ADD', 'activation': 'relu6'",
                         "'MUL', 'activation': 'relu_n1_to_1'"};
    const char *column = arena_printf(&arena, "{'type': 'int32', 'shape': [17, 1], 'values': %s}", edges);
    for (int i = 0; i < COUNT_OF(ops); i++)
        assert_on_npu_without("fold-constants",
                              "{'layers': [{'op': %s, 'inputs': [%s, {'type': 'int32', 'values': %s}]}]}", ops[i],
                              column, edges);
    const char *unary[] = {"'ABS'", "'NEG'", "'CAST', 'type': 'int64'", "'CAST', 'type': 'int8'"};
    for (int i = 0; i < COUNT_OF(unary); i++)
        assert_on_npu_without("fold-constants", "{'layers': [{'op': %s, 'inputs': [%s]}]}", unary[i], column);
    const int divisors[] = {1, 2, 3, 7, 48, 65537, (1 << 30) - 1, 1 << 30};
    for (int i = 0; i < 2 * COUNT_OF(divisors); i++)
        assert_on_npu_without("fold-constants",
                              "{'layers': [{'op': '%s', 'inputs': [%s, {'type': 'int32', 'values': [%d]}]}]}",
                              i % 2 ? "FLOOR_MOD" : "FLOOR_DIV", column, divisors[i / 2]);
    arena_free(&arena);
}

Test(elementwise, conversions) {
    const char *types[] = {"int8", "uint8", "int16", "int32", "int64"};
    for (int from = 0; from < COUNT_OF(types); from++)
        for (int to = 0; to < COUNT_OF(types); to++) {
            assert_on_npu("{'inputs': [{'shape': [3, 40], 'type': '%s'}], 'layers': [{'op': 'CAST', 'type': '%s'}]}",
                          types[from], types[to]);
            if (from < 4 && to < 4)
                assert_on_npu("{'inputs': [{'shape': [3, 40], 'type': '%s', 'scale': 0.013}], 'layers': [{'op': "
                              "'QUANTIZE', 'type': '%s', 'scale': 0.031}]}",
                              types[from], types[to]);
        }
}

Test(elementwise, activations) {
    const char *ops[] = {"RELU",     "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "LEAKY_RELU",
                         "LOGISTIC", "TANH",  "EXP",          "GELU",        "ABS"};
    for (int op = 0; op < COUNT_OF(ops); op++)
        for (int i = 0; i < COUNT_OF(quantised); i++)
            assert_on_npu("{'inputs': [{'shape': [16, 64], 'type': '%s'}], 'layers': [{'op': '%s'}]}", quantised[i],
                          ops[op]);
    assert_on_npu(
        "{'inputs': [{'shape': [999], 'type': 'int16', 'scale': 0.00048828125}], 'layers': [{'op': 'TANH'}]}");
}

Test(elementwise, int16_leaky_relu_with_any_slope) {
    const char *start =
        "{'inputs': [{'shape': [999], 'type': 'int16', 'scale': 0.001}], 'layers': [{'op': 'LEAKY_RELU',";
    cr_assert_eq(assert_on_npu("%s 'alpha': 0.3, 'scale': 0.001}]}", start), 1);
    assert_on_npu("%s 'alpha': -0.5, 'scale': 0.001}]}", start);
    assert_on_npu("%s 'alpha': 2.5, 'scale': 0.0017}]}", start);
}

static int prelu_parts(const char *slopes, double output_scale) {
    return assert_on_npu(
        "{'inputs': [{'shape': [1, 16, 16, 16], 'scale': 0.05}], 'layers': [{'op': 'PRELU', 'scale': %g,"
        "'alpha': {'scale': 0.02, 'shape': [16], 'values': [%s, %s, %s, %s]}}]}",
        output_scale, slopes, slopes, slopes, slopes);
}

Test(elementwise, prelu_takes_as_few_passes_as_its_slopes_allow) {
    cr_assert_eq(prelu_parts("0, 10, -90, 50", 0.05), 2);
    cr_assert_eq(prelu_parts("60, 70, 127, 50", 0.05), 2);
    cr_assert_eq(prelu_parts("0, 10, 20, 40", 0.03), 3);
    cr_assert_eq(prelu_parts("0, 10, 90, 40", 0.03), 3);
    cr_assert_eq(prelu_parts("0, -10, 90, 40", 0.03), 3);
    assert_binary("PRELU", "uint8", "[4, 5, 6]", "[5, 1]", "");
}

Test(elementwise, what_cannot_be_exact_says_what_to_change) {
    assert_on_cpu("calibrate", TWO_INPUTS "'layers': [{'op': 'MUL', 'inputs': ['a', 'b'], 'scale': 1e-12}]}", "[4]",
                  "int8", "[4]", "int8");
    assert_on_cpu("calibrate", TWO_INPUTS "'layers': [{'op': 'ADD', 'inputs': ['a', 'b'], 'scale': 1e-12}]}", "[4]",
                  "int8", "[4]", "int8");
    assert_on_cpu("one positive constant", TWO_INPUTS "'layers': [{'op': 'FLOOR_DIV', 'inputs': ['a', 'b']}]}", "[4]",
                  "int32", "[4]", "int32");
    assert_on_cpu(
        "too steep",
        "{'inputs': [{'shape': [4], 'type': 'int16', 'scale': 1}], 'layers': [{'op': 'LOG', 'scale': 0.0001}]}");
    assert_on_cpu("cannot convert to bool", "{'inputs': [{'shape': [4]}], 'layers': [{'op': 'CAST', 'type': 'bool'}]}");
}

#define DEQUANTISED "{'inputs': [{'shape': [1, 5, 24], 'type': '%s'}], 'layers': [{'op': 'DEQUANTIZE', 'name': 'x'}, "
#define QUANTISED "{'op': 'QUANTIZE', 'type': '%s', 'scale': 0.05}]}"

Test(elementwise, float_functions_between_bytes_are_one_table) {
    const char *const chains[] = {
        "{'op': 'SQUARE'}", "{'op': 'NEG'}, {'op': 'SQRT'}",
        ("{'op': 'SIN', 'name': 's'}, {'op': 'MUL', 'inputs': ['s', 'x'], 'name': 'p'}, {'op': 'SUB', 'inputs': "
         "[{'type': 'float32', 'values': [1.5]}, 'p']}"),
        "{'op': 'SPLIT', 'axis': -1, 'count': 4, 'name': 'gates'}, {'op': 'TANH', 'inputs': ['gates:2']}"};
    for (int i = 0; i < 2 * COUNT_OF(chains); i++)
        cr_assert_eq(assert_on_npu(DEQUANTISED "%s, " QUANTISED, i % 2 ? "int8" : "uint8", chains[i / 2],
                                   i % 3 ? "int8" : "uint8"),
                     1);
}

Test(elementwise, other_float_work_stays_on_the_cpu) {
    assert_on_cpu("floating point", DEQUANTISED "{'op': 'SQUARE'}, " QUANTISED, "int16", "int8");
    assert_on_cpu("floating point", DEQUANTISED "{'op': 'SQUARE'}, " QUANTISED, "int8", "int16");
    assert_on_cpu("floating point", DEQUANTISED "{'op': 'ADD', 'inputs': ['x', {'shape': [24]}]}, " QUANTISED, "int8",
                  "int8");
    assert_on_cpu(
        "floating point",
        DEQUANTISED
        "{'op': 'SPLIT', 'axis': 2, 'count': 2, 'name': 'h'}, {'op': 'ADD', 'inputs': ['h:0', 'h:1']}, " QUANTISED,
        "int8", "int8");
}

Test(elementwise, an_int8_square_root_is_a_table) {
    assert_on_npu("{'inputs': [{'shape': [1, 2000], 'scale': 0.05, 'zero_point': -100}], 'layers': [{'op': 'SQRT'}]}");
}
