// Files store int4 constants two to a byte. Runtimes widen them and run their int8 kernels, and so does npusim.
#pragma once

#include "common/graph/graph.h"

enum { INT4_LEAST = -8, INT4_MOST = 7 };

// Turns the quantised int4 constants into int8 ones that have `is_int4` set. Operators' indices must be valid.
bool int4_unpack_constants(Arena *arena, Model *model, Error *error);

Bytes int4_pack(Arena *arena, const int8_t *values, int64_t count);
