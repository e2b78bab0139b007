// Products of two arrays, element by element or as matrices.
#pragma once

#include "compiler/ir/array.h"

// add_pointwise for a MUL, or a depthwise convolution that does the same where that is faster.
void add_quantised_product(Builder *builder, const Part *model, Array a, Array b, Array result);

enum { MOST_COMPUTED_TERMS = 32768 };

// output[m][n] from the sum over k of rows[m][k] * weights[n][k], for weights that only the running network knows.
// `model` gives a scale record for each n, the rounding and the clamp. Under ROUND_DOUBLE the sums must fit 32 bits.
bool add_computed_product(Builder *builder, const Part *model, Array rows, Array weights, Array output);
