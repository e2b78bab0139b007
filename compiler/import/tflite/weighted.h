// What convolutions and matrix products share: sums of inputs times weights, plus a bias, rescaled for each channel.
#pragma once

#include "compiler/import/tflite/importer.h"
#include "compiler/ir/geometry.h"

// The operator's weights, with the zero point that the runtimes give them.
Array weights_array(Builder *builder, const Operator *op);

// A CONV part with the operator's scale records, rounding and clamp, but no views, windows or filter yet.
bool weighted_part(Builder *builder, const Operator *op, int32_t channels, Part *part);

// Gives the part the operator's constant weights, seen as outputs, height, width and inputs, and the narrowest
// accumulator that no input can overflow.
bool part_load_filter(Builder *builder, const Operator *op, const Array *weights, Part *part);

// add_computed_product, unless TFLite's own sums could wrap. `model` comes from weighted_part.
bool add_tflite_product(Builder *builder, const Part *model, Array rows, Array weights, Array output);
