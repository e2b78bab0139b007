// Plans that are placed in memory, and so known to fit.
#pragma once

#include "compiler/schedule/plan/plan.h"

Plan place_smallest(Planner *planner);

// The fastest plan whose feature maps take at most `limit` bytes of the fast region, if there is one.
bool place_within(Planner *planner, int64_t limit, Plan *plan);

// A plan whose feature maps need only `map_goal` of the limit, or in places as little more as they can. False if
// stripes are of no help, or the plan cannot be placed.
bool place_with_headroom(Planner *planner, int64_t map_goal, int64_t limit, Plan *plan);
