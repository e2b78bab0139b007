#pragma once

#include "compiler/passes/array.h"

// add_pointwise for a MUL, or a depthwise convolution that does the same where that is faster.
void add_quantised_product(Builder *builder, const Part *model, Array a, Array b, Array result);
