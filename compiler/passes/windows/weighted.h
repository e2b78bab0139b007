// What convolutions and matrix products share: sums of inputs times weights, plus a bias, rescaled for each channel.
#pragma once

#include "compiler/passes/windows/geometry.h"

// The operator's weights, with the zero point that the runtimes give them.
Array weights_array(Builder *builder, const Operator *op);

// A CONV part with the operator's scale records, rounding and clamp, but no views, windows or filter yet.
bool weighted_part(Builder *builder, const Operator *op, int32_t channels, Part *part);

// Whether TFLite, which wraps at 32 bits where the NPU saturates, copes with the channel's bias and sums up to `sum`.
bool rescales_without_wrapping(const Part *part, int32_t channel, int64_t sum);

// Gives the part the operator's constant weights, seen as outputs, height, width and inputs, and the narrowest
// accumulator that no input can overflow.
bool part_load_filter(Builder *builder, const Operator *op, const Array *weights, Part *part);

// output[m][n] from the sum over k of rows[m][k] * weights[n][k], for weights that only the running network knows.
// `model` comes from weighted_part.
bool add_computed_product(Builder *builder, const Part *model, Array rows, Array weights, Array output);
