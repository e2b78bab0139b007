// Look-up tables in the output unit. Their values come from the reference interpreter.
#pragma once

#include "common/ref/tflite/curves.h"
#include "compiler/import/tflite/importer.h"
#include "compiler/legalise/pointwise.h"

bool is_uniform_constant(const Tensor *tensor);

// What an elementwise operator on bytes or floats gives for each of 256 cases, or NULL after giving up. `inputs` has
// the values of each input, by position. Where it or an entry is NULL, a constant's first element serves, and any
// other input runs through its type from the least value up.
const void *tabulate(Builder *builder, const Operator *op, const void *const *inputs);

// Gives a part with an int16 output the table that interpolates `curve`. Gives up if that is too steep.
bool set_curve(Builder *builder, Part *part, const Curve *curve);

// Gives the part that function, and its table where the NPU has none built in.
void set_tanh_or_sigmoid(Builder *builder, Part *part, OutputFunction function);
