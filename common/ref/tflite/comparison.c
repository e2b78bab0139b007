// Comparisons, and the operators that choose by their results.
#include "common/ref/tflite/rearrange.h"

#include <string.h>

// Two floats may be neither less, equal nor greater.
static bool holds(OpCode code, bool less, bool equal, bool greater) {
    // clang-format off
    switch (code) {
    case OP_EQUAL:      return equal;
    case OP_NOT_EQUAL:  return !equal;
    case OP_LESS:       return less;
    case OP_LESS_EQUAL: return less || equal;
    case OP_GREATER:    return greater;
    default:            return greater || equal;
    }
    // clang-format on
}

// Quantised bytes are compared as real numbers with 8 bits after the point, and other integers as they are stored.
static int64_t comparable(Operand operand, Multiplier scale, int64_t index) {
    int64_t stored = integer_at(operand, index);
    if (!is_quantised(operand.tensor) || operand.tensor->type == TYPE_INT16)
        return stored;
    return rescale(wrap32((stored - tensor_zero_point(operand.tensor)) * 256), scale);
}

bool run_comparison(const Call *call) {
    Operand a, b;
    if (!broadcast(call, call->inputs[0], &a) || !broadcast(call, call->inputs[1], &b))
        return false;
    Multiplier a_scale = multiplier_of(tensor_scale(a.tensor)), b_scale = multiplier_of(tensor_scale(b.tensor));
    uint8_t *results = call->outputs[0].data;
    for (int64_t i = 0, count = element_count(a); i < count; i++) {
        if (is_real(a)) {
            float x = ((const float *)a.data)[i], y = ((const float *)b.data)[i];
            results[i] = holds(call->op->code, x < y, x == y, y < x);
        } else {
            int64_t x = comparable(a, a_scale, i), y = comparable(b, b_scale, i);
            results[i] = holds(call->op->code, x < y, x == y, y < x);
        }
    }
    return true;
}

bool run_select(const Call *call) {
    Operand condition = call->inputs[0], chosen, other, output = call->outputs[0];
    // In the older SELECT, a vector of conditions runs along the first axis and not the last.
    Tensor column = *condition.tensor;
    if (call->op->code == OP_SELECT && column.shape.rank == 1) {
        while (column.shape.rank < output.tensor->shape.rank)
            column.shape.dims[column.shape.rank++] = 1;
        condition.tensor = &column;
    }
    if (!broadcast(call, condition, &condition) || !broadcast(call, call->inputs[1], &chosen) ||
        !broadcast(call, call->inputs[2], &other))
        return false;
    int bytes = type_bytes(output.tensor->type);
    for (int64_t i = 0, count = element_count(output); i < count; i++) {
        const char *from = integer_at(condition, i) ? chosen.data : other.data;
        memmove((char *)output.data + i * bytes, from + i * bytes, (size_t)bytes);
    }
    return true;
}
