// What the reductions share with the searches for an extreme's place.
#pragma once

#include "compiler/import/tflite/importer.h"

// A dense array of outer x count x inner elements, to be reduced along the middle.
typedef struct {
    Array values;
    int64_t outer, count, inner;
} Reduction;

bool reduction_describe(Builder *builder, const Operator *op, Reduction *reduction);

// Replaces the values with ones in the opposite order.
void reduction_complement(Builder *builder, Reduction *reduction);

// `output` is dense.
bool reduction_add_maximum(Builder *builder, Reduction reduction, Array output);

// A dense array's elements in another shape.
View array_dense_view(const Array *array, int64_t height, int64_t width, int64_t depth);
