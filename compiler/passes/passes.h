// From a graph to a program: the passes, in the order they run.
#pragma once

#include "common/graph/graph.h"
#include "compiler/ir/options.h"
#include "compiler/ir/program.h"

struct Builder;

typedef enum {
    PASS_LOWERING,     // without it, its operators go to the CPU
    PASS_OPTIMISATION, // without it, only cycles and memory change
    PASS_TRIAL,        // an optimisation that is kept only where the whole network gains by it
} PassKind;

typedef struct {
    const char *name;
    PassKind kind;
    // NULL for a switch that other code asks pass_enabled about: the one walk that lowers every operator, or the
    // scheduler.
    void (*run)(struct Builder *builder);
    const char *description;
} Pass;

enum { MAX_PASSES = 64 };
extern const Pass program_passes[];
extern const int program_pass_count;

// `graph` must be valid, and is not changed. The program lives in `arena` and points into `graph`.
bool program_build(Arena *arena, const Graph *graph, const CompileOptions *options, Program *program, Error *error);
