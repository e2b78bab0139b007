// Division and splitting of int32 arrays, for sums that a single operation cannot hold or rescale.
#pragma once

#include "compiler/passes/int32.h"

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
