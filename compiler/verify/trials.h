// The inputs that a compiled model is tried on.
#pragma once

#include "common/graph/graph.h"

typedef struct {
    const char *label;         // "random input 2", "the lowest values"
    const void *const *inputs; // the elements of each of the graph's inputs
    bool made_up;              // if so, it is passed over should the reference refuse it, as for an index out of range
} Trial;

typedef LIST(Trial) TrialList;

enum { EXTREME_TRIALS = 4 };

// `random_count` seeded inputs, over the whole range and over narrow ones, and then EXTREME_TRIALS at the ends of it.
bool trials_make(Arena *arena, const Graph *graph, uint64_t seed, int random_count, TrialList *trials, Error *error);
