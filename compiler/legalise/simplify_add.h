#pragma once

#include "compiler/ir/array.h"
#include "compiler/ir/builder.h"

// Below this, simplify-add's search would save fewer cycles than a part takes to start.
enum { LEAST_ELEMENTS_TO_SIMPLIFY = 256 };

// Takes an 8-bit ADD or SUB with one 32-bit operand scale. Gives it two 16-bit ones instead, which the output unit
// applies half as fast again, if some give the same result for every pair of inputs.
void simplify_add(Builder *builder, Part *model, const Array *a, const Array *b, int32_t output_zero_point);
