// Arithmetic on int32 arrays, a part for each step. Operands broadcast, and results saturate.
#pragma once

#include "compiler/passes/array.h"

Array wide_constant(Builder *builder, int32_t value);

// A new array of (a op b) / 2^shift, with halves rounded up. CLZ ignores `b`.
Array wide_step(Builder *builder, OperationKind kind, Array a, Array b, int shift);

Array wide_add(Builder *builder, Array a, Array b);
Array wide_sub(Builder *builder, Array a, Array b);
Array wide_shift_left(Builder *builder, Array a, int bits);  // this one wraps
Array wide_shift_right(Builder *builder, Array a, int bits); // halves round up

// The product of fixed-point numbers with 31 bits after the point.
Array wide_fraction(Builder *builder, Array a, Array b);

// min(a, 0), since MIN and MAX do not take 32 bits.
Array wide_negative_part(Builder *builder, Array a);
