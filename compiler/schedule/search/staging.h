// Decides which constants are staged, in what slices, where, and when each is fetched.
#pragma once

#include "compiler/schedule/search/outline.h"

// Ways to differ from what would be done for a tile.
typedef enum {
    OVERRIDE_FROM_TOP = 1, // take the highest place, not the lowest
    OVERRIDE_STAGING = 2,  // stage what would not be, or the other way round
    OVERRIDE_SOONER = 4,   // issue the fetch a tile sooner, even if the port is still busy
    OVERRIDE_LATER = 8,
    OVERRIDE_SLICING = 16, // start with a slice where it would be staged whole, or the other way round
    OVERRIDE_SIZE = 32,    // let its slices fill their holes
    OVERRIDE_DEPTH = 64,   // the opposite of the policy's `whole_blocks`
} StagingOverride;

typedef struct {
    int64_t limit;      // of the fast region
    int slices_in_room; // while the port is behind, a slice takes at most one part in this many of the free memory
    bool eager;         // stage whatever arrives in good time, even if that tile alone would finish sooner without
    bool whole_blocks;  // no slice is shallower than its part's block, if a few of those fit
    bool repeats;       // stage what was staged before the weights were encoded, and in the same places
    const uint8_t *overrides; // for each tile of the outline, or NULL
} StagingPolicy;

typedef struct {
    Decisions decisions;
    IntList origins; // for each of their tiles, the outline's
    int64_t cycles;  // expected
    int64_t ideal;   // if all free memory could be filled, at no cost
} Staging;

Staging stage_constants(Arena *arena, PlanOutline *outline, StagingPolicy policy);
