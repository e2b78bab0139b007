#include "compiler/schedule/search/budget.h"

#include "common/base/integers.h"
#include "compiler/schedule/search/groups.h"
#include "compiler/schedule/search/thresholds.h"

static int64_t fast_bytes(const Planner *planner, const Plan *plan) {
    return plan->region_bytes[planner->costs->fast_region];
}

static Plan copy_plan(const Planner *planner, const Plan *plan) {
    Plan copy = *plan;
    copy.storage = copy_storage(planner, plan->storage);
    copy.groups.items = arena_copy(planner->arena, plan->groups.items, plan->groups.count * sizeof(PlannedGroup));
    return copy;
}

// Gives the buffers their addresses, with padded bricks where the groups have room for them. Packing may need more than
// the groups do, and if it overruns the limit the plan is also tried without those bricks.
static bool place_under(const Planner *planner, Plan *plan, int64_t limit) {
    Plan padded = copy_plan(planner, plan);
    pad_bricks(planner, &padded, limit);
    bool has_padding = padded.cycles != plan->cycles;
    place_plan(planner, &padded, limit);
    bool keeps_padding = true;
    if (has_padding && fast_bytes(planner, &padded) > limit) {
        place_plan(planner, plan, limit);
        keeps_padding = fast_bytes(planner, &padded) <= fast_bytes(planner, plan);
    }
    if (keeps_padding)
        *plan = padded;
    return fast_bytes(planner, plan) <= limit;
}

// A plan that cannot be packed into its own peak may take more than one a little further up the front.
Plan place_smallest(Planner *planner) {
    Plan best = plan_smallest(planner), plan;
    int64_t aim = best.least_limit;
    place_under(planner, &best, aim);
    for (int left = PLACEMENT_ATTEMPTS; left > 0 && fast_bytes(planner, &best) - aim > aim / FIRST_BACKOFF_DIVISOR;
         left--) {
        aim += (fast_bytes(planner, &best) - aim) / (left + 1);
        if (!plan_tightly_within(planner, aim, &plan))
            continue;
        place_under(planner, &plan, plan.least_limit);
        if (max64(plan.least_limit, fast_bytes(planner, &plan)) < fast_bytes(planner, &best))
            best = plan;
    }
    best.least_limit = max64(best.least_limit, fast_bytes(planner, &best));
    return best;
}

// The next aim lies below the failed plan's peak, so that another plan is found. It lies lower by what packing overran,
// or by a fraction that grows with each attempt, so that a run of near misses soon ends.
static int64_t lower_aim(int64_t aim, int64_t peak, int64_t overrun, int attempt) {
    int64_t divisor = FIRST_BACKOFF_DIVISOR;
    for (int i = 0; i < attempt && divisor > 2; i++)
        divisor /= 2;
    return max64(min64(aim, peak) - max64(overrun, aim / divisor), 0);
}

bool place_within(Planner *planner, int64_t limit, int64_t map_limit, Plan *plan) {
    // With a dedicated SRAM some aim succeeds, if only by spilling every map.
    bool must_succeed = planner->options->target.dedicated_cache;
    int64_t aim = map_limit;
    for (int attempt = 0; attempt < PLACEMENT_ATTEMPTS || must_succeed; attempt++) {
        if (!plan_within(planner, aim + limit - map_limit, aim, plan))
            return false;
        if (place_under(planner, plan, limit))
            return true;
        aim = lower_aim(aim, plan->peak, fast_bytes(planner, plan) - limit, attempt);
    }
    return false;
}
