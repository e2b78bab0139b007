// Which bytes of memory are alive when, worked out from the streams' own addresses. A byte is alive from the step that
// writes it to the last step that reads what was written. It counts in whole cells: 16 bytes in a store of up to
// 2 MiB, and in proportion beyond that.
#pragma once

#include "common/isa/footprint.h"
#include "sim/analysis/layers.h"

typedef enum {
    CONTENT_TENSOR,    // an input or a variable of the graph, or what a bare payload's region starts with
    CONTENT_RESULT,    // what a layer computes, or its intermediate values
    CONTENT_CONSTANTS, // a copy of a layer's weights or other constants
} ContentKind;

typedef struct {
    ContentKind kind;
    int layer;        // -1 for CONTENT_TENSOR
    const char *name; // "input 'image'", "output of 3 CONV_2D 'stem'", "weights of 3 CONV_2D 'stem'"
} Content;

typedef struct {
    int store, content;
    Interval bytes;
    int first_step, last_step; // both included
} Lifetime;

typedef struct {
    LIST(Content) contents;
    LIST(Lifetime) lifetimes; // no two share a byte and a step
    int step_count;
    bool truncated; // the streams scatter their writes so finely that some lifetimes were left out
} Liveness;

// The streams must have passed guard_streams, as they have after simulator_start.
bool liveness_of(Arena *arena, const Image *compiled, const Layers *layers, Liveness *liveness, Error *error);

// The bytes of a store that are alive at each step.
int64_t *live_bytes_by_step(Arena *arena, const Liveness *liveness, int store);

// The first step with the most, or 0 without steps.
int peak_step(const int64_t *bytes, int step_count);

typedef struct {
    int content;
    int64_t bytes;
    Interval bounds;
    int last_step;
} Holding;

typedef LIST(Holding) HoldingList;

// What a store holds at a step, largest first.
HoldingList holdings_at(Arena *arena, const Liveness *liveness, int store, int step);

// The store that is in SRAM: the cache if there is one, and otherwise the arena. It may be NO_STORE.
static inline int sram_store(const Image *compiled) {
    return compiled->cache_store != NO_STORE ? compiled->cache_store : compiled->arena_store;
}
