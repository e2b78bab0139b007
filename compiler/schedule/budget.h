// Plans that are placed in memory, and so known to fit.
#pragma once

#include "compiler/schedule/plan.h"

Plan place_smallest(Planner *planner);

// The fastest plan whose feature maps take at most `limit` bytes of the fast region, if there is one.
bool place_within(Planner *planner, int64_t limit, Plan *plan);
