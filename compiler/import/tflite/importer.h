// What the walk over a TFLite graph knows, and that graph's tensors as views and arrays.
#pragma once

#include "common/graph/graph.h"
#include "compiler/ir/array.h"

enum { NO_OPERATOR = -1 };

typedef struct {
    Graph *graph;                           // a copy: folded tensors become constants, and new tensors are appended
    int *producers;                         // for each tensor, the operator that writes it, or NO_OPERATOR
    const int *readers;                     // for each tensor, how many operator inputs and graph outputs name it
    const int64_t *live_bytes;              // for each operator, of the computed tensors that are alive while it runs
    struct ByteFunction **functions;        // for each tensor, what merge-functions knows of it, or NULL
    struct FloatFunction **float_functions; // the same for tabulate-floats
    Array **origins;       // for each tensor, where compose-moves can read its elements instead, or NULL
    bool is_float_network; // it has floats, and no tensor of a type that can be quantised
    Bytes curve_tables[2]; // of tanh and sigmoid, once they are made
} TfliteImporter;

static inline TfliteImporter *importer_of(const Builder *builder) {
    return builder->importer;
}

static inline Graph *graph_of(const Builder *builder) {
    return importer_of(builder)->graph;
}

// NULL for an input, a constant or a variable. A lowering may read past the producer, to that one's own inputs: parts
// whose output nobody reads are dropped later.
const Operator *tensor_producer(const Builder *builder, int tensor);

// What the budget leaves for an operator's scratch buffers, beside the tensors that are alive meanwhile. It is 0 or
// less under --optimise Size.
int64_t spare_arena_bytes(const Builder *builder, const Operator *op);

// Every tensor has a buffer, constants too. The zero point is the tensor's, but 0 for int32.
View tensor_view(const Builder *builder, int tensor);
Array tensor_array(const Builder *builder, int tensor);

// The window of a SAME or VALID operator.
Window sliding_window(PaddingMode mode, int32_t inputs, int32_t outputs, int32_t taps, int32_t stride,
                      int32_t dilation);
