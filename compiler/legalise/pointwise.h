// Elementwise work and copies on arrays of any size, as parts within the hardware's limits.
#pragma once

#include "compiler/ir/array.h"

enum { BYTE_VALUES = 256 }; // the entries of an 8-bit table

// new_part for add_pointwise.
Part pointwise_model(OperationKind kind, DataType output);

// Covers `output` with as few and as cheap copies of `model` as the strides and the hardware's extents allow. The
// model has one tap, and its views are ignored. The inputs are broadcast to the output's shape. `input2` is NULL for
// a unary operation; with uses_scalar, it only gives the scalar's type and zero point. A narrow constant that
// holds one value becomes a scalar. Views keep the arrays' own last
// three axes where that costs no extra part.
void add_pointwise(Builder *builder, const Part *model, Array input, const Array *input2, Array output);

// A rough count of the cycles that add_copy's parts would take, to choose between routes.
int64_t copy_cost(const Limits *limits, Array from, Array to);

// Moves elements of any type as they are, whatever the zero points. `from` is broadcast to the shape of `to`.
void add_copy(Builder *builder, Array from, Array to);

// Stores `value` in every element.
void add_fill(Builder *builder, Array to, int64_t value);

// Stores `values`, which are not copied, along the last axis of `to`.
void add_repeated_row(Builder *builder, Array to, const void *values);

// Stores table[x - the least value of its type] for each x. Both arrays have 8-bit types.
void add_byte_table(Builder *builder, Array input, const uint8_t *table, Array output);

// add_copy, but in several passes if the parts of one would be too many.
void add_permuting_copy(Builder *builder, Array from, Array to);

// add_permuting_copy, or convolutions that do the same where those are faster. Both arrays have one shape.
void add_rearranging_copy(Builder *builder, Array from, Array to);

// Copies `from` to index `before` of `to`, and stores `value` in the rest.
void add_bordered_copy(Builder *builder, Array from, Array to, const int64_t *before, int64_t value);
