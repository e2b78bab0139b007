#include "compiler/passes/windows/integer_math.h"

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
