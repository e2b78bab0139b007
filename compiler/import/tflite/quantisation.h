// How TFLite turns real scales and ranges into integers. With ROUND_DOUBLE the NPU rounds as TFLite does.
#pragma once

#include "common/graph/graph.h"
#include "compiler/ir/scaling.h"

// A 31-bit multiplier cut to 15 bits, as TFLite does for 64-bit accumulators. It goes with ROUND_NATURAL.
Scale scale_to_15_bits(Scale scale);

// TFLite shifts left before it multiplies by a factor above 1, and wraps where the NPU would saturate.
bool scale_overflows(Scale scale, int64_t largest_magnitude);

// Whether `scale` is a power of two within TFLite's tolerance. Either way `exponent` gets the nearest.
bool scale_exponent(float scale, int *exponent);

// Sets min and max to the real bounds, which may be infinite.
void set_real_range(Arithmetic *arithmetic, float low, float high, const Tensor *output);

// Sets min and max for a fused activation. False for one that is no clamp.
bool set_activation_range(Arithmetic *arithmetic, FusedActivation activation, const Tensor *output);
