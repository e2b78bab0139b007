// Plans whose groups are chosen, and whose buffers have no addresses yet.
#pragma once

#include "compiler/schedule/plan/plan.h"

// The fewest cycles with at most `limit` bytes of the fast region. False if there is no such plan.
bool plan_within(Planner *planner, int64_t limit, Plan *plan);

// Saves time where plan_within() will be asked for ever lower limits, down to this one.
void prepare_for_limits_from(Planner *planner, int64_t lowest);

// The same as plan_within(), but each byte of feature maps above `map_goal` is charged as if a byte of weights had to
// wait for it.
bool plan_with_headroom(Planner *planner, int64_t map_goal, int64_t limit, Plan *plan);

// The least bytes, among the plans that the effort admits.
Plan plan_smallest(Planner *planner);

bool plans_have_same_groups(const Plan *a, const Plan *b);
