// RESHAPE, SQUEEZE and EXPAND_DIMS keep the bytes in order, so each is a copy that remove-identity can take away.
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"

bool lower_reshape(Builder *builder, const Operator *op) {
    const Tensor *input = operator_input(graph_of(builder), op, 0), *output = operator_output(graph_of(builder), op, 0);
    if (input->type != output->type)
        return GIVE_UP(builder, "it changes the element type; use CAST or QUANTIZE for that");
    add_move(builder, moved_input(builder, op, 0), op->outputs.items[0]);
    return true;
}
