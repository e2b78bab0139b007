#pragma once

#include "compiler/schedule/realise/fetches.h"

// For people: each group with its stripes and memory, and each part with its layout, block and staging.
const char *plan_text(Arena *arena, const Flow *flow, const Plan *plan, const Tiling *tiling, const Fetches *fetches);

// The largest buffers of the group that needs the most memory.
const char *plan_peak_text(Arena *arena, const Flow *flow, const Plan *plan);
