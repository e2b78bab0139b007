// One subgraph of the compiled model: an `ethos-u` operator for each stream, and the CPU operators between them.
#pragma once

#include "common/image/source_map.h"
#include "compiler/emit/container.h"

enum { UNPLACED = -1 };

typedef struct {
    Graph graph;
    IntList offsets;        // for each of its tensors: the place in the arena, or UNPLACED
    const int *new_tensors; // for each tensor of the source subgraph, or NO_TENSOR
    SourceMap map;
} CompiledGraph;

// The subgraph must have a schedule. Its first `spacers` tensors are empty and unplaced.
bool build_graph(Arena *arena, const ModelSchedule *whole, int index, int spacers, const CompileOptions *options,
                 CompiledGraph *result, Error *error);
