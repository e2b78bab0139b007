// The operators that move elements unchanged.
#include "common/ref/tosa/kernels.h"

#include <string.h>

// Where in the input an output comes from. False if it is padding.
static bool find_origin(const TosaCall *call, const int64_t *position, int64_t *origin) {
    const Shape *shape = &call->inputs->shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t at = position[axis];
        if (call->code == TOSA_PAD)
            at -= value_at(&call->inputs[1], 2 * (int64_t)axis);
        else if (call->code == TOSA_SLICE)
            at += value_at(&call->inputs[1], axis);
        else if (call->code == TOSA_TILE)
            at %= shape->dims[axis];
        else if (call->code == TOSA_REVERSE && axis == call->attributes->axis)
            at = shape->dims[axis] - 1 - at;
        int from = call->code == TOSA_TRANSPOSE ? call->attributes->perms[axis] : axis;
        if (at < 0 || at >= shape->dims[from])
            return false;
        origin[from] = at;
    }
    return true;
}

void tosa_move(const TosaCall *call) {
    const Shape *shape = &call->output->shape;
    int64_t position[MAX_RANK] = {0}, origin[MAX_RANK] = {0};
    for (int64_t index = 0, count = shape_elements(shape); index < count; index++, next_position(shape, position))
        store_result(call, index,
                     find_origin(call, position, origin)
                         ? value_at(call->inputs, index_of(&call->inputs->shape, origin))
                         : single_input(call, 2));
}

void tosa_concat(const TosaCall *call) {
    int64_t outer = 1;
    for (int axis = 0; axis < call->attributes->axis; axis++)
        outer *= call->output->shape.dims[axis];
    uint8_t *to = call->result;
    for (int64_t row = 0; row < outer; row++)
        for (const Tensor *input = call->inputs; input < call->inputs + call->input_count; input++) {
            int64_t bytes = tensor_bytes(input) / outer;
            memcpy(to, (const uint8_t *)input->data + row * bytes, (size_t)bytes);
            to += bytes;
        }
}

void tosa_gather_scatter(const TosaCall *call) {
    const Tensor *values = call->inputs, *indices = values + 1;
    int64_t rows = values->shape.dims[1], depth = values->shape.dims[2], count = indices->shape.dims[1];
    if (call->code == TOSA_SCATTER)
        memcpy(call->result, values->data, (size_t)tensor_bytes(values));
    for (int64_t i = 0; i < shape_elements(&indices->shape); i++) {
        int64_t row = value_at(indices, i);
        bool exists = require(call, row >= 0 && row < rows, "an index is out of range");
        for (int64_t c = 0, first = (i / count * rows + row) * depth; c < depth; c++) {
            if (call->code == TOSA_GATHER)
                store_result(call, i * depth + c, exists ? value_at(values, first + c) : 0);
            else if (exists)
                store_result(call, first + c, value_at(&call->inputs[2], i * depth + c));
        }
    }
}
