#include "compiler/schedule/search/front.h"

#include "common/base/integers.h"
#include "compiler/schedule/search/budget.h"
#include "compiler/schedule/search/groups.h"
#include "compiler/schedule/search/thresholds.h"

#include <math.h>
#include <stdlib.h>

// The budgets that are tried lie on a grid that is the same for every limit, so that a larger limit finds again the
// draft that won under a smaller one. The grid has BUDGETS_PER_OCTAVE even steps between two powers of two.
static int64_t next_budget_below(int64_t bytes) {
    if (bytes <= ADDRESS_ALIGNMENT)
        return 0;
    int64_t octave = (int64_t)1 << (63 - __builtin_clzll((uint64_t)bytes - 1));
    int64_t spacing = max64(octave / BUDGETS_PER_OCTAVE, ADDRESS_ALIGNMENT);
    return (bytes - 1) / spacing * spacing;
}

static void try_plan(Draft *draft, const Plan *plan, int64_t limit, DraftList *others) {
    Draft *other = draft_plan(draft->planner, plan, limit);
    bool wins = other->cycles < draft->cycles;
    PUSH(draft->planner->arena, others, wins ? *draft : *other);
    if (wins)
        *draft = *other;
}

static bool was_tried(const Draft *draft, const DraftList *others, const Plan *plan) {
    FOR_EACH (other, others)
        if (plans_have_same_groups(plan, &other->plan) && plan->least_limit == other->plan.least_limit)
            return true;
    return plans_have_same_groups(plan, &draft->plan) && plan->least_limit == draft->plan.least_limit;
}

// Where the budget calls for stripes, plans differ more and estimates are rougher, so the search gets more time.
static int64_t time_factor(const Draft *draft) {
    return fits_whole(draft->planner, draft->policy.limit + draft->policy.limit / NEARLY_FITS_DIVISOR)
               ? 1
               : TIGHT_TIME_FACTOR;
}

// What the draft's plan turns out to cost, on the scale of the estimates. It may fall short of its own ideal for lack
// of holes, or the estimate may have been too hopeful.
static int64_t proven_cycles(const Draft *draft) {
    double shortfall = fmax((double)draft->staging.cycles / (double)(draft->staging.ideal + 1), 1);
    return max64((int64_t)((double)draft->plan.cycles * shortfall), draft->cycles);
}

static int64_t too_slow_to_try(const Draft *draft) {
    return proven_cycles(draft) + proven_cycles(draft) / FRONT_REACH_DIVISOR;
}

bool falls_short(const Draft *draft, const Plan *plan) {
    return draft->cycles < INT64_MAX && proven_cycles(draft) - plan->cycles > plan->cycles / SHORTFALL_DIVISOR;
}

// The feature maps give up memory, and with `all_shrink` so does the room that the plan counts on for constants. The
// staging always has the whole limit.
static void walk_down(Draft *draft, int64_t limit, bool all_shrink, int64_t time, DraftList *others) {
    Planner *planner = draft->planner;
    int64_t budget = all_shrink ? draft->plan.least_limit : draft->plan.peak;
    int64_t trials = min64(draft_trials(draft, time * FRONT_JOBS), MOST_FRONT_PLANS << planner->options->effort);
    Plan plan;
    for (int tried = 0; tried < trials && (budget = next_budget_below(budget)) > 0; tried++) {
        if (!place_within(planner, all_shrink ? budget : limit, budget, &plan) || plan.cycles > too_slow_to_try(draft))
            return;
        if (tried >= time * FRONT_PLANS << planner->options->effort && !falls_short(draft, &plan))
            return;
        budget = min64(budget, all_shrink ? plan.least_limit : plan.peak);
        if (!was_tried(draft, others, &plan))
            try_plan(draft, &plan, limit, others);
    }
}

DraftList try_smaller_budgets(Draft *draft, int64_t limit, bool in_earnest) {
    DraftList others = {0};
    if (draft->cycles == INT64_MAX || !draft->planner->costs->can_stage)
        return others;
    int64_t time = in_earnest ? time_factor(draft) : 1;
    walk_down(draft, limit, false, time, &others);
    walk_down(draft, limit, true, time, &others);
    return others;
}

static int by_cycles(const void *a, const void *b) {
    const Draft *x = a, *y = b;
    if (x->cycles != y->cycles)
        return x->cycles < y->cycles ? -1 : 1;
    return (x->plan.least_limit > y->plan.least_limit) - (x->plan.least_limit < y->plan.least_limit);
}

void keep_finalists(const Draft *draft, DraftList *others) {
    if (!others->count)
        return;
    qsort(others->items, others->count, sizeof *others->items, by_cycles);
    int64_t factor = time_factor(draft);
    int64_t most = min64(draft_trials(draft, factor * factor * FINALIST_JOBS), MOST_FINALISTS);
    int kept = 0;
    while (kept < min64(others->count, most) &&
           others->items[kept].cycles - draft->cycles < draft->cycles / FRONT_REACH_DIVISOR)
        kept++;
    others->count = kept;
}

void try_padded_bricks(Draft *draft, int64_t limit) {
    Planner *padded = planner_with_padding(draft->planner, &draft->plan, draft->plan.cycles / NEGLIGIBLE_GAIN_DIVISOR);
    Plan plan;
    if (!padded || draft->cycles == INT64_MAX || draft_is_long(draft) || !place_within(padded, limit, limit, &plan) ||
        plan.cycles > too_slow_to_try(draft))
        return;
    const Draft *other = draft_plan(padded, &plan, limit);
    if (other->cycles < draft->cycles)
        *draft = *other;
}
