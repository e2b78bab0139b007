// lower-transpose: TRANSPOSE is a copy from its input with the axes in another order.
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"

bool lower_transpose(Builder *builder, const Operator *op) {
    if (!require_constant(builder, op, 1, "permutation is"))
        return false;
    Array from = moved_input(builder, op, 0);
    int order[MAX_RANK];
    for (int axis = 0; axis < from.rank; axis++)
        order[axis] = positive_axis(constant_at(builder, op, 1, axis), from.rank);
    add_move(builder, array_permute(from, order), op->outputs.items[0]);
    return true;
}
