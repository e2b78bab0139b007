// Values of more than 32 bits. They lie in memory as int64, and are computed in digits of 16 bits.
#pragma once

#include "compiler/ir/array.h"

// int32 values, below 2^31 - 2^15, times 2^shift.
typedef struct {
    Array values;
    int shift;
} WideTerm;

// The two bytes of int16 values, as a uint8 and then an int8. Linear work on each gives a term of the same on the
// whole.
void split_bytes(Builder *builder, Array values, WideTerm bytes[2]);

enum { INT48_DIGITS = 3 };
void split_digits(Builder *builder, Array values, WideTerm digits[INT48_DIGITS]);

// Stores the sum of the terms and of `biases`, which has one value or one for each index of the last axis.
void add_wide_sum(Builder *builder, const WideTerm *terms, int count, const int64_t *biases, int64_t bias_count,
                  Array output);

// int48 values times scales of 15-bit multipliers, with halves rounded up, as int32, which they must fit. There is one
// scale, or one for each index of the last axis.
Array wide_scaled(Builder *builder, Array values, const Scale *scales, int64_t count);
