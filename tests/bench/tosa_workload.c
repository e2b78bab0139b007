// A TOSA graph with the layers of a TFLite network, in the form that ExecuTorch gives them. Its scales are made up.
#include "common/base/file.h"
#include "common/formats/arrays/npy.h"
#include "common/formats/tosa/tosa_file.h"
#include "common/graph/values.h"
#include "compiler/fuzz/tosa_builder.h"
#include "tests/bench/workloads.h"

enum { MULTIPLIER = 1234567890, SUM_SHIFT = 39, WIDENING_SHIFT = 20, NARROWING_SHIFT = 41 };

static int add_random(TosaBuilder *builder, DataType type, Shape shape) {
    int64_t count = shape_elements(&shape), *values = NEW_ARRAY(builder->arena, int64_t, count);
    Random random = {builder->graph->tensors.count};
    for (int64_t i = 0; i < count; i++)
        values[i] = random_between(&random, -60, 60) + random_between(&random, -60, 60);
    return tosa_add_constant(builder, type, shape, values);
}

static TosaAttributes same_window(int32_t taps) {
    return (TosaAttributes){
        .kernel = {taps, taps}, .stride = {1, 1}, .dilation = {1, 1}, .pad = {taps / 2, taps / 2, taps / 2, taps / 2}};
}

static int add_convolution(TosaBuilder *builder, bool is_depthwise, int input, Shape filter, Shape output) {
    TosaAttributes window = same_window(filter.dims[1]);
    if (is_depthwise)
        filter = (Shape){4, {filter.dims[1], filter.dims[2], filter.dims[3], 1}};
    int weights = add_random(builder, TYPE_INT8, filter);
    int bias = add_random(builder, TYPE_INT32, (Shape){1, {output.dims[3]}});
    int zero = tosa_add_scalar(builder, TYPE_INT8, 0);
    int sums = tosa_add_operator(builder, is_depthwise ? TOSA_DEPTHWISE_CONV2D : TOSA_CONV2D, &window,
                                 TOSA_INPUTS(input, weights, bias, zero, zero), TYPE_INT32, output);
    return tosa_add_rescale(builder, sums, 0, MULTIPLIER, SUM_SHIFT, TYPE_INT8, 0);
}

static int add_sum(TosaBuilder *builder, int a, int b, Shape shape) {
    a = tosa_add_rescale(builder, a, 0, 1 << 30, WIDENING_SHIFT, TYPE_INT32, 0);
    b = tosa_add_rescale(builder, b, 0, MULTIPLIER, WIDENING_SHIFT + 1, TYPE_INT32, 0);
    int sum = tosa_add_operator(builder, TOSA_ADD, NULL, TOSA_INPUTS(a, b), TYPE_INT32, shape);
    return tosa_add_rescale(builder, sum, 0, MULTIPLIER, NARROWING_SHIFT, TYPE_INT8, 0);
}

// `twins` has the TOSA tensor for each of the source's.
static int add_layer(TosaBuilder *builder, const Graph *source, const Operator *op, const int *twins) {
    int input = twins[op->inputs.items[0]];
    Shape shape = operator_output(source, op, 0)->shape;
    if (op->code == OP_ADD)
        return add_sum(builder, input, twins[op->inputs.items[1]], shape);
    if (op->code != OP_MAX_POOL_2D)
        return add_convolution(builder, op->code != OP_CONV_2D, input, operator_input(source, op, 1)->shape, shape);
    TosaAttributes window = same_window(3);
    return tosa_add_operator(builder, TOSA_MAX_POOL2D, &window, TOSA_INPUTS(input), TYPE_INT8, shape);
}

static bool save_input(const Workload *workload, Tensor input, Error *error) {
    void *values = arena_alloc(workload->arena, (size_t)tensor_bytes(&input));
    Bytes file;
    tensor_randomise(&input, &(Random){1}, values);
    input.data = values;
    return npy_write(workload->arena, &input, &file, error) &&
           file_write(arena_printf(workload->arena, "%s.npy", workload->stem), file, NULL, error);
}

bool make_tosa(const Workload *workload, Error *error) {
    Arena *arena = workload->arena;
    LoadedFile loaded;
    if (!make_tflite(workload, error) || !load_file(arena, workload->path, &loaded, error))
        return false;
    const Graph *source = loaded.model.graphs.items;
    const Tensor *input = &source->tensors.items[source->inputs.items[0]];
    TosaBuilder builder = tosa_builder(arena, "main");
    int *twins = NEW_ARRAY(arena, int, source->tensors.count);
    twins[source->inputs.items[0]] = tosa_add_input(&builder, TYPE_INT8, input->shape);
    FOR_EACH (op, &source->operators)
        twins[op->outputs.items[0]] = add_layer(&builder, source, op, twins);
    Graph graph = tosa_finish(&builder);
    graph.tensors.items[graph.inputs.items[0]].name = "input";
    graph.tensors.items[graph.outputs.items[0]].name = "output";
    Bytes file;
    return tosa_write(arena, &(Model){.graphs = {&graph, 1, 1}}, &file, error) &&
           file_write(workload->path, file, NULL, error) && save_input(workload, *input, error);
}
