// A plan only estimates how its weights will be staged. Once a draft shows how they fare, other plans may do better.
#pragma once

#include "compiler/schedule/search/draft.h"

// Replaces the draft with any that simulates faster under the same limit.
void replan_for_weights(Draft *draft);

// A plan may take thin stripes to keep room for weights, which then find no hole that is large enough, or no time. So
// it is weighed against one that counts on no staging, and one whose feature maps all stay clear of that room.
void review_staging(Draft *draft);
