// A tensor's elements as real numbers, and made-up elements.
#pragma once

#include "common/base/random.h"
#include "common/graph/tensor.h"

// What element `index` of `data` stands for: a float as it is, an integer through the tensor's quantisation, if any.
double tensor_real_value(const Tensor *tensor, const void *data, int64_t index);

// The opposite. It rounds halves away from zero, as QUANTIZE does, and returns false if the value had to be clamped.
bool tensor_store_real(const Tensor *tensor, void *data, int64_t index, double value);

// Integers of 8 and 16 bits are uniform over their range, and floats between -1 and 1. Wider integers are 0 or 1
// unless they are quantised, since they are often indices.
void tensor_randomise(const Tensor *tensor, Random *random, void *data);

// Sets every element to the value that stands for 0.
void fill_with_zero_point(const Tensor *tensor, void *data);
