// The compiler's own arithmetic on scales, which shares nothing with the reference interpreter that checks it.
#pragma once

#include "common/graph/tensor.h"
#include "common/isa/operation.h"

#define UNIT_SCALE ((Scale){1, 0})

// The nearest multiplier of 31 bits for a factor that is not negative.
Scale scale_from_real(double factor);

// Divides by `count` with ties away from zero, under ROUND_NATURAL: the multiplier, of `bits` bits, is a shade too
// large. That is exact for quotients below 2^(bits - 2) / count.
Scale dividing_scale(int64_t count, int bits);

// What the output unit makes of a value under ROUND_DOUBLE. The product must fit 63 bits.
int64_t scale_apply(int64_t value, Scale scale);
int64_t scale_round(int64_t value, Scale scale, Rounding rounding); // double or natural

// The furthest that a stored value can be from the zero point.
int64_t largest_offset(DataType type, int32_t zero_point);
