#include "compiler/schedule/search/front.h"

#include "common/base/integers.h"
#include "compiler/schedule/search/budget.h"
#include "compiler/schedule/search/groups.h"
#include "compiler/schedule/search/thresholds.h"

// The budgets that are tried lie on a grid that is the same for every limit, so that a larger limit finds again the
// draft that won under a smaller one. The grid has BUDGETS_PER_OCTAVE even steps between two powers of two.
static int64_t next_budget_below(int64_t bytes) {
    if (bytes <= ADDRESS_ALIGNMENT)
        return 0;
    int64_t octave = (int64_t)1 << (63 - __builtin_clzll((uint64_t)bytes - 1));
    int64_t spacing = max64(octave / BUDGETS_PER_OCTAVE, ADDRESS_ALIGNMENT);
    return (bytes - 1) / spacing * spacing;
}

// Keeps the plan if it is the fastest yet. Returns how many in a row have now been far behind.
static int try_plan(Draft *best, const Plan *plan, int64_t limit, int misses) {
    const Draft *other = draft_plan(best->planner, plan, limit);
    if (other->cycles < best->cycles)
        *best = *other;
    return other->cycles - best->cycles > best->cycles / FAR_BEHIND_DIVISOR ? misses + 1 : 0;
}

// The feature maps give up memory, and the staged constants keep the whole limit.
static void shrink_maps(Draft *draft, int64_t lowest) {
    Planner *planner = draft->planner;
    int64_t limit = draft->policy.limit, budget = draft->plan.peak, trials = draft_trials(draft, FRONT_JOBS);
    Plan previous = draft->plan, plan;
    for (int misses = 0; misses < FRONT_MISSES && trials > 0 && (budget = next_budget_below(budget)) > lowest;) {
        planner->staging.reserved_bytes = limit - budget;
        bool placed = place_within(planner, budget, &plan);
        planner->staging.reserved_bytes = 0;
        if (!placed)
            return;
        if (plans_have_same_groups(&plan, &previous))
            continue;
        previous = plan;
        trials--;
        misses = try_plan(draft, &plan, limit, misses);
    }
}

// Both give up memory, as they would under a smaller limit.
static void shrink_all(Draft *draft, int64_t lowest) {
    int64_t budget = min64(draft->policy.limit, draft->bytes), trials = draft_trials(draft, FRONT_JOBS);
    Plan plan;
    for (int misses = 0; misses < FRONT_MISSES && trials > 0 && (budget = next_budget_below(budget)) > lowest;
         trials--) {
        if (!place_within(draft->planner, budget, &plan))
            return;
        misses = try_plan(draft, &plan, budget, misses);
    }
}

void try_smaller_budgets(Draft *draft) {
    if (draft->cycles == INT64_MAX || !draft_trials(draft, FRONT_JOBS) || !draft->planner->costs->can_stage)
        return;
    // Listing the candidate groups is the costly part, so it is done once for both walks.
    int64_t lowest = draft->plan.peak - draft->plan.peak / FRONT_DEPTH_DIVISOR;
    prepare_for_limits_from(draft->planner, lowest);
    shrink_maps(draft, lowest);
    shrink_all(draft, lowest);
}
