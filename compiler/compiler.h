// From a network to a model that an Ethos-U runs.
#pragma once

#include "common/graph/graph.h"
#include "common/image/image.h"
#include "compiler/ir/options.h"
#include "sim/check/finding.h"

typedef struct {
    int source;         // the source model's operator
    const char *reason; // why it is not on the NPU, and what to change
    int graph;          // that it is in
} CpuOperator;

// What a budget above the default arena would buy. All zero if that is little, or if a budget was given.
typedef struct {
    int64_t bytes;
    double saving; // the share of the cycles, estimated
} LargerArena;

typedef struct {
    Model model; // with an `ethos-u` operator for each run of NPU work
    Bytes file;  // the same as a .tflite
    LIST(CpuOperator) cpu_operators;
    int npu_operators;

    int64_t arena_bytes, cache_bytes; // the cache is the dedicated SRAM, where there is one
    int64_t constant_bytes;           // encoded weights, scale records, tables and constant operands
    int64_t command_bytes;
    int64_t raw_weight_bytes, encoded_weight_bytes;
    const char *schedule_text; // if asked for
    const char *schedule_file; // likewise
    int64_t least_bytes;       // only when the budget cannot be met: the least that can
    LargerArena larger_arena;
} Compilation;

// The result lives in `arena` and may point into `source`. A budget that cannot be met is an ERROR_CHECK, whose message
// gives the least that fits and the tensors that make the peak.
bool compile(Arena *arena, const Model *source, const CompileOptions *options, Compilation *result, Error *error);

// The last stage, on the image that was read back from the compiled file. A hazard is an ERROR_CHECK.
bool check_compiled(Arena *arena, const Image *image, const Platform *platform, Findings *findings, Error *error);
