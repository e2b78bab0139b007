#include "common/image/open_shapes.h"

#include "common/formats/tflite/tflite.h"
#include "common/graph/npu_operator.h"
#include "common/graph/rules.h"
#include "common/ref/tflite/interpreter.h"

enum { MOST_ELEMENTS = 4 * MAX_RANK }; // of a tensor that may hold shapes or paddings

static void infer_outputs(Graph *graph, const Operator *op, const bool *is_open) {
    Error ignored;
    OutputShapes shapes;
    if (!operator_infer(graph, op, &shapes, &ignored) || !shapes.known)
        return;
    for (int i = 0; i < op->outputs.count; i++) {
        Tensor *output = &graph->tensors.items[op->outputs.items[i]];
        Tensor resolved = *output;
        resolved.shape = output_shape(&shapes, i);
        if (is_open[op->outputs.items[i]] && !output->data && tensor_validate(&resolved, &ignored))
            *output = resolved;
    }
}

static bool is_shape_arithmetic(const Graph *graph, const Operator *op) {
    for (int i = 0; i < op->inputs.count && op->code != OP_SHAPE; i++) {
        const Tensor *input = operator_input(graph, op, i);
        if (input && (!input->data || shape_elements(&input->shape) > MOST_ELEMENTS))
            return false;
    }
    for (int i = 0; i < op->outputs.count; i++) {
        const Tensor *output = operator_output(graph, op, i);
        if (output->data || shape_elements(&output->shape) > MOST_ELEMENTS)
            return false;
    }
    return reference_is_pure(graph, op);
}

static void compute_outputs(Arena *arena, Graph *graph, const Operator *op) {
    Error ignored;
    if (!is_shape_arithmetic(graph, op) || !operator_validate(graph, op, &ignored))
        return;
    void **values = NEW_ARRAY(arena, void *, op->outputs.count);
    for (int i = 0; i < op->outputs.count; i++)
        values[i] = arena_alloc(arena, (size_t)tensor_bytes(operator_output(graph, op, i)));
    if (reference_evaluate(graph, op, NULL, values, &ignored))
        for (int i = 0; i < op->outputs.count; i++)
            graph->tensors.items[op->outputs.items[i]].data = values[i];
}

static void mark_varying_slice(Graph *graph, const Operator *op, const bool *is_open) {
    const Tensor *begin = operator_input(graph, op, 1), *size = operator_input(graph, op, 2);
    if (op->code == OP_SLICE && begin && size && !(begin->data && size->data) && op->outputs.count == 1)
        graph->tensors.items[op->outputs.items[0]].shape_varies = is_open[op->outputs.items[0]];
}

static void keep_stored_shapes(Graph *graph, const IntList *tensors) {
    FOR_EACH (index, tensors)
        if ((unsigned)*index < (unsigned)graph->tensors.count)
            graph->tensors.items[*index].shape_varies = false;
}

void mark_varying_shapes(Graph *graph, const bool *is_open) {
    FOR_EACH (op, &graph->operators)
        mark_varying_slice(graph, op, is_open);
    FOR_EACH (op, &graph->operators)
        if (op->code != OP_CONCATENATION)
            keep_stored_shapes(graph, &op->inputs);
    keep_stored_shapes(graph, &graph->outputs);
}

// Gives the computed tensors with `is_open` the shapes that follow from the inputs' own. The values of shape arithmetic
// go into a copy of the tensors, so that the graph keeps its operators.
static void resolve_open_shapes(Graph *graph, const bool *is_open) {
    Arena scratch = {0};
    Graph known = *graph;
    known.tensors.items = arena_copy(&scratch, graph->tensors.items, (size_t)graph->tensors.count * sizeof(Tensor));
    FOR_EACH (op, &graph->operators) {
        infer_outputs(&known, op, is_open);
        compute_outputs(&scratch, &known, op);
    }
    mark_varying_shapes(&known, is_open);
    for (int i = 0; i < graph->tensors.count; i++) {
        graph->tensors.items[i].shape = known.tensors.items[i].shape;
        graph->tensors.items[i].shape_varies = known.tensors.items[i].shape_varies;
    }
    arena_free(&scratch);
}

// A compiled model's memory is laid out for the shapes that it stores.
void complete_open_shapes(Arena *arena, Graph *graph) {
    bool any = false, *is_open = NEW_ARRAY(arena, bool, graph->tensors.count);
    for (int i = 0; i < graph->tensors.count; i++) {
        const Tensor *tensor = &graph->tensors.items[i];
        any |= tflite_last_open_axis(tensor) >= 0;
        is_open[i] = tflite_last_open_axis(tensor) >= 0 || tflite_omits_shape(tensor);
    }
    FOR_EACH (op, &graph->operators)
        any &= !is_npu_operator(op);
    if (any)
        resolve_open_shapes(graph, is_open);
    else
        mark_varying_shapes(graph, is_open);
}

bool blame_open_input(const Graph *graph, Error *error) {
    FOR_EACH (index, &graph->inputs) {
        const Tensor *input = (unsigned)*index < (unsigned)graph->tensors.count ? &graph->tensors.items[*index] : NULL;
        int axis = input ? tflite_last_open_axis(input) : -1;
        if (axis > 0 && axis < input->shape.rank && input->shape.dims[axis] == 1)
            return FAIL_IN(
                error, "dimension %d of the input '%.100s' is open and counts as 1; export the model with fixed shapes",
                axis, input->name);
    }
    return false;
}
