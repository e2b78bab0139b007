// Plans that are placed in memory, and so known to fit.
#pragma once

#include "compiler/schedule/plan/plan.h"

Plan place_smallest(Planner *planner);

// The fastest plan that fits `limit` bytes of the fast region, if there is one. Its feature maps aim at `map_limit`.
bool place_within(Planner *planner, int64_t limit, int64_t map_limit, Plan *plan);
