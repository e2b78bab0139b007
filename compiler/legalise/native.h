// Operations that only some generations have. Each of these returns false, and adds nothing, where the target lacks the
// operation or the job is beyond it.
#pragma once

#include "compiler/ir/geometry.h"

// A copy whose two sides are dense along different axes, as pools that store their outputs transposed.
bool add_transposing_copy(Builder *builder, Array from, Array to);

// A copy that reverses the innermost axis.
bool add_reversing_copy(Builder *builder, Array from, Array to);

// `kind` is OPERATION_RESIZE_NEAREST or _BILINEAR. A bilinear result is the sum weighted in units of the numerators,
// over 2^shift, with ties away from zero. Zero points play no part.
bool add_native_resize(Builder *builder, OperationKind kind, View input, View output, const ResizeRatio ratios[2],
                       int shift);

// output[m][n] from the sum over k of rows[m][k] * weights[n][k]. `model` gives the global scale, the accumulators and
// the output stage. Both operands have one element size, and all three are dense along their last axis.
bool add_native_product(Builder *builder, const Part *model, Array rows, Array weights, Array output);

// For each row and channel of `values`, the first column with the greatest value, as int32 or int64.
bool add_native_arg_max(Builder *builder, Array values, Array places);

// An average pool with padding, whose taps there do not count. Ties go away from zero.
bool add_padded_average(Builder *builder, Part pool);
