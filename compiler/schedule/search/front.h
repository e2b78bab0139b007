// The estimates that choose a plan are rough, so the plan for a smaller budget is now and then the faster one. The
// search therefore drafts the plans further down the Pareto front of memory and cycles too.
#pragma once

#include "compiler/schedule/search/draft.h"

// Replaces the draft with that of a smaller budget, if one is faster.
void try_smaller_budgets(Draft *draft);
