// What every lowering builds with: buffers, views of them, and parts.
#pragma once

#include "compiler/ir/options.h"
#include "compiler/ir/program.h"

enum { NO_OPERATOR = -1 };

typedef struct Builder {
    Arena *arena;
    Arena *scratch; // freed after each pass
    const CompileOptions *options;
    Program *program;
    Graph *graph;            // the program's
    struct CostModel *costs; // made when a pass first needs it

    // While operators are lowered
    int source;                             // of the one in hand; new parts inherit it
    const char *reason;                     // why it was given up
    int *producers;                         // for each tensor, the operator that writes it, or NO_OPERATOR
    const int *readers;                     // for each tensor, how many operator inputs and graph outputs name it
    const int64_t *live_bytes;              // for each operator, of the computed tensors that are alive while it runs
    struct ByteFunction **functions;        // for each tensor, what merge-functions knows of it, or NULL
    struct FloatFunction **float_functions; // the same for tabulate-floats
    struct Array **origins; // for each tensor, where compose-moves can read its elements instead, or NULL
} Builder;

// For `return GIVE_UP(builder, ...)` in a lowering: whatever it added is taken back, and the operator goes to the CPU.
// The text gives the cause and then what to change.
void builder_set_reason(Builder *builder, const char *format, ...) PRINTF_LIKE(2);
#define GIVE_UP(builder, ...) (builder_set_reason(builder, __VA_ARGS__), false)

// To try one way of lowering and then take another.
typedef struct {
    int buffers, parts;
} Checkpoint;

Checkpoint builder_checkpoint(const Builder *builder);
void builder_roll_back(Builder *builder, Checkpoint checkpoint);

// NULL for an input, a constant or a variable. A lowering may read past the producer, to that one's own inputs: parts
// whose output nobody reads are dropped later.
const Operator *tensor_producer(const Builder *builder, int tensor);

// What the budget leaves for an operator's scratch buffers, beside the tensors that are alive meanwhile. It is 0 or
// less under --optimise Size.
int64_t spare_arena_bytes(const Builder *builder, const Operator *op);

int add_buffer(Builder *builder, const char *name, int64_t bytes);
int add_scratch(Builder *builder, int64_t bytes); // a buffer named after the operator in hand
int add_constant(Builder *builder, const char *name, const void *data, int64_t bytes); // `data` is not copied

View dense_view(int buffer, Extent extent, DataType type, int32_t zero_point);
View temporary_view(Builder *builder, Extent extent, DataType type, int32_t zero_point); // of a new buffer
View view_box(View view, Box box);

// The last three axes are height, width and depth; any before them multiply the height. Every tensor has a buffer,
// constants too. The zero point is the tensor's, but 0 for int32.
View tensor_view(const Builder *builder, int tensor);
Extent shape_extent(const Shape *shape);

// One tap, no padding, a global scale of 1, double rounding, and a clamp as wide as the output's type.
Part new_part(OperationKind kind, View input, View output);

// The part must be within the hardware's limits. For one that treats every element alike, array.h sees to that.
void add_part(Builder *builder, const Part *part);
