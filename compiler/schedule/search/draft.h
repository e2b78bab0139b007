// A plan with the best staging of its constants that the timing engine has seen so far. Until its weights are encoded
// it is cheap to make and throw away.
#pragma once

#include "compiler/schedule/search/staging.h"

typedef struct {
    Planner *planner;
    Plan plan;
    PlanOutline *outline;
    StagingPolicy policy;
    Staging staging;
    TileTiming *timings;      // of the staging's tiles
    const Constants *encoded; // or NULL
    int64_t cycles, bytes;    // both INT64_MAX if it cannot be emitted
    int64_t expected_cycles;  // see DraftFigures
} Draft;

// It lives in the planner's arena.
Draft *draft_plan(Planner *planner, const Plan *plan, int64_t limit);

// How often the draft can be simulated for this many jobs at effort 0. Each effort doubles that.
int64_t draft_trials(const Draft *draft, int64_t jobs);

// Whether it takes too long to simulate for the search to try alternatives.
bool draft_is_long(const Draft *draft);

// The draft takes on the staging if that needs fewer cycles than `to_beat`.
bool draft_try(Draft *draft, StagingPolicy policy, const Staging *staging, int64_t to_beat);

// The same for a small change. It is kept only if it also gains when the memories are slower and faster than the
// platform says, so that the search does not learn the timing model's noise.
bool draft_try_robustly(Draft *draft, StagingPolicy policy, const Staging *staging);

// Stages the constants again, now with the cycles that the last simulation showed for each tile.
void draft_restage(Draft *draft);

// Settles the slices and weight orders, and stages the constants again with their real sizes.
// It takes what it can from `known`, another draft's of the same program, which may be NULL.
bool draft_encode(Draft *draft, const Constants *known, Error *error);
