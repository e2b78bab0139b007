// A plan settles the feature maps. How to slice and prefetch the weights around them is decided by simulating whole
// streams: first with expected weight sizes, and for the winner with the encoded ones.
#pragma once

#include "compiler/schedule/loads.h"
#include "compiler/schedule/schedule.h"

enum { NEGLIGIBLE = 400 }; // one cycle in this many is worth neither memory nor stripes

struct Draft {
    Planner *planner;
    Plan plan;
    Steps steps;
    PrefetchPolicy policy;
    int64_t cycles, bytes;
    int64_t expected_cycles; // see DraftFigures
};

// With the slicing that is fastest under `limit`. It lives in the planner's arena.
Draft *draft_plan(Planner *planner, const Plan *plan, int64_t limit);

Loads draft_loads(Arena *arena, const Draft *draft, PrefetchPolicy policy);

// Emits the streams. It leaves out the constants and the buffers' offsets.
bool draft_realise(Arena *arena, const Draft *draft, PrefetchPolicy policy, Schedule *schedule, Error *error);

// Settles the policy for good, once the weights are encoded.
void draft_tune_prefetching(Draft *draft);
