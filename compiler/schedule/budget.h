// Plans that are placed in memory, and so known to fit.
#pragma once

#include "compiler/schedule/plan.h"

Plan place_smallest(Planner *planner);

// The fastest plan whose feature maps take at most `limit` bytes of the fast region. It fails with an ERROR_CHECK that
// gives the least that fits and the buffers at that peak.
bool place_within(Planner *planner, int64_t limit, Plan *plan, Error *error);
