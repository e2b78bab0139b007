// Arrays of any rank and strides.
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

Array view_array(View view);
Array temporary_array(Builder *builder, const Array *like, DataType type, int32_t zero_point); // dense, in a new buffer
Array scalar_array(Builder *builder, DataType type, int32_t value);                            // a constant of rank 0
int64_t array_elements(const Array *array);
int64_t array_offset_of(const Array *array, int64_t index); // of an element, counted in order

// These only change how the same bytes are addressed.
Array array_reshape(Array dense, int rank, const int64_t *dims);
Array array_slice(Array array, int axis, int64_t begin, int64_t count, int64_t step); // the step may be negative or 0
Array array_permute(Array array, const int *order);                                   // new axis i is old axis order[i]
Array array_split_axis(Array array, int axis, int64_t inner);    // into [dims[axis] / inner, inner]
Array array_insert_axis(Array array, int axis, int64_t repeats); // of stride 0
Array array_drop_axis(Array array, int axis);                    // keeps index 0
Array array_broadcast(Array array, const Array *like);           // as NumPy does

// For two arrays of one shape: drops the axes of one element, and joins those that lie side by side in both.
void arrays_merge_axes(Array *from, Array *to);

// Gives `array` the shape of `like` without moving anything, if strides can say that.
bool array_restride(Array *array, const Array *like);

// The shape that both broadcast to.
Array array_joint_shape(const Array *a, const Array *b);
