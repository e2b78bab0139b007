// Arithmetic on int32 arrays, a part for each step. Operands broadcast. Only some generations saturate, so no result
// may overflow unless its function says so.
#pragma once

#include "compiler/ir/array.h"

Array int32_constant(Builder *builder, int32_t value);
Array int32_vector(Builder *builder, const int32_t *values, int64_t count); // `values` is not copied

// The values less their zero point, in a new array of a wider type.
Array widened(Builder *builder, Array values, DataType type);

// A new array of (a op b) / 2^shift, with halves rounded up. CLZ ignores `b`.
Array int32_compute(Builder *builder, OperationKind kind, Array a, Array b, int shift);

// The same into an array of any type, with the rounding and the clamp of `last`.
void int32_finish(Builder *builder, OperationKind kind, Array a, Array b, int shift, const Arithmetic *last,
                  Array output);

Array int32_add(Builder *builder, Array a, Array b);
Array int32_sub(Builder *builder, Array a, Array b);
Array int32_shift_left(Builder *builder, Array a, int bits);  // this one wraps
Array int32_shift_right(Builder *builder, Array a, int bits); // halves round up

// These keep the low 32 bits.
Array int32_wrapping_add(Builder *builder, Array a, Array b);
Array int32_wrapping_sub(Builder *builder, Array a, Array b);
Array int32_wrapping_mul(Builder *builder, Array a, Array b);
Array int32_complement(Builder *builder, Array a);

Array int32_extreme(Builder *builder, Array a, Array b, bool is_maximum);
void int32_store_as_int64(Builder *builder, Array from, Array to);

// The product of fixed-point numbers with 31 bits after the point.
Array int32_fraction(Builder *builder, Array a, Array b);

// These saturate. Neither operand may be negative, and the product's second one is a power of two.
Array int32_saturating_add(Builder *builder, Array a, Array b);
Array int32_saturating_product(Builder *builder, Array a, Array power, int shift);

// The values, to go into steps that would saturate for any beyond -limit..limit. Where nothing saturates they are
// clamped.
Array int32_guarded(Builder *builder, Array values, int32_t limit);

// min(a, 0)
Array int32_negative_part(Builder *builder, Array a);

// Divides by 2^bits and rounds down.
Array int32_floor_shift(Builder *builder, Array values, int bits);

// values = high * 2^bits + low, with `low` as near to 0 as can be.
typedef struct {
    Array high, low;
} Limbs;

Limbs int32_split(Builder *builder, Array values, int bits);
