#include "compiler/passes/elementwise/wide.h"

#include "common/base/integers.h"

Array wide_constant(Builder *builder, int32_t value) {
    return scalar_array(builder, TYPE_INT32, value);
}

Array wide_step(Builder *builder, OperationKind kind, Array a, Array b, int shift) {
    Array shape = a.rank >= b.rank ? a : b;
    const Array *other = a.rank >= b.rank ? &b : &a;
    for (int axis = 0, skipped = shape.rank - other->rank; axis < other->rank; axis++)
        shape.dims[skipped + axis] = max64(shape.dims[skipped + axis], other->dims[axis]);
    Array result = temporary_array(builder, &shape, TYPE_INT32, 0);
    Part model = pointwise_model(kind, TYPE_INT32);
    model.arithmetic.rounding = ROUND_NATURAL;
    model.arithmetic.scale.shift = (uint8_t)shift;
    add_pointwise(builder, &model, a, is_binary(kind) ? &b : NULL, result);
    return result;
}

Array wide_add(Builder *builder, Array a, Array b) {
    return wide_step(builder, OPERATION_ADD, a, b, 0);
}

Array wide_sub(Builder *builder, Array a, Array b) {
    return wide_step(builder, OPERATION_SUB, a, b, 0);
}

Array wide_shift_left(Builder *builder, Array a, int bits) {
    return wide_step(builder, OPERATION_SHL, a, wide_constant(builder, bits), 0);
}

Array wide_shift_right(Builder *builder, Array a, int bits) {
    return wide_step(builder, OPERATION_SHR, a, wide_constant(builder, bits), 0);
}

Array wide_fraction(Builder *builder, Array a, Array b) {
    return wide_step(builder, OPERATION_MUL, a, b, 31);
}

// Saturation cuts off whatever lies above 0.
Array wide_negative_part(Builder *builder, Array a) {
    Array top = wide_constant(builder, INT32_MAX);
    return wide_sub(builder, wide_add(builder, a, top), top);
}
