// Sums, extremes and the places of extremes along one axis.
#pragma once

#include "compiler/ir/array.h"

// A dense array of outer x count x inner elements, to be reduced along the middle.
typedef struct {
    Array values;
    int64_t outer, count, inner;
} Reduction;

// Replaces the values with ones in the opposite order.
void reduction_complement(Builder *builder, Reduction *reduction);

// Each `output` is dense.
bool reduction_add_sum(Builder *builder, const Reduction *reduction, Scale scale, Rounding rounding, Array output);
bool reduction_add_minimum(Builder *builder, Reduction reduction, Array output);
bool reduction_add_maximum(Builder *builder, Reduction reduction, Array output);

// A dense array's elements in another shape.
View array_dense_view(const Array *array, int64_t height, int64_t width, int64_t depth);

enum { MOST_SEARCHED = 32768 };

// The first place of the greatest or lowest value, as int32 or int64.
bool reduction_add_search(Builder *builder, Reduction reduction, bool lowest, Array output);
