// What front ends and passes build with: buffers, views of them, and parts.
#pragma once

#include "common/isa/dialect.h"
#include "common/isa/generation.h"
#include "compiler/ir/options.h"
#include "compiler/ir/program.h"

typedef struct Builder {
    Arena *arena;
    Arena *scratch; // freed after each stage
    const CompileOptions *options;
    Program *program;
    struct CostModel *costs; // made when it is first needed
    int source;              // the source operator in hand; new parts inherit it
    const char *reason;      // why it was given up
    const char *refusal;     // set by a front end if not even the CPU can help: the compilation fails with it
    int64_t spare_bytes;     // what the budget leaves for that operator's scratch buffers, if the front end knows
    void *importer;          // belongs to the front end, while that runs
} Builder;

// What the target's generation can compute in one part.
static inline const Limits *target_limits(const Builder *builder) {
    return limits_of(builder->options->target.npu);
}

static inline const Dialect *target_dialect(const Builder *builder) {
    return generation_of(builder->options->target.npu)->dialect;
}

// Whether the target has this kind of operation, for inputs of this type.
static inline bool has_operation(const Builder *builder, OperationKind kind, DataType type) {
    return target_limits(builder)->sizes[kind].known_inputs & type_bytes(type);
}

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

int add_buffer(Builder *builder, const char *name, int64_t bytes);
int add_scratch(Builder *builder, int64_t bytes); // a buffer named after the operator in hand
int add_constant(Builder *builder, const char *name, const void *data, int64_t bytes); // `data` is not copied

View dense_view(int buffer, Extent extent, DataType type, int32_t zero_point);
View temporary_view(Builder *builder, Extent extent, DataType type, int32_t zero_point); // of a new buffer
View view_box(View view, Box box);

// The last three axes are height, width and depth; any before them multiply the height.
Extent shape_extent(const Shape *shape);

// One tap, no padding, a global scale of 1, double rounding, and a clamp as wide as the output's type.
Part new_part(OperationKind kind, View input, View output);

// The part must be within the hardware's limits. The functions of compiler/legalise take one of any size.
void add_part(Builder *builder, const Part *part);
