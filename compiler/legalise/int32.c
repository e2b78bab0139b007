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

Array int32_saturating_add(Builder *builder, Array a, Array b) {
    if (!target_dialect(builder)->saturates)
        b = int32_compute(builder, OPERATION_MIN, int32_sub(builder, int32_constant(builder, INT32_MAX), a), b, 0);
    return int32_add(builder, a, b);
}

// A product that is too large has something left after 31 more bits of shift. It is made 0, and then all ones.
Array int32_saturating_product(Builder *builder, Array a, Array power, int shift) {
    if (target_dialect(builder)->saturates)
        return int32_compute(builder, OPERATION_MUL, a, power, shift);
    Array excess = temporary_array(builder, &a, TYPE_INT32, 0);
    const Arithmetic floor = {.rounding = ROUND_FLOOR, .min = INT16_MIN, .max = INT16_MAX};
    int32_finish(builder, OPERATION_MUL, a, power, 31 + shift, &floor, excess);
    Array mask = int32_compute(builder, OPERATION_GREATER, excess, int32_constant(builder, 0), 0);
    Array product =
        int32_compute(builder, OPERATION_MUL, int32_compute(builder, OPERATION_AND_NOT, a, mask, 0), power, shift);
    return int32_compute(builder, OPERATION_OR, product,
                         int32_compute(builder, OPERATION_AND, mask, int32_constant(builder, INT32_MAX), 0), 0);
}

Array int32_guarded(Builder *builder, Array values, int32_t limit) {
    if (target_dialect(builder)->saturates)
        return values;
    values = int32_compute(builder, OPERATION_MIN, values, int32_constant(builder, limit), 0);
    return int32_compute(builder, OPERATION_MAX, values, int32_constant(builder, -limit), 0);
}

// Where MIN does not take 32 bits, saturation cuts off whatever lies above 0.
Array int32_negative_part(Builder *builder, Array a) {
    if (has_operation(builder, OPERATION_MIN, TYPE_INT32))
        return int32_compute(builder, OPERATION_MIN, a, int32_constant(builder, 0), 0);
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
