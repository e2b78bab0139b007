// Whether tensors, graphs and models make sense. The work is linear, since it is repeated after every pass.
#include "common/base/limits.h"
#include "common/graph/calls.h"
#include "common/graph/npu_operator.h"
#include "common/graph/rules.h"

#include <math.h>

bool graph_validate_size(int64_t tensors, int64_t operators, Error *error) {
    if (operators > MAX_OPERATORS)
        return FAIL(error, "the graph has more than the limit of %d operators", MAX_OPERATORS);
    return tensors <= MAX_TENSORS || FAIL(error, "the graph has more than the limit of %d tensors", MAX_TENSORS);
}

static bool check_quantisation(const Tensor *tensor, Error *error) {
    const Quantisation *quantisation = &tensor->quantisation;
    int axis = quantisation->axis, count = quantisation->count;
    if (count > 1 && (axis < 0 || axis >= tensor->shape.rank || tensor->shape.dims[axis] != count))
        return FAIL(error, "it has %d scales, which is not the extent of their axis, number %d", count, axis);
    bool integer = type_is_integer(tensor->type);
    int64_t low = type_min(tensor->type), high = type_max(tensor->type);
    for (int i = 0; i < count; i++) {
        float scale = quantisation->scales[i];
        // Working networks give constant zeros a scale of 0, and fold a batch norm's sign into a channel's scale.
        bool excused = (tensor->data || tensor->packed.size) && (scale == 0 || count > 1);
        if (!isfinite(scale) || (scale <= 0 && !excused))
            return FAIL(error, "its scale is %g, and must be a positive number", (double)scale);
        if (integer && (quantisation->zero_points[i] < low || quantisation->zero_points[i] > high))
            return FAIL(error, "its zero point %d is outside the range of %s", quantisation->zero_points[i],
                        type_name(tensor->type));
    }
    return true;
}

bool tensor_validate(const Tensor *tensor, Error *error) {
    if ((unsigned)tensor->type >= TYPE_COUNT && !tensor->record) // a file may be newer than npusim
        return FAIL(error, "its type, number %d, is unknown", (int)tensor->type);
    if (tensor->shape.rank < 0 || tensor->shape.rank > MAX_RANK)
        return FAIL(error, "it has %d dimensions, and the limit is %d", tensor->shape.rank, MAX_RANK);
    // An empty tensor counts as if it were not, so that no product of its extents overflows either.
    int64_t bytes = type_bytes(tensor->type) ? type_bytes(tensor->type) : 1;
    for (int i = 0; i < tensor->shape.rank; i++) {
        int32_t extent = tensor->shape.dims[i];
        if (extent < 0)
            return FAIL(error, "dimension %d is %d; export the model with fixed shapes, such as a batch of 1", i,
                        extent);
        bytes *= extent ? extent : 1;
        if (bytes > MAX_TENSOR_BYTES)
            return FAIL(error, "it is larger than the limit of %d MiB", (int)(MAX_TENSOR_BYTES >> 20));
    }
    return check_quantisation(tensor, error);
}

// Where a tensor's value comes from: one of these, or the index of the operator that writes it.
enum { FROM_NOWHERE = -1, FROM_START = -2, FROM_CALLER = -3 };

static bool fail_in_operator(const Graph *graph, int index, Error *error) {
    const Operator *op = &graph->operators.items[index];
    const char *kind = op->code == OP_CUSTOM && op->custom_code ? op->custom_code : op_code_name(op->code);
    return FAIL_IN(error, "operator %d (%.100s)", index, kind);
}

static bool check_tensors(const Graph *graph, int *origins, Error *error) {
    int64_t computed_bytes = 0;
    for (int i = 0; i < graph->tensors.count; i++) {
        const Tensor *tensor = &graph->tensors.items[i];
        if (!tensor_validate(tensor, error))
            return FAIL_IN(error, "tensor %d '%.200s'", i, tensor->name);
        origins[i] = tensor->data || tensor->packed.size || tensor->is_variable ? FROM_START : FROM_NOWHERE;
        computed_bytes += tensor->data ? 0 : tensor_bytes(tensor);
    }
    return computed_bytes <= MAX_GRAPH_BYTES ||
           FAIL(error, "the graph's tensors add up to more than the limit of %d GiB", (int)(MAX_GRAPH_BYTES >> 30));
}

static bool check_ends(const Graph *graph, int *origins, Error *error) {
    Operator ends = {.inputs = graph->inputs, .outputs = graph->outputs};
    if (!operator_validate_indices(graph, &ends, error))
        return FAIL_IN(error, "the graph");
    for (int i = 0; i < graph->inputs.count; i++) {
        int tensor = graph->inputs.items[i];
        if (tensor == NO_TENSOR || origins[tensor] != FROM_NOWHERE)
            return FAIL(error, "the graph's input %d is missing, a constant, a variable or listed twice", i);
        origins[tensor] = FROM_CALLER;
    }
    return true;
}

static bool note_outputs(const Graph *graph, int index, int *origins, Error *error) {
    FOR_EACH (output, &graph->operators.items[index].outputs) {
        const Tensor *tensor = &graph->tensors.items[*output];
        int origin = origins[*output];
        if (tensor->is_variable)
            continue;
        if (origin >= 0 && is_npu_operator(&graph->operators.items[origin]) &&
            is_npu_operator(&graph->operators.items[index]))
            continue; // each fills a part of it
        if (origin >= 0)
            return FAIL(error, "it writes '%.200s', which operator %d has written already", tensor->name, origin);
        if (origin != FROM_NOWHERE)
            return FAIL(error, "it writes '%.200s', which is %s", tensor->name,
                        origin == FROM_START ? "a constant" : "an input of the graph");
        origins[*output] = index;
    }
    return true;
}

static bool check_order(const Graph *graph, int index, const int *origins, Error *error) {
    const Operator *op = &graph->operators.items[index];
    FOR_EACH (input, &op->inputs) {
        if (*input == NO_TENSOR)
            continue;
        const Tensor *tensor = &graph->tensors.items[*input];
        if (origins[*input] >= index)
            return FAIL(error,
                        "it reads '%.200s' before operator %d writes it, so the graph has a cycle or is out of order",
                        tensor->name, origins[*input]);
        // A custom operator may be handed scratch memory.
        if (origins[*input] == FROM_NOWHERE && op->code != OP_CUSTOM && shape_elements(&tensor->shape) > 0)
            return FAIL(error, "it reads '%.200s', which has no data and which no operator writes", tensor->name);
    }
    return true;
}

static bool check_flow(const Graph *graph, int *origins, Error *error) {
    for (int i = 0; i < graph->operators.count; i++)
        if (!operator_validate(graph, &graph->operators.items[i], error) || !note_outputs(graph, i, origins, error))
            return fail_in_operator(graph, i, error);
    for (int i = 0; i < graph->operators.count; i++)
        if (!check_order(graph, i, origins, error))
            return fail_in_operator(graph, i, error);
    FOR_EACH (output, &graph->outputs)
        if (origins[*output] == FROM_NOWHERE)
            return FAIL(error, "no operator writes the graph's output '%.200s'", graph->tensors.items[*output].name);
    return true;
}

static double extent(const Tensor *tensor, int axis) {
    axis += axis < 0 ? tensor->shape.rank : 0;
    return axis >= 0 && axis < tensor->shape.rank ? fmax(tensor->shape.dims[axis], 1) : 1;
}

// Of the operators whose work can far outgrow their tensors. A pool's tap counts as one.
static double operator_macs(const Graph *graph, const Operator *op) {
    const Tensor *first = operator_input(graph, op, 0), *second = operator_input(graph, op, 1);
    const Tensor *third = operator_input(graph, op, 2), *output = operator_output(graph, op, 0);
    if (!first || !output)
        return 0;
    double outputs = (double)shape_elements(&output->shape);
    double weights = second ? (double)shape_elements(&second->shape) : 0;
    switch (op->code) {
    case OP_CONV_2D:
    case OP_DEPTHWISE_CONV_2D:
    case OP_FULLY_CONNECTED:
        return outputs / extent(output, -1) * weights;
    case OP_TRANSPOSE_CONV:
        return third ? (double)shape_elements(&third->shape) / extent(third, -1) * weights : 0;
    case OP_BATCH_MATMUL:
        return outputs * extent(first, op->options.adj_x ? -2 : -1);
    case OP_AVERAGE_POOL_2D:
    case OP_MAX_POOL_2D:
        return outputs * fmin(op->options.filter_h, extent(first, 1)) * fmin(op->options.filter_w, extent(first, 2));
    default:
        return 0;
    }
}

static bool check_work(const Graph *graph, Error *error) {
    double macs = 0;
    for (int i = 0; i < graph->operators.count; i++) {
        macs += operator_macs(graph, &graph->operators.items[i]);
        if (macs > MAX_GRAPH_MACS) {
            error_set(error, ERROR_REQUEST,
                      "by here the network takes %.3g multiply-accumulates, more than the limit of %.3g", macs,
                      MAX_GRAPH_MACS);
            return fail_in_operator(graph, i, error);
        }
    }
    return true;
}

bool graph_validate(const Graph *graph, Error *error) {
    if (!graph_validate_size(graph->tensors.count, graph->operators.count, error))
        return false;
    Arena arena = {0};
    int *origins = NEW_ARRAY(&arena, int, graph->tensors.count);
    bool ok = check_tensors(graph, origins, error) && check_ends(graph, origins, error) &&
              check_flow(graph, origins, error) && check_work(graph, error);
    arena_free(&arena);
    return ok;
}

static bool check_signature(const Model *model, const Signature *signature) {
    if (signature->graph < 0 || signature->graph >= model->graphs.count)
        return false;
    unsigned tensors = (unsigned)model->graphs.items[signature->graph].tensors.count;
    bool ok = true;
    FOR_EACH (entry, &signature->inputs)
        ok &= (unsigned)entry->tensor < tensors;
    FOR_EACH (entry, &signature->outputs)
        ok &= (unsigned)entry->tensor < tensors;
    return ok;
}

bool model_validate(const Model *model, Error *error) {
    if (model->graphs.count == 0)
        return FAIL(error, "the model has no graph");
    for (int i = 0; i < model->graphs.count; i++)
        if (!graph_validate(&model->graphs.items[i], error))
            return i ? FAIL_IN(error, "subgraph %d", i) : false;
    FOR_EACH (signature, &model->signatures)
        if (!check_signature(model, signature))
            return FAIL(error, "signature '%.200s' names a subgraph or a tensor that the model lacks", signature->key);
    return model_validate_calls(model, error);
}
