#include "compiler/ir/scaling.h"

#include "common/base/integers.h"

#include <math.h>

Scale scale_from_real(double factor) {
    int exponent;
    int64_t multiplier = llround(ldexp(frexp(factor, &exponent), 31));
    if (multiplier == INT64_C(1) << 31) {
        multiplier /= 2;
        exponent++;
    }
    if (multiplier == 0 || exponent < -31)
        return (Scale){0, 31};
    if (exponent > 31)
        return (Scale){INT32_MAX, 0};
    return (Scale){(uint32_t)multiplier, (uint8_t)(31 - exponent)};
}

int64_t scale_apply(int64_t value, Scale scale) {
    return scale_round(value, scale, ROUND_DOUBLE);
}

int64_t scale_round(int64_t value, Scale scale, Rounding rounding) {
    __int128 product = (__int128)value * scale.multiplier;
    __int128 nudge = ((__int128)1 << scale.shift) >> 1;
    if (scale.shift > 31 && rounding == ROUND_DOUBLE)
        nudge += product >= 0 ? 1 << 30 : -(1 << 30);
    return (int64_t)((product + nudge) >> scale.shift);
}

int64_t largest_offset(DataType type, int32_t zero_point) {
    return max64(type_max(type) - zero_point, zero_point - type_min(type));
}

Scale dividing_scale(int64_t count, int bits) {
    if (count == 1)
        return (Scale){1, 0};
    int shift = bits - 1 + (64 - __builtin_clzll((uint64_t)count - 1));
    return (Scale){(uint32_t)((UINT64_C(1) << shift) / (uint64_t)count + 1), (uint8_t)shift};
}
