// What the walk over a TOSA graph knows of each tensor.
//
// A tensor's elements may lie anywhere, with any strides. So a transposition, a slice or a reshape is only another view
// of the same bytes, and elementwise work keeps the order in which its operands lie. Elements are moved only for a
// reader that needs another order, such as a convolution or the caller.
//
// An int32 tensor between two RESCALEs is put off, in the hope that its reader computes through it.
#pragma once

#include "common/graph/tosa.h"
#include "compiler/ir/array.h"

enum { NO_OPERATOR = -1 };

// A tensor's value for each of the 256 values of a tensor of bytes.
typedef struct {
    int base;
    const void *values;
    int depth; // of the operators between the two that are put off
} ByteMapping;

typedef struct {
    int producer; // or NO_OPERATOR
    int same_as;  // the first tensor that is known to have the same value, which stands for this one
    int readers;  // among the operators that count, and the graph's outputs
    int last_reader;
    const void *constant;
    int64_t magnitude; // no element is further from 0
    ByteMapping mapping;
    // Each has no buffer until it is made. A bool is an int8, an int48 that fits may be an int32, and zero points are
    // 0.
    Array array, copy; // the second is in another order
} TosaValue;

typedef struct {
    Graph *graph;
    TosaValue *values;
} TosaImporter;

static inline const Graph *tosa_graph(const Builder *builder) {
    return ((const TosaImporter *)builder->importer)->graph;
}

static inline TosaValue *value_of(const Builder *builder, int tensor) {
    return &((const TosaImporter *)builder->importer)->values[tensor];
}

static inline const Tensor *tensor_at(const Builder *builder, int tensor) {
    return &tosa_graph(builder)->tensors.items[tensor];
}

static inline int input_of(const Builder *builder, const Operator *op, int position) {
    return value_of(builder, op->inputs.items[position])->same_as;
}

static inline int output_of(const Operator *op) {
    return op->outputs.items[0];
}

const Operator *producer_of(const Builder *builder, int tensor); // or NULL
int64_t constant_input(const Builder *builder, const Operator *op, int position, int64_t index);

// A tensor's shape and type, dense, in no buffer.
Array array_like(const Builder *builder, int tensor);

// Where a tensor's elements lie. If its producer was put off, that is lowered now, so a Route must not call this.
Array tosa_array(Builder *builder, int tensor);
void set_array(Builder *builder, int tensor, Array array);

static inline Array array_at(Array array, int64_t index) { // along the first axis
    return array_drop_axis(array_slice(array, 0, index, 1, 1), 0);
}

// The order in which axes lie in memory, outermost first.
typedef struct {
    int axes[MAX_AXES];
} AxisOrder;

AxisOrder natural_order(void);
AxisOrder order_of(const Array *array);

// The order of the largest of these tensors, in which to combine them.
AxisOrder common_order(Builder *builder, const int *tensors, int count);

// These give a tensor with its axes in that order. The first has only the last axis dense, and the second all.
Array ordered_array(Builder *builder, int tensor, const AxisOrder *order);
Array dense_array(Builder *builder, int tensor, const AxisOrder *order);

// Makes room for a tensor, and returns it with its axes in that order.
Array new_result(Builder *builder, int tensor, DataType type, const AxisOrder *order);
void set_ordered(Builder *builder, int tensor, Array array, const AxisOrder *order);

// What becomes of an operator's int32 or int48 results: the RESCALE that reads them, or nothing.
typedef struct {
    int tensor; // that gets them
    DataType type;
    int32_t zero_point;
    Rounding rounding;
    int64_t count;
    const Scale *scales; // one, or one for each channel
} Rescaling;

Rescaling no_rescaling(const Operator *op);
Rescaling rescaling_of(Builder *builder, const Operator *rescale);
Array rescaled_result(Builder *builder, const Rescaling *rescaling, const AxisOrder *order); // with its zero point

// A tensor as (narrow - zero_point) * scale, with halves rounded up.
typedef struct {
    int narrow; // a tensor of 8 or 16 bits
    int32_t zero_point;
    Scale scale;
} Widening;

bool find_widening(const Builder *builder, int tensor, Widening *widening);
Array narrow_array(Builder *builder, const Widening *widening, const AxisOrder *order); // with its zero point
