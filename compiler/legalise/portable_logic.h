// Comparisons, selections, operations on bits and division, by the NPU's own operations if it has them. Each gives a
// new dense array. Operands have one type and no zero points, and broadcast. A truth value is an int8 that is 0 or 1.
#pragma once

#include "compiler/ir/array.h"

typedef enum { COMPARE_EQUAL, COMPARE_UNEQUAL, COMPARE_GREATER, COMPARE_AT_LEAST } Comparison;
typedef enum { BITS_AND, BITS_OR, BITS_XOR } BitsFunction;
typedef enum { SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT_UNSIGNED, SHIFT_RIGHT_ROUNDING } ShiftKind;

Array combined(Builder *builder, OperationKind kind, Array a, Array b); // in their own type, saturating
Array compared(Builder *builder, Comparison comparison, Array a, Array b);
Array selected(Builder *builder, Array truth, Array if_true, Array if_false);

Array bits_combined(Builder *builder, BitsFunction function, Array a, Array b);

// Each amount is from 0 to one less than the bits of the type.
Array bits_shifted(Builder *builder, ShiftKind kind, Array values, Array amounts);

Array low_bits(Builder *builder, Array values, DataType narrower);
Array zero_extended(Builder *builder, Array values); // from 8 or 16 bits to int32

Array int32_negative_magnitude(Builder *builder, Array a); // -|a|, which always fits

// Towards zero; `b` must not be 0. No element of `a` is further from 0 than `magnitude`, which is at most 2^31.
Array int32_divide(Builder *builder, Array a, Array b, int64_t magnitude);
