// Arrays of any rank and strides, and the parts that work through them element by element.
#pragma once

#include "compiler/ir/builder.h"

enum { MAX_AXES = 2 * MAX_RANK + 2 }; // room to split every axis of a tensor in two

// The element with indices i is at byte offset + sum(i[axis] * strides[axis]) of the buffer.
typedef struct Array {
    int buffer;
    int64_t offset;
    DataType type;
    int32_t zero_point;
    int rank;
    int64_t dims[MAX_AXES], strides[MAX_AXES];
} Array;

Array tensor_array(const Builder *builder, int tensor);
Array view_array(View view);
Array temporary_array(Builder *builder, const Array *like, DataType type, int32_t zero_point); // dense, in a new buffer
Array scalar_array(Builder *builder, DataType type, int32_t value);                            // a constant of rank 0
int64_t array_elements(const Array *array);

// These only change how the same bytes are addressed.
Array array_reshape(Array dense, int rank, const int64_t *dims);
Array array_slice(Array array, int axis, int64_t begin, int64_t count, int64_t step); // the step may be negative or 0
Array array_permute(Array array, const int *order);                                   // new axis i is old axis order[i]
Array array_split_axis(Array array, int axis, int64_t inner);    // into [dims[axis] / inner, inner]
Array array_insert_axis(Array array, int axis, int64_t repeats); // of stride 0
Array array_drop_axis(Array array, int axis);                    // keeps index 0
Array array_broadcast(Array array, const Array *like);           // as NumPy does

// new_part for add_pointwise.
Part pointwise_model(OperationKind kind, DataType output);

// Covers `output` with as few and as cheap copies of `model` as the strides and the hardware's extents allow. The
// model has one tap, and its views are ignored. The inputs are broadcast to the output's shape. `input2` is NULL for
// a unary operation; with uses_scalar, it only gives the scalar's type and zero point. A narrow constant that
// holds one value becomes a scalar. Views keep the arrays' own last
// three axes where that costs no extra part.
void add_pointwise(Builder *builder, const Part *model, Array input, const Array *input2, Array output);

// A rough count of the cycles that add_copy's parts would take, to choose between routes.
int64_t copy_cost(Array from, Array to);

// Moves elements of any type as they are, whatever the zero points. `from` is broadcast to the shape of `to`.
void add_copy(Builder *builder, Array from, Array to);

// Stores `value` in every element.
void add_fill(Builder *builder, Array to, int64_t value);
