// The lowerings of the operators that work element by element or row by row. Each is in the file of its pass.
#pragma once

#include "compiler/passes/lowerings.h"

LowerFunction lower_add, lower_mul, lower_squared_difference, lower_min_max;
LowerFunction lower_integer; // any of those, and ABS and NEG, in int32
LowerFunction lower_floor_division;
LowerFunction lower_quantize, lower_cast;
LowerFunction lower_activation;
LowerFunction lower_prelu, lower_leaky_relu;
LowerFunction lower_softmax, lower_log_softmax, lower_l2_normalization;
LowerFunction lower_lstm;

// For a lowering whose factor fails scale_overflows.
#define GIVE_UP_ON_SCALE(builder) \
    GIVE_UP(builder, "its output scale is so fine that TFLite's own arithmetic overflows; calibrate the model again")
