// From the schedules of a model's subgraphs to the description that a container writes.
#pragma once

#include "common/graph/graph.h"
#include "common/image/description.h"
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

// The description points into `whole` and `options`.
bool describe_image(Arena *arena, const ModelSchedule *whole, const CompileOptions *options,
                    ImageDescription *description, Error *error);
