// What the passes that rewrite 8-bit tables share.
#pragma once

#include "compiler/legalise/pointwise.h"

// A 1x1 pool that does nothing but look each byte up, as add_byte_table makes it.
bool is_byte_table(const Part *part);

// Makes such a part scale and clamp instead, if that gives the same for every input.
bool straighten_table(const Builder *builder, Part *part);

// Whether values[i] is always i + shift, clamped to the least and the greatest of them.
bool is_shifted_clamp(const int32_t values[BYTE_VALUES], int32_t *shift);

void table_values(const Part *part, int32_t values[BYTE_VALUES]);
