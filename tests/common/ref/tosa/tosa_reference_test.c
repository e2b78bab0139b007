// The expected values were worked out by hand from the specification.
#include "common/ref/tosa/tosa_reference.h"
#include "compiler/fuzz/tosa_builder.h"

#include <criterion/criterion.h>
#include <string.h>

static Arena arena;
static TosaBuilder builder;

static void start(void) {
    builder = tosa_builder(&arena, "main");
}

static void finish(void) {
    arena_free(&arena);
}

TestSuite(tosa_reference, .init = start, .fini = finish);

#define VALUES(...)     \
    (const int64_t[]) { \
        __VA_ARGS__     \
    }
#define VECTOR(type, ...) \
    tosa_add_constant(&builder, type, (Shape){1, {COUNT_OF((VALUES(__VA_ARGS__)))}}, VALUES(__VA_ARGS__))

static void expect_values(int tensor, const int64_t *expected) {
    Model model = {.graphs = {builder.graph, 1, 1}};
    Error error;
    cr_assert(tosa_validate(&model, &error), "%s", error.message);
    Reference *reference = tosa_reference(&arena, &model, &error);
    cr_assert(reference && reference_run(reference, &error), "%s", error.message);
    const Tensor *info = &builder.graph->tensors.items[tensor];
    for (int64_t i = 0; i < shape_elements(&info->shape); i++)
        cr_expect_eq(integer_load(reference_tensor(reference, tensor), info->type, i), expected[i], "element %d",
                     (int)i);
}

static int elementwise(OpCode code, TosaAttributes attributes, IntList inputs, DataType type) {
    return tosa_add_operator(&builder, code, &attributes, inputs, type,
                             builder.graph->tensors.items[inputs.items[0]].shape);
}

Test(tosa_reference, rescale_rounds_halves_up_and_saturates) {
    int input = VECTOR(TYPE_INT32, 1, -1, 3, -3, 1000, -1000);
    expect_values(tosa_add_rescale(&builder, input, 0, 1 << 30, 31, TYPE_INT8, 10), VALUES(11, 10, 12, 9, 127, -128));
}

Test(tosa_reference, double_rounding_goes_away_from_zero) {
    IntList inputs = TOSA_INPUTS(VECTOR(TYPE_INT32, 1, -2, 0), VECTOR(TYPE_INT32, 1 << 30), VECTOR(TYPE_INT8, 32),
                                 VECTOR(TYPE_INT32, 0), VECTOR(TYPE_INT8, 0));
    expect_values(elementwise(TOSA_RESCALE, (TosaAttributes){.scale32 = true}, inputs, TYPE_INT8), VALUES(0, 0, 0));
    expect_values(elementwise(TOSA_RESCALE, (TosaAttributes){.scale32 = true, .double_round = true}, inputs, TYPE_INT8),
                  VALUES(1, -1, 0));
}

Test(tosa_reference, unsigned_values_and_zero_points_keep_their_bits) {
    IntList inputs = TOSA_INPUTS(VECTOR(TYPE_INT8, -1, 0), VECTOR(TYPE_INT32, 1 << 30), VECTOR(TYPE_INT8, 30),
                                 VECTOR(TYPE_INT8, -128), VECTOR(TYPE_INT16, 0));
    expect_values(
        elementwise(TOSA_RESCALE, (TosaAttributes){.scale32 = true, .input_unsigned = true}, inputs, TYPE_INT16),
        VALUES(127, -128));
}

Test(tosa_reference, products_and_casts_keep_the_low_bits) {
    int a = VECTOR(TYPE_INT32, 65537, -5);
    expect_values(elementwise(TOSA_MUL, (TosaAttributes){0}, TOSA_INPUTS(a, a, VECTOR(TYPE_INT8, 0)), TYPE_INT32),
                  VALUES(131073, 25));
    expect_values(elementwise(TOSA_CAST, (TosaAttributes){0}, TOSA_INPUTS(a), TYPE_INT16), VALUES(1, -5));
}

Test(tosa_reference, right_shifts) {
    IntList inputs = TOSA_INPUTS(VECTOR(TYPE_INT8, -3, 3), VECTOR(TYPE_INT8, 1));
    expect_values(elementwise(TOSA_ARITHMETIC_RIGHT_SHIFT, (TosaAttributes){0}, inputs, TYPE_INT8), VALUES(-2, 1));
    expect_values(elementwise(TOSA_ARITHMETIC_RIGHT_SHIFT, (TosaAttributes){.round = true}, inputs, TYPE_INT8),
                  VALUES(-1, 2));
    expect_values(elementwise(TOSA_LOGICAL_RIGHT_SHIFT, (TosaAttributes){0}, inputs, TYPE_INT8), VALUES(126, 1));
}

Test(tosa_reference, unpredictable_results_are_refused) {
    static const struct {
        OpCode code;
        int32_t operand;
        const char *cause;
    } cases[] = {{TOSA_ADD, 1, "operator 0 (ADD): a result overflows"},
                 {TOSA_INTDIV, 0, "it divides by 0"},
                 {TOSA_LOGICAL_LEFT_SHIFT, 32, "a shift amount is out of range"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        start();
        IntList inputs = TOSA_INPUTS(VECTOR(TYPE_INT32, INT32_MAX), VECTOR(TYPE_INT32, cases[i].operand));
        elementwise(cases[i].code, (TosaAttributes){0}, inputs, TYPE_INT32);
        Error error;
        cr_assert_not(reference_run(tosa_reference(&arena, &(Model){.graphs = {builder.graph, 1, 1}}, &error), &error));
        cr_expect(strstr(error.message, cases[i].cause), "%s", error.message);
    }
}

Test(tosa_reference, an_int16_table_keeps_seven_bits_of_fraction) {
    int64_t points[TOSA_TABLE_16_ENTRIES] = {[0] = 4, [256] = 10, [257] = 13};
    int table = tosa_add_constant(&builder, TYPE_INT16, (Shape){1, {TOSA_TABLE_16_ENTRIES}}, points);
    expect_values(
        elementwise(TOSA_TABLE, (TosaAttributes){0}, TOSA_INPUTS(VECTOR(TYPE_INT16, -32768, 0, 5), table), TYPE_INT32),
        VALUES(512, 1280, 1295));
}

Test(tosa_reference, an_average_leaves_padding_out) {
    int input = tosa_add_constant(&builder, TYPE_INT8, (Shape){4, {1, 1, 3, 1}}, VALUES(10, 21, -40));
    int zero = VECTOR(TYPE_INT8, 0);
    TosaAttributes window = {.kernel = {1, 3}, .stride = {1, 1}, .pad = {0, 0, 1, 1}};
    expect_values(elementwise(TOSA_AVG_POOL2D, window, TOSA_INPUTS(input, zero, zero), TYPE_INT8), VALUES(16, -3, -10));
}

Test(tosa_reference, a_transposed_convolution_spreads_each_input) {
    int input = tosa_add_constant(&builder, TYPE_INT8, (Shape){4, {1, 1, 2, 1}}, VALUES(2, 11));
    int weights = tosa_add_constant(&builder, TYPE_INT8, (Shape){4, {1, 1, 3, 1}}, VALUES(1, 2, 3));
    IntList inputs = TOSA_INPUTS(input, weights, VECTOR(TYPE_INT32, 100), VECTOR(TYPE_INT8, 1), VECTOR(TYPE_INT8, 0));
    TosaAttributes window = {.stride = {1, 2}, .pad = {0, 0, -1, 1}};
    expect_values(
        tosa_add_operator(&builder, TOSA_TRANSPOSE_CONV2D, &window, inputs, TYPE_INT32, (Shape){4, {1, 1, 5, 1}}),
        VALUES(102, 113, 120, 130, 100));
}

// Adds `step` to its input for as long as that is below 10.
static Reference *counting_loop(int32_t step) {
    const Shape single = {1, {1}};
    Model *model = NEW(&arena, Model);
    tosa_add_operator(&builder, OP_WHILE, NULL, TOSA_INPUTS(tosa_add_input(&builder, TYPE_INT32, single)), TYPE_INT32,
                      single);
    builder.graph->operators.items->options = (Options){.cond_subgraph = 1, .body_subgraph = 2};
    PUSH(&arena, &model->graphs, tosa_finish(&builder));
    for (int is_body = 0; is_body < 2; is_body++) {
        builder = tosa_builder(&arena, is_body ? "body" : "test");
        int count = tosa_add_input(&builder, TYPE_INT32, single);
        elementwise(is_body ? TOSA_ADD : TOSA_GREATER, (TosaAttributes){0},
                    TOSA_INPUTS(VECTOR(TYPE_INT32, is_body ? step : 10), count), is_body ? TYPE_INT32 : TYPE_BOOL);
        PUSH(&arena, &model->graphs, tosa_finish(&builder));
    }
    Error error;
    cr_assert(tosa_validate(model, &error), "%s", error.message);
    return tosa_reference(&arena, model, &error);
}

Test(tosa_reference, a_loop_runs_until_its_test_fails) {
    Reference *loop = counting_loop(3);
    Error error;
    cr_assert(reference_run(loop, &error), "%s", error.message);
    cr_expect_eq(*(const int32_t *)reference_output(loop, 0), 12);
}

Test(tosa_reference, an_endless_loop_is_stopped) {
    Error error;
    cr_assert_not(reference_run(counting_loop(0), &error));
    cr_expect(strstr(error.message, "a loop may never end"));
}
