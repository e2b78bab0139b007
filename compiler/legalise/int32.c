#include "compiler/legalise/int32.h"

#include "common/base/integers.h"
#include "compiler/legalise/pointwise.h"

Array int32_constant(Builder *builder, int32_t value) {
    return scalar_array(builder, TYPE_INT32, value);
}

Array int32_vector(Builder *builder, const int32_t *values, int64_t count) {
    int buffer = add_constant(builder, "constants", values, count * (int64_t)sizeof *values);
    return (Array){.buffer = buffer, .type = TYPE_INT32, .rank = 1, .dims = {count}, .strides = {sizeof *values}};
}

Array widened(Builder *builder, Array values, DataType type) {
    Array wide = temporary_array(builder, &values, type, 0);
    Part model = pointwise_model(OPERATION_AVERAGE_POOL, type);
    add_pointwise(builder, &model, values, NULL, wide);
    return wide;
}

void int32_finish(Builder *builder, OperationKind kind, Array a, Array b, int shift, const Arithmetic *last,
                  Array output) {
    Part model = pointwise_model(kind, output.type);
    model.arithmetic.scale.shift = (uint8_t)shift;
    model.arithmetic.rounding = last->rounding;
    model.arithmetic.min = last->min;
    model.arithmetic.max = last->max;
    add_pointwise(builder, &model, a, is_binary(kind) ? &b : NULL, output);
}

Array int32_compute(Builder *builder, OperationKind kind, Array a, Array b, int shift) {
    Array shape = array_joint_shape(&a, &b), result = temporary_array(builder, &shape, TYPE_INT32, 0);
    const Arithmetic natural = {.rounding = ROUND_NATURAL, .min = INT16_MIN, .max = INT16_MAX};
    int32_finish(builder, kind, a, b, shift, &natural, result);
    return result;
}

Array int32_add(Builder *builder, Array a, Array b) {
    return int32_compute(builder, OPERATION_ADD, a, b, 0);
}

Array int32_sub(Builder *builder, Array a, Array b) {
    return int32_compute(builder, OPERATION_SUB, a, b, 0);
}

Array int32_shift_left(Builder *builder, Array a, int bits) {
    return int32_compute(builder, OPERATION_SHL, a, int32_constant(builder, bits), 0);
}

Array int32_shift_right(Builder *builder, Array a, int bits) {
    return int32_compute(builder, OPERATION_SHR, a, int32_constant(builder, bits), 0);
}

Array int32_fraction(Builder *builder, Array a, Array b) {
    return int32_compute(builder, OPERATION_MUL, a, b, 31);
}

// Saturation cuts off whatever lies above 0.
Array int32_negative_part(Builder *builder, Array a) {
    Array top = int32_constant(builder, INT32_MAX);
    return int32_sub(builder, int32_add(builder, a, top), top);
}

Array int32_floor_shift(Builder *builder, Array values, int bits) {
    return int32_compute(builder, OPERATION_SUB, values, int32_constant(builder, 1 << (bits - 1)), bits);
}

Limbs int32_split(Builder *builder, Array values, int bits) {
    Array high = int32_compute(builder, OPERATION_ADD, values, int32_constant(builder, 0), bits);
    Array rounded = int32_compute(builder, OPERATION_MUL, high, int32_constant(builder, 1 << bits), 0);
    return (Limbs){high, int32_compute(builder, OPERATION_SUB, values, rounded, 0)};
}
