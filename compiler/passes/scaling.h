// The compiler's own arithmetic on scales, which shares nothing with the reference interpreter that checks it.
#pragma once

#include "common/graph/graph.h"
#include "common/isa/operation.h"

#define UNIT_SCALE ((Scale){1, 0})

static inline bool scale_is_unit(Scale scale) {
    return scale.multiplier == UINT64_C(1) << scale.shift;
}

// TFLite's 31-bit multiplier for a factor that is not negative. With ROUND_DOUBLE the NPU rounds as TFLite does.
Scale scale_from_real(double factor);

// The same cut to 15 bits, as TFLite does for 64-bit accumulators. It goes with ROUND_NATURAL.
Scale scale_to_15_bits(Scale scale);

// Divides by `count` with ties away from zero, under ROUND_NATURAL: the multiplier, of `bits` bits, is a shade too
// large. That is exact for quotients below 2^(bits - 2) / count.
Scale dividing_scale(int64_t count, int bits);

// What the output unit makes of a value under ROUND_DOUBLE. The product must fit 63 bits.
int64_t scale_apply(int64_t value, Scale scale);

// The furthest that a stored value can be from the zero point.
int64_t largest_offset(DataType type, int32_t zero_point);

// TFLite shifts left before it multiplies by a factor above 1, and wraps where the NPU would saturate.
bool scale_overflows(Scale scale, int64_t largest_magnitude);

// Whether `scale` is a power of two within TFLite's tolerance. Either way `exponent` gets the nearest.
bool scale_exponent(float scale, int *exponent);

// Sets min and max to the real bounds, which may be infinite.
void set_real_range(Arithmetic *arithmetic, float low, float high, const Tensor *output);

// Sets min and max for a fused activation. False for one that is no clamp.
bool set_activation_range(Arithmetic *arithmetic, FusedActivation activation, const Tensor *output);
