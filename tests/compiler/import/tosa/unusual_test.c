// What exporters seldom write and Vela takes: long sums, computed operands, odd shifts, and variables anywhere.
#include "common/formats/tosa/tosa_file.h"
#include "compiler/fuzz/tosa_builder.h"
#include "compiler/ir/flow.h"
#include "tests/compiler/verify/proof.h"
#include "tests/support/compiled.h"

static TosaBuilder builder;
static Model model;

static void start(void) {
    builder = tosa_builder(proof_arena(), "main");
    model = (Model){0};
}

TestSuite(tosa_unusual, .init = start, .fini = proof_finish);

static void end_block(const char *next) {
    PUSH(proof_arena(), &model.graphs, tosa_finish(&builder));
    builder = tosa_builder(proof_arena(), next);
}

static bool read_back(Model *read, Error *error) {
    Bytes file;
    return tosa_write(proof_arena(), &model, &file, error) && tosa_read(proof_arena(), file, read, error);
}

// Ends the model and starts the next.
static Model exact_model(void) {
    Model read;
    Error error;
    end_block("main");
    cr_assert(read_back(&read, &error), "%s", error.message);
    for (int i = 0; i < 2; i++) {
        CompileOptions options = test_options(proof_arena(), i ? "ethos-u85-256" : NULL, NULL);
        assert_exact(proof_arena(), &read, &options);
    }
    start();
    return read;
}

static int input(DataType type, Shape shape) {
    return tosa_add_input(&builder, type, shape);
}

static int add(OpCode code, TosaAttributes attributes, IntList inputs, DataType type, Shape shape) {
    return tosa_add_operator(&builder, code, &attributes, inputs, type, shape);
}

static int zero_point(DataType type) {
    return tosa_add_scalar(&builder, type, type == TYPE_INT8 ? 3 : 0);
}

static int filled(DataType type, Shape shape, int64_t value) {
    int64_t count = shape_elements(&shape), *values = NEW_ARRAY(proof_arena(), int64_t, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = value;
    return tosa_add_constant(&builder, type, shape, values);
}

static void add_convolution(OpCode code, TosaAttributes attributes, int values, int weights, Shape shape) {
    DataType type = builder.graph->tensors.items[values].type, sums = type == TYPE_INT8 ? TYPE_INT32 : TYPE_INT64;
    add(code, attributes,
        TOSA_INPUTS(values, weights, tosa_add_scalar(&builder, sums, 1000), zero_point(type), zero_point(TYPE_INT8)),
        sums, shape);
}

Test(tosa_unusual, a_long_search) {
    add(TOSA_ARGMAX, (TosaAttributes){0}, TOSA_INPUTS(input(TYPE_INT8, (Shape){2, {32770, 1}})), TYPE_INT32,
        (Shape){1, {1}});
    exact_model();
}

Test(tosa_unusual, a_long_int32_sum) {
    const Shape line = {1, {65540}};
    int wide = tosa_add_rescale(&builder, input(TYPE_INT8, line), 0, 3 << 20, 20, TYPE_INT32, 0);
    add(TOSA_REDUCE_SUM, (TosaAttributes){0}, TOSA_INPUTS(wide), TYPE_INT32, (Shape){1, {1}});
    exact_model();
}

Test(tosa_unusual, a_long_matrix_product) {
    enum { TERMS = 32800 };
    int rows = input(TYPE_INT8, (Shape){3, {1, 1, TERMS}}), columns = input(TYPE_INT8, (Shape){3, {1, TERMS, 1}});
    add(TOSA_MATMUL, (TosaAttributes){0}, TOSA_INPUTS(rows, columns, zero_point(TYPE_INT8), zero_point(TYPE_INT8)),
        TYPE_INT32, (Shape){3, {1, 1, 1}});
    exact_model();
}

Test(tosa_unusual, weights_too_heavy_for_one_convolution) {
    const Shape window = {4, {1, 4, 4, 4096}};
    add_convolution(TOSA_CONV2D, (TosaAttributes){.stride = {1, 1}, .dilation = {1, 1}}, input(TYPE_INT16, window),
                    filled(TYPE_INT8, window, -127), (Shape){4, {1, 1, 1, 1}});
    exact_model();
}

Test(tosa_unusual, a_transposed_convolution_with_computed_int4_weights) {
    int values = input(TYPE_INT8, (Shape){4, {1, 3, 4, 2}}), weights = input(TYPE_INT8, (Shape){4, {3, 3, 2, 2}});
    builder.graph->tensors.items[weights].is_int4 = true;
    add_convolution(TOSA_TRANSPOSE_CONV2D, (TosaAttributes){.stride = {2, 3}, .pad = {-1, 0, 1, -1}}, values, weights,
                    (Shape){4, {1, 6, 11, 3}});
    exact_model();
}

Test(tosa_unusual, a_computed_table) {
    const Shape shape = {2, {3, 90}};
    int values = input(TYPE_INT8, shape);
    add(TOSA_TABLE, (TosaAttributes){0}, TOSA_INPUTS(values, input(TYPE_INT8, (Shape){1, {256}})), TYPE_INT8, shape);
    exact_model();
}

Test(tosa_unusual, shifts_that_tosa_does_not_allow) {
    static const int shifts[] = {0, 1, 63};
    const Shape line = {1, {20}};
    int narrow = input(TYPE_INT16, line), wide = input(TYPE_INT64, line);
    for (int i = 0; i < COUNT_OF(shifts); i++) {
        tosa_add_rescale(&builder, narrow, 0, 3, shifts[i], TYPE_INT32, 0);
        add(TOSA_MUL, (TosaAttributes){0}, TOSA_INPUTS(narrow, narrow, tosa_add_scalar(&builder, TYPE_INT8, shifts[i])),
            TYPE_INT32, line);
    }
    tosa_add_rescale(&builder, wide, 0, 3, 63, TYPE_INT16, 0);
    exact_model();
}

Test(tosa_unusual, a_shift_for_each_channel_takes_few_parts) {
    enum { CHANNELS = 63 };
    const Shape shape = {2, {2, CHANNELS}}, channels = {1, {CHANNELS}};
    int64_t shifts[CHANNELS];
    for (int i = 0; i < CHANNELS; i++)
        shifts[i] = i * 5 % CHANNELS;
    for (int is_wide = 0; is_wide < 2; is_wide++) {
        int values = input(TYPE_INT16, shape);
        if (is_wide) {
            int rows = tosa_add_reshape(&builder, values, (Shape){3, {2, 1, CHANNELS}});
            int factors = filled(TYPE_INT16, (Shape){3, {2, 1, 1}}, -3);
            values = add(TOSA_MATMUL, (TosaAttributes){0},
                         TOSA_INPUTS(factors, rows, zero_point(TYPE_INT16), zero_point(TYPE_INT16)), TYPE_INT64,
                         (Shape){3, {2, 1, CHANNELS}});
            values = tosa_add_reshape(&builder, values, shape);
        }
        add(TOSA_RESCALE, (TosaAttributes){.per_channel = true},
            TOSA_INPUTS(values, filled(TYPE_INT16, channels, 20001),
                        tosa_add_constant(&builder, TYPE_INT8, channels, shifts),
                        zero_point(is_wide ? TYPE_INT64 : TYPE_INT16), zero_point(TYPE_INT32)),
            TYPE_INT32, shape);
        Model read = exact_model();
        CompileOptions options = test_options(proof_arena(), NULL, NULL);
        cr_expect_leq(test_program(proof_arena(), &read, &options).parts.count, is_wide ? 250 : 1);
    }
}

Test(tosa_unusual, a_scatter_to_known_rows_of_many) {
    const Shape rows = {3, {1, 40000, 1}};
    int values = input(TYPE_INT8, rows);
    int indices = tosa_add_constant(&builder, TYPE_INT32, (Shape){2, {1, 4}}, (int64_t[]){39999, 5, 6, 0});
    add(TOSA_SCATTER, (TosaAttributes){0}, TOSA_INPUTS(values, indices, input(TYPE_INT8, (Shape){3, {1, 4, 1}})),
        TYPE_INT8, rows);
    exact_model();
}

Test(tosa_unusual, computed_indices_into_long_or_wide_tables) {
    static const struct { int32_t rows, picks, columns; } cases[] = {{70000, 3, 2}, {2, 1, 70000}, {2, 70000, 1}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const Shape rows = {3, {1, cases[i].rows, cases[i].columns}}, places = {2, {1, cases[i].picks}};
        const Shape picked = {3, {1, cases[i].picks, cases[i].columns}};
        int values = input(TYPE_INT16, rows),
            last = tosa_add_scalar(&builder, TYPE_INT32, cases[i].rows > 2 ? 65535 : 1);
        int mask = tosa_add_reshape(&builder, last, (Shape){2, {1, 1}});
        int indices = add(TOSA_BITWISE_AND, (TosaAttributes){0}, TOSA_INPUTS(input(TYPE_INT32, places), mask),
                          TYPE_INT32, places);
        add(TOSA_GATHER, (TosaAttributes){0}, TOSA_INPUTS(values, indices), TYPE_INT16, picked);
        if (cases[i].picks <= cases[i].rows)
            add(TOSA_SCATTER, (TosaAttributes){0}, TOSA_INPUTS(values, indices, input(TYPE_INT16, picked)), TYPE_INT16,
                rows);
        Model read = exact_model();
        CompileOptions options = test_options(proof_arena(), NULL, NULL);
        options.avoids_scratch = true;
        int parts = test_program(proof_arena(), &read, &options).parts.count;
        cr_expect_lt(parts, 20000, "case %d has %d parts", i, parts);
    }
}

Test(tosa_unusual, a_large_batch_is_gathered_and_scattered_in_few_parts) {
    const DataType types[] = {TYPE_INT8, TYPE_INT16, TYPE_INT32};
    const Shape rows = {3, {300, 3, 2}}, picked = {3, {300, 4, 2}};
    for (int i = 0; i < COUNT_OF(types); i++) {
        int values = input(types[i], rows), scores = input(TYPE_INT8, (Shape){3, {300, 4, 3}});
        int indices =
            add(TOSA_ARGMAX, (TosaAttributes){.axis = 2}, TOSA_INPUTS(scores), TYPE_INT32, (Shape){2, {300, 4}});
        add(TOSA_GATHER, (TosaAttributes){0}, TOSA_INPUTS(values, indices), types[i], picked);
        add(TOSA_SCATTER, (TosaAttributes){0}, TOSA_INPUTS(values, indices, input(types[i], picked)), types[i], rows);
        Model read = exact_model();
        CompileOptions options = test_options(proof_arena(), NULL, NULL);
        cr_assert_lt(test_program(proof_arena(), &read, &options).parts.count, 300);
    }
}

Test(tosa_unusual, reversed_channels_are_not_stored_as_bricks) {
    const Shape shape = {2, {2, 33}};
    int reversed =
        add(TOSA_REVERSE, (TosaAttributes){.axis = 1}, TOSA_INPUTS(input(TYPE_INT8, shape)), TYPE_INT8, shape);
    tosa_add_transpose(&builder, reversed, (int32_t[]){1, 0});
    Model read = exact_model();
    CompileOptions options = test_options(proof_arena(), "ethos-u85-128", NULL);
    Program program = test_program(proof_arena(), &read, &options);
    Flow flow = flow_analyse(proof_arena(), &program);
    cr_assert_eq(program.parts.items->arrangement, STORE_REVERSED_C);
    cr_expect_not(flow.buffers[program.parts.items->output.buffer].brickable);
}

static const Shape square = {2, {2, 2}};

static int named_variable(const char *name, const int64_t *first_values) {
    int variable = tosa_add_variable(&builder, TYPE_INT16, square, first_values);
    builder.graph->tensors.items[variable].name = name;
    return variable;
}

static int read_variable(int variable) {
    return add(TOSA_VARIABLE_READ, (TosaAttributes){0}, TOSA_INPUTS(variable), TYPE_INT16, square);
}

// Each inference gets `truth` as its only input, and has one output.
static void expect_outputs(const Model *read, bool truth, const int16_t expected[][4], int count) {
    Error error;
    Reference *reference = network_reference(proof_arena(), read, &error);
    for (int i = 0; i < count; i++) {
        *(bool *)reference_input(reference, 0) = truth;
        cr_assert(reference_run(reference, &error), "%s", error.message);
        cr_expect_arr_eq(reference_output(reference, 0), expected[i], sizeof *expected, "inference %d", i);
    }
}

Test(tosa_unusual, variables_take_views_of_each_other) {
    input(TYPE_BOOL, (Shape){1, {1}});
    int a = named_variable("a", (int64_t[]){1, 2, 3, INT16_MIN}), b = named_variable("b", NULL);
    int old_a = read_variable(a), old_b = read_variable(b);
    tosa_write_variable(&builder, old_b, a);
    tosa_write_variable(&builder, tosa_add_transpose(&builder, old_a, (int32_t[]){1, 0}), b);
    read_variable(b);
    Model read = exact_model();
    expect_outputs(&read, true, (const int16_t[][4]){{1, 3, 2, INT16_MIN}, {0}, {1, 2, 3, INT16_MIN}}, 3);
}

Test(tosa_unusual, a_branch_writes_a_variable) {
    int truth = input(TYPE_BOOL, (Shape){1, {1}}), variable = named_variable("v", (int64_t[]){1, 2, 3, 4});
    add(OP_IF, (TosaAttributes){0}, TOSA_INPUTS(truth), TYPE_INT16, square);
    Operator *branch = builder.graph->operators.items;
    branch->options = (Options){.then_subgraph = 1, .else_subgraph = 2};
    branch->outputs.count = 0;
    read_variable(variable);
    end_block("then");
    variable = named_variable("v", NULL);
    tosa_write_variable(&builder, tosa_add_rescale(&builder, variable, 0, 8, 2, TYPE_INT16, 0), variable);
    end_block("else");
    Model read = exact_model();
    expect_outputs(&read, true, (const int16_t[][4]){{2, 4, 6, 8}, {4, 8, 12, 16}}, 2);
    expect_outputs(&read, false, (const int16_t[][4]){{1, 2, 3, 4}, {1, 2, 3, 4}}, 2);
}

Test(tosa_unusual, the_tensors_of_a_variable_must_agree) {
    read_variable(named_variable("v", NULL));
    end_block("other");
    int other = named_variable("v", NULL);
    builder.graph->tensors.items[other].type = TYPE_INT8;
    end_block("");
    Model read;
    Error error;
    cr_assert_not(read_back(&read, &error));
    assert_contains(error.message, "the tensors of variable 'v' differ");
}
