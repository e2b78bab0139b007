// The fast weight format: a header, and then a code of 2, 4 or 8 bits for each weight.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

enum { FAST_HEADER_BYTES = 32, FAST_PALETTE_SIZE = 16, FAST_WEIGHTS_PER_BYTE = 4 }; // the last is at most

// The weights must lie within a range of 256 values, unless a palette is allowed and they have at most 16.
Bytes fast_encode(Arena *arena, const int16_t *weights, int64_t count, bool may_use_palette);

// A stream that is too short is an ERROR_CHECK.
bool fast_decode(Bytes stream, int16_t *weights, int64_t count, Error *error);

// The size of a stream of `count` weights that take this many different values.
int64_t fast_bytes(int64_t count, int values, bool may_use_palette);
