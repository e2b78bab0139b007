// Plans whose groups are chosen, and whose buffers have no addresses yet.
#pragma once

#include "compiler/schedule/plan/plan.h"

// The fewest cycles with at most `limit` bytes of the fast region, of which feature maps take at most `map_limit`.
// False if there is no such plan.
bool plan_within(Planner *planner, int64_t limit, int64_t map_limit, Plan *plan);

// The same with no more stripes than it takes to fit, and no spills.
bool plan_tightly_within(Planner *planner, int64_t limit, Plan *plan);

// Whether every part fits without stripes.
bool fits_whole(Planner *planner, int64_t limit);

// The least bytes, among the plans that the effort admits.
Plan plan_smallest(Planner *planner);

bool plans_have_same_groups(const Plan *a, const Plan *b);
