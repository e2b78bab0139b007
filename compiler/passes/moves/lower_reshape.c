// RESHAPE, SQUEEZE and EXPAND_DIMS keep the bytes in order, so each is a copy that remove-identity can take away.
#include "compiler/passes/moves/moves.h"
#include "compiler/passes/moves/operators.h"

bool lower_reshape(Builder *builder, const Operator *op) {
    const Tensor *input = operator_input(builder->graph, op, 0), *output = operator_output(builder->graph, op, 0);
    if (input->type != output->type)
        return GIVE_UP(builder, "it changes the element type; use CAST or QUANTIZE for that");
    add_move(builder, moved_input(builder, op, 0), op->outputs.items[0]);
    return true;
}
