// RESHAPE, SQUEEZE and EXPAND_DIMS keep the bytes in order, so each is a copy that remove-identity can take away.
#include "compiler/passes/array.h"
#include "compiler/passes/lowerings.h"

bool lower_reshape(Builder *builder, const Operator *op) {
    Array from = tensor_array(builder, op->inputs.items[0]), to = tensor_array(builder, op->outputs.items[0]);
    add_copy(builder, from, array_reshape(to, from.rank, from.dims));
    return true;
}
