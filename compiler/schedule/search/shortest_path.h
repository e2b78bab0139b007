// Cuts the parts into groups. Under a limit, groups depend on each other only through the constants that are fetched
// ahead, so the best cut is a shortest path on which each node keeps a few outlooks.
#pragma once

#include "compiler/schedule/plan/plan.h"

typedef struct {
    int64_t limit;
    int64_t kept_bytes;  // of the limit, for constants alone
    bool makes_headroom; // parts that fit are striped too, where smaller maps let more weights arrive early
    bool may_spill;      // a whole part may exceed the limit, at the cost of moving maps to the arena
} MemoryTerms;

// False if there is no path. The plan gets no storage.
bool shortest_path(Planner *planner, MemoryTerms terms, Plan *plan);
