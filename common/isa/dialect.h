// Where a generation's arithmetic departs from the one in which the compiler's parts are written, which is the U55's.
#pragma once

#include "common/isa/operation.h"

typedef struct Dialect {
    int multiplier_bits, bias_bits; // at most
    bool saturates;                 // a 32-bit result does; elsewhere nothing may overflow
    bool has_wide_zero_points;      // a 16-bit map may have any
    bool has_built_in_curves;       // tanh and sigmoid need no table, and the clamp comes after them
    bool has_negative_strides;      // otherwise only a part that is not elementwise can run backwards, along one axis
    bool has_narrow_biases;         // a bias has no more bits than the accumulators
    bool may_upscale;

    // Puts an operation that was made from a part in the generation's own terms. NULL if those are the same.
    void (*restate)(Operation *operation);
} Dialect;
