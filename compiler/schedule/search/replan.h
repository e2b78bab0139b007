// A plan only estimates how its weights will be staged. Once a draft shows how they fare, other plans may do better.
#pragma once

#include "compiler/schedule/search/draft.h"

// Replaces the draft with any that simulates faster under the same limit.
void replan_for_weights(Draft *draft);
