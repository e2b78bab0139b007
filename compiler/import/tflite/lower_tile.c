// Repeats are read with a stride of 0.
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/legalise/pointwise.h"

// One part can repeat along any one axis, and a few parts along all. Beyond that, each axis gets a pass of its own.
bool lower_tile(Builder *builder, const Operator *op) {
    if (!require_constant(builder, op, 1, "multiples are"))
        return false;
    enum { MOST_PARTS = 16 };
    Array input = tensor_array(builder, op->inputs.items[0]), output = tensor_array(builder, op->outputs.items[0]);
    Array from = input, shape = input;
    int64_t repeats = 1;
    for (int axis = input.rank - 1; axis >= 0; axis--) {
        int64_t multiple = output.dims[axis] / input.dims[axis];
        if (multiple == 1)
            continue;
        if (repeats > 1 && repeats * multiple > MOST_PARTS) {
            Array staged = temporary_array(builder, &shape, input.type, 0);
            add_copy(builder, from, array_reshape(staged, from.rank, from.dims));
            from = staged;
            repeats = 1;
        }
        from = array_insert_axis(from, axis, multiple);
        shape.dims[axis] *= multiple;
        repeats *= multiple;
    }
    add_copy(builder, from, array_reshape(output, from.rank, from.dims));
    return true;
}

bool lower_broadcast_to(Builder *builder, const Operator *op) {
    if (!require_constant(builder, op, 1, "shape is"))
        return false;
    add_copy(builder, tensor_array(builder, op->inputs.items[0]), tensor_array(builder, op->outputs.items[0]));
    return true;
}
