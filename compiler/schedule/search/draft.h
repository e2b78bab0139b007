// A plan settles the feature maps. How to slice and prefetch the weights around them is decided by simulating whole
// streams: first with expected weight sizes, and for the winner with the encoded ones.
#pragma once

#include "compiler/emit/streams.h"
#include "compiler/schedule/realise/fetches.h"

// A schedule whose weights are not encoded yet, so that it is cheap to make and throw away.
typedef struct {
    Planner *planner;
    Plan plan;
    Tiling tiling;
    PrefetchPolicy policy;
    int64_t jobs; // the work of simulating it once
    int64_t cycles, bytes;
    int64_t expected_cycles; // see DraftFigures
} Draft;

// With the slicing that is fastest under `limit`. It lives in the planner's arena.
Draft *draft_plan(Planner *planner, const Plan *plan, int64_t limit);

// How often the draft can be simulated for this many jobs at effort 0. Each effort doubles that.
int64_t draft_trials(const Draft *draft, int64_t jobs);

// Whether it takes too long to simulate for the search to try alternatives.
bool draft_is_long(const Draft *draft);

Fetches draft_fetches(Arena *arena, const Draft *draft, PrefetchPolicy policy);

// Emits the streams. It leaves out the constants and the buffers' offsets.
bool draft_realise(Arena *arena, const Draft *draft, PrefetchPolicy policy, Schedule *schedule, Error *error);

// Settles the policy for good, once the weights are encoded.
void draft_tune_prefetching(Draft *draft);

// Gives up the memory that buys only the last of the draft's lead over `slower_cycles`.
void draft_keep_most_of_gain(Draft *draft, int64_t slower_cycles);
