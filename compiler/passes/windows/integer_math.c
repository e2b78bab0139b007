#include "compiler/passes/windows/integer_math.h"

Array int32_vector(Builder *builder, const int32_t *values, int64_t count) {
    int buffer = add_constant(builder, "constants", values, count * (int64_t)sizeof *values);
    return (Array){.buffer = buffer, .type = TYPE_INT32, .rank = 1, .dims = {count}, .strides = {sizeof *values}};
}

Array int32_constant(Builder *builder, int32_t value) {
    return array_drop_axis(int32_vector(builder, arena_copy(builder->arena, &value, sizeof value), 1), 0);
}

static Part model_part(OperationKind kind, DataType input, DataType output) {
    return new_part(kind, (View){.type = input}, (View){.type = output});
}

Array widened(Builder *builder, Array values, DataType type) {
    Array wide = temporary_array(builder, &values, type, 0);
    Part model = model_part(OPERATION_AVERAGE_POOL, values.type, type);
    add_pointwise(builder, &model, values, NULL, wide);
    return wide;
}

void int32_finish(Builder *builder, OperationKind kind, Array a, Array b, int shift, const Arithmetic *last,
                  Array output) {
    Part model = model_part(kind, a.type, output.type);
    model.arithmetic.scale.shift = (uint8_t)shift;
    model.arithmetic.rounding = last->rounding;
    model.arithmetic.min = last->min;
    model.arithmetic.max = last->max;
    add_pointwise(builder, &model, a, &b, output);
}

Array int32_compute(Builder *builder, OperationKind kind, Array a, Array b, int shift) {
    Array result = temporary_array(builder, &a, TYPE_INT32, 0);
    const Arithmetic natural = {.rounding = ROUND_NATURAL, .min = INT16_MIN, .max = INT16_MAX};
    int32_finish(builder, kind, a, b, shift, &natural, result);
    return result;
}

Array int32_floor_shift(Builder *builder, Array values, int bits) {
    return int32_compute(builder, OPERATION_SUB, values, int32_constant(builder, 1 << (bits - 1)), bits);
}

Limbs int32_split(Builder *builder, Array values, int bits) {
    Array high = int32_compute(builder, OPERATION_ADD, values, int32_constant(builder, 0), bits);
    Array rounded = int32_compute(builder, OPERATION_MUL, high, int32_constant(builder, 1 << bits), 0);
    return (Limbs){high, int32_compute(builder, OPERATION_SUB, values, rounded, 0)};
}

Scale dividing_scale(int64_t count, int bits) {
    if (count == 1)
        return (Scale){1, 0};
    int shift = bits - 1 + (64 - __builtin_clzll((uint64_t)count - 1));
    return (Scale){(uint32_t)((UINT64_C(1) << shift) / (uint64_t)count + 1), (uint8_t)shift};
}
