#include "compiler/schedule/search/front.h"

#include "common/base/integers.h"
#include "compiler/schedule/search/budget.h"
#include "compiler/schedule/search/groups.h"
#include "compiler/schedule/search/thresholds.h"

#include <math.h>

// The budgets that are tried lie on a grid that is the same for every limit, so that a larger limit finds again the
// draft that won under a smaller one. The grid has BUDGETS_PER_OCTAVE even steps between two powers of two.
static int64_t next_budget_below(int64_t bytes) {
    if (bytes <= ADDRESS_ALIGNMENT)
        return 0;
    int64_t octave = (int64_t)1 << (63 - __builtin_clzll((uint64_t)bytes - 1));
    int64_t spacing = max64(octave / BUDGETS_PER_OCTAVE, ADDRESS_ALIGNMENT);
    return (bytes - 1) / spacing * spacing;
}

static void try_plan(Draft *draft, const Plan *plan, int64_t limit) {
    const Draft *other = draft_plan(draft->planner, plan, limit);
    if (other->cycles < draft->cycles)
        *draft = *other;
}

// A draft that falls short of its own ideal, for lack of holes, may lose to plans that are expected to be slower.
static int64_t too_slow_to_try(const Draft *draft) {
    double shortfall = fmax((double)draft->staging.cycles / (double)(draft->staging.ideal + 1), 1);
    int64_t expected = (int64_t)((double)draft->plan.cycles * shortfall);
    return expected + expected / FRONT_REACH_DIVISOR;
}

// The feature maps give up memory, and with `all_shrink` so does the room that the plan counts on for constants. The
// staging always has the whole limit.
static void walk_down(Draft *draft, int64_t limit, bool all_shrink) {
    Planner *planner = draft->planner;
    int64_t budget = all_shrink ? draft->plan.least_limit : draft->plan.peak;
    int64_t trials = min64(draft_trials(draft, FRONT_JOBS), FRONT_PLANS << planner->options->effort);
    Plan previous = draft->plan, plan;
    for (; trials > 0 && (budget = next_budget_below(budget)) > 0; trials--) {
        if (!place_within(planner, all_shrink ? budget : limit, budget, &plan) || plan.cycles > too_slow_to_try(draft))
            return;
        budget = min64(budget, all_shrink ? plan.least_limit : plan.peak);
        if (plans_have_same_groups(&plan, &previous) && plan.least_limit == previous.least_limit)
            continue;
        previous = plan;
        try_plan(draft, &plan, limit);
    }
}

void try_smaller_budgets(Draft *draft, int64_t limit) {
    if (draft->cycles == INT64_MAX || !draft->planner->costs->can_stage)
        return;
    walk_down(draft, limit, false);
    walk_down(draft, limit, true);
}

void try_padded_bricks(Draft *draft, int64_t limit) {
    Planner *padded = planner_with_padding(draft->planner, &draft->plan, draft->plan.cycles / NEGLIGIBLE_GAIN_DIVISOR);
    Plan plan;
    if (!padded || draft_is_long(draft) || !place_within(padded, limit, limit, &plan) ||
        plan.cycles > too_slow_to_try(draft))
        return;
    const Draft *other = draft_plan(padded, &plan, limit);
    if (other->cycles < draft->cycles)
        *draft = *other;
}
