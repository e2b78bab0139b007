// Each budget has a plan, and together they are the Pareto front of memory and cycles, as far as the estimates can
// tell. Where those cannot tell two plans apart, the timing engine does.
#pragma once

#include "compiler/schedule/search/draft.h"

typedef LIST(Draft) DraftList;

// Whether the draft is clearly slower than the plan is expected to be.
bool falls_short(const Draft *draft, const Plan *plan);

// Replaces the draft with that of a smaller budget's plan, if one is faster. Returns the others. The search goes
// further `in_earnest`, when the variant is chosen.
DraftList try_smaller_budgets(Draft *draft, int64_t limit, bool in_earnest);

// Keeps those of the others that might yet win once they are finished, as many as there is time for.
void keep_finalists(const Draft *draft, DraftList *others);

// A plan pads bricks only with the memory that it leaves over. Where that forgoes much, it may pay to stripe for them.
void try_padded_bricks(Draft *draft, int64_t limit);
