// The compiled model: its subgraphs, the plan of the arena that they share, and the rest of its metadata.
#pragma once

#include "common/graph/graph.h"
#include "compiler/emit/streams.h"
#include "compiler/ir/options.h"

typedef struct {
    const Schedule *schedule; // NULL for a subgraph that stays as it is in the source
    int64_t base;             // where in the arena the schedule's offsets count from
} PlacedSchedule;

typedef struct {
    const Model *source;
    PlacedSchedule *graphs; // one for each subgraph
    int64_t arena_bytes, cache_bytes;
    bool holds_state; // some variable lies in the arena
} ModelSchedule;

bool build_container(Arena *arena, const ModelSchedule *whole, const CompileOptions *options, Model *model,
                     Error *error);
