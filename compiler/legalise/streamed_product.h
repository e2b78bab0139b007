// Matrix products whose 8-bit weights are computed, on a MAC array that takes weights only from a stream.
#pragma once

#include "compiler/ir/array.h"

enum { STREAMED_PRODUCT_VARIANTS = 3 }; // each takes half as many columns at a time as the one before

bool can_stream_weights(const Builder *builder, const Array *rows, const Array *weights);

// As add_computed_product. The accumulator of `model` must hold the sums, and `rows` be dense along its last axis.
// False if an earlier variant does the same.
bool add_streamed_product(Builder *builder, const Part *model, Array rows, Array weights, Array output, int variant);
