// The integer arithmetic that TensorFlow Lite's quantised kernels are defined by. "Qn" is a 32-bit fixed-point number
// with n integer bits. Where TensorFlow Lite's own 32-bit values overflow, they wrap here too.
#pragma once

#include "common/base/integers.h"

#include <stdbool.h>

// The real number mantissa * 2^(exponent - 31).
typedef struct {
    int32_t mantissa;
    int exponent;
} Multiplier;

// Zero if `real` is not finite or is below 2^-32.
Multiplier multiplier_of(double real);

static inline int32_t wrap32(int64_t value) {
    return (int32_t)(uint32_t)(uint64_t)value;
}

static inline int32_t saturate16(int64_t value) {
    return (int32_t)clamp64(value, INT16_MIN, INT16_MAX);
}

// a * b / 2^31, with halves rounded up.
static inline int32_t high_product(int32_t a, int32_t b) {
    return (int32_t)min64(((int64_t)a * b + (1 << 30)) >> 31, INT32_MAX);
}

// value / 2^bits, with halves rounded away from zero.
static inline int32_t rounding_shift(int32_t value, int bits) {
    bits = bits < 40 ? bits : 40;
    int64_t half = (INT64_C(1) << bits) >> 1;
    return (int32_t)((value + half - ((value < 0) & (bits > 0))) >> bits);
}

// The usual multiplication, which rounds twice.
static inline int32_t rescale(int32_t value, Multiplier by) {
    if (by.exponent > 0)
        return high_product(by.exponent < 32 ? (int32_t)((uint32_t)value << by.exponent) : 0, by.mantissa);
    return rounding_shift(high_product(value, by.mantissa), -by.exponent);
}

// The mantissa cut to 16 bits.
static inline int32_t short_mantissa(Multiplier multiplier) {
    return (int32_t)min64(((int64_t)multiplier.mantissa + (1 << 15)) >> 16, INT16_MAX);
}

// The multiplication for 64-bit accumulators, which has a 16-bit mantissa and rounds once.
static inline int32_t rescale_wide(int64_t value, Multiplier by) {
    int bits = by.exponent < 14 ? 15 - by.exponent : 1;
    uint64_t product = (uint64_t)value * (uint64_t)short_mantissa(by) + (UINT64_C(1) << (bits - 1));
    return wrap32((int64_t)product >> bits);
}

// exp(x) as Q0, for a Q5 that is not positive.
int32_t fixed_exp(int32_t x);

// log(x) as Q5, for a Q12 of 1 or more.
int32_t fixed_log(int32_t x);

// 1 / x, for an x above 0 that has `fraction_bits` bits after the point. The exponent may be any.
Multiplier fixed_reciprocal(uint32_t x, int fraction_bits);

// 1 / sqrt(x), for a plain integer.
Multiplier fixed_inverse_sqrt(int32_t x);

// Whether `scale` is a power of two, within TensorFlow Lite's tolerance. Either way `exponent` gets the nearest.
bool is_power_of_two(float scale, int *exponent);

// A whole real number as an integer. It saturates, as on Arm processors, and NaN gives 0.
int32_t saturate_real(double whole);
