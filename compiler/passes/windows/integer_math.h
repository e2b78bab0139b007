// Elementwise arithmetic on int32 arrays, for sums that a single operation cannot hold or rescale.
#pragma once

#include "compiler/passes/array.h"

Array int32_constant(Builder *builder, int32_t value);
Array int32_vector(Builder *builder, const int32_t *values, int64_t count); // `values` is not copied

// The values less their zero point, in a new array of a wider type.
Array widened(Builder *builder, Array values, DataType type);

// `a` and `b` combined, divided by 2^shift with ties rounded up, and saturated. `b` is broadcast to the shape of `a`.
Array int32_compute(Builder *builder, OperationKind kind, Array a, Array b, int shift);

// The same into an array of any type, with the rounding and the clamp of `last`.
void int32_finish(Builder *builder, OperationKind kind, Array a, Array b, int shift, const Arithmetic *last,
                  Array output);

// Divides by 2^bits and rounds down.
Array int32_floor_shift(Builder *builder, Array values, int bits);

// values = high * 2^bits + low, with `low` as near to 0 as can be.
typedef struct {
    Array high, low;
} Limbs;

Limbs int32_split(Builder *builder, Array values, int bits);

// Divides by `count` with ties away from zero, under ROUND_NATURAL: the multiplier, of `bits` bits, is a shade too
// large. That is exact for quotients below 2^(bits - 2) / count.
Scale dividing_scale(int64_t count, int bits);
