#pragma once

#include "compiler/schedule/loads.h"

// For people: each group with its stripes and memory, and each part with its layout, block and staging.
const char *plan_text(Arena *arena, const Flow *flow, const Plan *plan, const Steps *steps, const Loads *loads);
