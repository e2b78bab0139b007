// Each budget has a plan, and together they are the Pareto front of memory and cycles, as far as the estimates can
// tell. Where those cannot tell two plans apart, the timing engine does.
#pragma once

#include "compiler/schedule/search/draft.h"

// Replaces the draft with that of a smaller budget's plan, if one is faster.
void try_smaller_budgets(Draft *draft, int64_t limit);

// A plan pads bricks only with the memory that it leaves over. Where that forgoes much, it may pay to stripe for them.
void try_padded_bricks(Draft *draft, int64_t limit);
