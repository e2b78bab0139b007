// Look-up tables in the output unit. Their values come from the reference interpreter.
#pragma once

#include "common/ref/curves.h"
#include "compiler/passes/array.h"

enum { BYTE_VALUES = 256 };

// What an elementwise operator on 8-bit tensors gives for each of 256 cases, or NULL after giving up. `inputs` has
// the values of each input, by position. Where it or an entry is NULL, a constant's first element serves, and any
// other input runs through its type from the least value up.
const uint8_t *tabulate(Builder *builder, const Operator *op, const uint8_t *const *inputs);

// Stores table[x - the least value of its type] for each x. Both arrays have 8-bit types.
void add_byte_table(Builder *builder, Array input, const uint8_t *table, Array output);

// Gives a part with an int16 output the table that interpolates `curve`. Gives up if that is too steep.
bool set_curve(Builder *builder, Part *part, const Curve *curve);
