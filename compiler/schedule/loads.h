// The transfers that bring constants closer before they are needed: tables into the SHRAM, weights and operands into
// whatever the feature maps leave free of the fast region.
#pragma once

#include "compiler/schedule/steps.h"

typedef struct {
    int after; // the step behind which it is issued; the one before a stream's first step for that stream's start
    int user;  // the first step that needs it
    int chunk;
    int64_t skip, bytes; // the piece of the chunk
    uint8_t region;
    int64_t address;
} Load;

typedef LIST(Load) LoadList;

typedef struct {
    LoadList tables, constants; // each in the order of issue
    uint8_t *table_indices;     // for each step
    int64_t *addresses;         // for each step, where its stageable chunk is, or NOT_STAGED
    int64_t end;                // of the highest load in the fast region
} Loads;

// Ways to differ from what the prefetcher would do for a step.
typedef enum {
    NUDGE_FROM_TOP = 1, // take the highest place, not the lowest
    NUDGE_OVERRULE = 2, // stage what it would not, or the other way round
    NUDGE_SOONER = 4,   // issue the load a step sooner, even if the port is still busy
    NUDGE_LATER = 8,
} Nudge;

typedef struct {
    int64_t limit; // of the fast region
    bool eager;    // stage whatever can start early, even if that step alone would finish sooner reading in place
    double pace;   // how much longer than expected to suppose that a transfer takes
    const uint8_t *nudges; // for each step, or NULL
} PrefetchPolicy;

// tables.c
void load_tables(Arena *arena, const NpuConfig *npu, const Steps *steps, Loads *loads);

// prefetch.c; the tables come first.
void prefetch_constants(Arena *arena, const Planner *planner, const Plan *plan, const Steps *steps,
                        PrefetchPolicy policy, Loads *loads);
