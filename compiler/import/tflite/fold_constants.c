// An operator whose inputs are all known is computed by the reference interpreter, and its outputs become constants.
#include "common/ref/tflite/interpreter.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/ir/array.h"
#include "compiler/legalise/pointwise.h"

// A result much larger than what it is made from, as of a TILE, is cheaper to compute than to store.
enum { MOST_GROWTH = 4, SMALL_BYTES = 4096 };

static bool is_zero(const Tensor *tensor) {
    for (int64_t i = 0, count = shape_elements(&tensor->shape); tensor->data && i < count; i++)
        if (integer_load(tensor->data, tensor->type, i) != tensor_zero_point(tensor))
            return false;
    return tensor->data;
}

// Such products are left where a recurrent network was exported with a constant initial state.
static bool multiplies_by_zero(const Graph *graph, const Operator *op) {
    return op->code == OP_MUL && type_bytes(operator_output(graph, op, 0)->type) <= 2 &&
           operator_output(graph, op, 0)->quantisation.count &&
           (is_zero(operator_input(graph, op, 0)) || is_zero(operator_input(graph, op, 1)));
}

static bool is_worth_folding(const Graph *graph, const Operator *op) {
    bool needs_data =
        op->code != OP_SHAPE && op->code != OP_RANK && op->code != OP_ZEROS_LIKE && !multiplies_by_zero(graph, op);
    int64_t read = 0, written = 0;
    for (int i = 0; needs_data && i < op->inputs.count; i++) {
        const Tensor *input = operator_input(graph, op, i);
        if (input && !input->data)
            return false;
        read += input ? tensor_bytes(input) : 0;
    }
    for (int i = 0; i < op->outputs.count; i++)
        written += tensor_bytes(operator_output(graph, op, i));
    return written <= SMALL_BYTES + MOST_GROWTH * read;
}

static bool is_graph_output(const Graph *graph, int tensor) {
    FOR_EACH (output, &graph->outputs)
        if (*output == tensor)
            return true;
    return false;
}

static void make_constant(Builder *builder, int index, const void *data) {
    Tensor *tensor = &graph_of(builder)->tensors.items[index];
    Array array = tensor_array(builder, index);
    if (is_graph_output(graph_of(builder), index)) { // firmware looks for it in the arena
        Array constant = array;
        constant.buffer = add_constant(builder, tensor->name, data, tensor_bytes(tensor));
        add_copy(builder, constant, array);
        return;
    }
    tensor->data = builder->program->buffers.items[array.buffer].constant = data;
    importer_of(builder)->producers[index] = NO_OPERATOR;
}

bool fold_constants(Builder *builder, const Operator *op) {
    const Graph *graph = graph_of(builder);
    Error ignored; // what cannot be folded is lowered like any other operator
    if (!is_worth_folding(graph, op) || !is_enabled(builder->options, SWITCH_FOLD_CONSTANTS) ||
        !reference_is_pure(graph, op) || !reference_supports(graph, op, &ignored))
        return false;
    void **outputs = NEW_ARRAY(builder->arena, void *, op->outputs.count);
    for (int i = 0; i < op->outputs.count; i++)
        outputs[i] = arena_alloc(builder->arena, (size_t)tensor_bytes(operator_output(graph, op, i)));
    const void *stand_ins[2] = {0}; // for a factor whose values do not matter
    bool vanishes = multiplies_by_zero(graph, op);
    for (int i = 0; vanishes && i < 2; i++)
        if (!operator_input(graph, op, i)->data)
            stand_ins[i] = arena_alloc(builder->scratch, (size_t)tensor_bytes(operator_input(graph, op, i)));
    if (!reference_evaluate(graph, op, vanishes ? stand_ins : NULL, outputs, &ignored))
        return false;
    for (int i = 0; i < op->outputs.count; i++)
        make_constant(builder, op->outputs.items[i], outputs[i]);
    return true;
}
