// Pieces of a weight stream that the NPU puts together itself. A raw slice has one whole byte for each weight, so an
// operation with a table can write its body. The constant pieces around it are whole bytes too.
#pragma once

#include "common/base/arena.h"

// A byte has just enough codes for these, if zero is written as -0, as Vela's encoder also writes it.
enum { LEAST_RAW_WEIGHT = -127, GREATEST_RAW_WEIGHT = 128, STREAM_END_BYTE = 0xFF };

uint8_t raw_byte_of_weight(int weight);
int weight_of_raw_byte(uint8_t byte);

// Whether each of a stream's bytes that is marked lies in the body of a raw slice, whatever those bytes hold. Only
// uncompressed slices without runs are understood.
bool are_raw_weights(Bytes stream, const bool *is_marked);

// A slice of `count` weights, which are `value` (-127..127) where `has_value` is set and 0 elsewhere, and then the
// header of a raw slice of `raw_count` weights. Counts are multiples of 8.
Bytes raw_slice_opening(Arena *arena, const bool *has_value, int32_t count, int value, int32_t raw_count);

// A slice of zeros, a multiple of 8 of them.
Bytes zero_slice(Arena *arena, int32_t count);
