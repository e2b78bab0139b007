// Comparisons and selection, for a target that has OPERATION_GREATER. A boolean is a byte of 0 or 1, and a mask is 0
// or -1 in any type. Operands broadcast.
#pragma once

#include "compiler/ir/array.h"

// `model` is a comparison's, with the scales of its operands if they have any.
void add_comparison(Builder *builder, const Part *model, Array a, Array b, Array booleans);

// The three values have one type, of up to 32 bits.
void add_selection(Builder *builder, Array conditions, Array chosen, Array other, Array output);

// The same bytes in a signed type without a zero point, as bitwise operations take them.
Array as_bits(Array array);
