// What the scheduler hands to the container: command streams, constants and the place of each buffer.
#pragma once

#include "common/graph/graph.h"
#include "compiler/emit/registers.h"
#include "compiler/ir/storage.h"

// A run of parts between CPU operators.
typedef struct {
    int first_part, end_part;
    WordList words;
    IntList sources; // of each kernel operation and DMA
} ScheduledStream;

typedef struct {
    Flow flow;
    const uint8_t *regions; // of each buffer
    const int64_t *offsets; // in those
    LIST(ScheduledStream) streams;
    Bytes constants;
    int64_t region_bytes[REGION_COUNT];
    int64_t raw_weight_bytes, encoded_weight_bytes;
    const char *text;    // with describe_schedule
    const char *section; // of a schedule file, with saves_schedule
} Schedule;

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

// Either text may be NULL.
static inline const char *append_schedule_text(Arena *arena, const char *text, int graph, const char *more) {
    return graph && more ? arena_printf(arena, "%s\nSubgraph %d\n%s", text, graph, more) : more;
}
