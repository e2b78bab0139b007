#include "common/formats/tosa/tosa_file.h"
#include "common/formats/tosa/tosa_schema.h"
#include "compiler/fuzz/tosa_builder.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

static Arena arena;
static Graph graph;

// A convolution of int16 with int4 weights, and its RESCALE.
static void start(void) {
    TosaBuilder builder = tosa_builder(&arena, "main");
    int input = tosa_add_input(&builder, TYPE_INT16, (Shape){4, {1, 4, 4, 3}});
    int weights = tosa_add_constant(&builder, TYPE_INT8, (Shape){4, {1, 1, 1, 3}}, (int64_t[]){-7, 7, -1});
    builder.graph->tensors.items[weights].is_int4 = true;
    int bias = tosa_add_scalar(&builder, TYPE_INT64, -(INT64_C(1) << 38));
    tosa_add_scalar(&builder, TYPE_INT16, 0);
    tosa_add_scalar(&builder, TYPE_INT8, 0);
    int sums =
        tosa_add_operator(&builder, TOSA_CONV2D, &(TosaAttributes){.stride = {1, 3}, .dilation = {1, 1}},
                          TOSA_INPUTS(input, weights, bias, bias + 1, bias + 2), TYPE_INT64, (Shape){4, {1, 4, 2, 1}});
    tosa_add_rescale(&builder, sums, 0, 20000, 20, TYPE_INT16, 0);
    graph = tosa_finish(&builder);
}

static void finish(void) {
    arena_free(&arena);
}

TestSuite(tosa_read, .init = start, .fini = finish);

static Bytes written(void) {
    Bytes file;
    Error error;
    cr_assert(tosa_write(&arena, &(Model){.graphs = {&graph, 1, 1}}, &file, &error), "%s", error.message);
    return file;
}

static const Graph *read_back(void) {
    Model model;
    Error error;
    cr_assert(tosa_read(&arena, written(), &model, &error), "%s", error.message);
    return model.graphs.items;
}

static void assert_refused(Bytes file, const char *cause) {
    Model model;
    Error error;
    cr_assert_not(tosa_read(&arena, file, &model, &error), "it was read, in spite of: %s", cause);
    assert_contains(error.message, cause);
}

// The file with one number of its version, or of its first tensor, changed.
static Bytes with_number(bool in_version, int field, int64_t value) {
    FlatRecord root;
    Bytes file;
    Error error;
    cr_assert(flat_read(&arena, written(), &tosa_root, &root, &error));
    const FlatRecord *block = flat_table(flat_table(&root, ROOT_REGIONS), REGION_BLOCKS);
    FlatRecord record = in_version ? *flat_table(&root, ROOT_VERSION) : *flat_table(block, BLOCK_TENSORS);
    flat_set_integer(&record, field, value, -1);
    if (in_version && value == 0)
        flat_set_integer(&record, VERSION_MINOR, 80, -1);
    cr_assert(flat_write(&arena, &root, TOSA_IDENTIFIER, &file, &error));
    return file;
}

Test(tosa_read, unpacks_int4_and_int48) {
    const Graph *read = read_back();
    cr_expect_arr_eq(read->tensors.items[1].data, ((int8_t[]){-7, 7, -1}), 3);
    cr_expect_eq(*(const int64_t *)read->tensors.items[2].data, -(INT64_C(1) << 38));
    cr_expect_eq(read->operators.count, 2);
    cr_expect_eq(read->operators.items->attributes->stride[1], 3);
}

Test(tosa_read, puts_operators_in_the_order_in_which_they_run) {
    Operator first = graph.operators.items[0];
    graph.operators.items[0] = graph.operators.items[1];
    graph.operators.items[1] = first;
    cr_expect_eq(read_back()->operators.items->code, TOSA_CONV2D);
    first.inputs.items[0] = graph.outputs.items[0];
    assert_refused(written(), "depends on its own output");
}

Test(tosa_read, names_what_it_does_not_read) {
    assert_refused(with_number(true, VERSION_MAJOR, 0), "this is TOSA 0.80");
    assert_refused(with_number(true, VERSION_MAJOR, 2), "this is TOSA 2.0");
    assert_refused(with_number(false, VALUE_TYPE, DTYPE_FP32), "tensor 't0': it is in floating point");
    assert_refused(with_number(false, VALUE_VARIABLE, 1), "both an input and a variable");
    graph.operators.items[1].code = TOSA_SIGMOID;
    assert_refused(written(), "operator 1 (SIGMOID)");
}

Test(tosa_read, passes_over_tensors_that_no_operator_has) {
    PUSH(&arena, &graph.tensors, (Tensor){"empty", TYPE_INT8, .shape = {1, {0}}});
    cr_expect_eq(read_back()->operators.count, 2);
    PUSH(&arena, &graph.outputs, graph.tensors.count - 1);
    assert_refused(written(), "tensor 'empty': its axis 0 is empty");
}

Test(tosa_read, copies_the_outputs_of_a_graph_without_operators) {
    graph.operators.count = 0;
    graph.outputs.items[0] = 2;
    cr_expect_eq(read_back()->operators.items->code, TOSA_IDENTITY);
}

Test(tosa_read, checks_types_shapes_and_sizes) {
    Tensor *input = graph.tensors.items;
    input->shape.dims[1] = 5;
    assert_refused(written(), "axis 1 of its output is 4, and its operands give 5");
    input->shape.dims[2] = 5;
    assert_refused(written(), "its windows do not end");
    input->type = TYPE_INT32;
    assert_refused(written(), "no form of it that takes int32[1,5,5,3]");
    input->shape.dims[2] = INT32_MAX;
    assert_refused(written(), "larger than the limit");
    input->shape.dims[2] = 4;
    graph.inputs.count = 0;
    assert_refused(written(), "nothing gives tensor 't0' a value");
}

Test(tosa_read, refuses_a_file_that_is_cut_short) {
    enum { MOST_PADDING = 16 };
    Bytes file = written();
    for (size_t size = 0; size + MOST_PADDING < file.size; size += 3)
        assert_refused((Bytes){arena_copy(&arena, file.data, size), size}, "cut short");
}
