#include "compiler/schedule/search/budget.h"

#include "common/base/integers.h"
#include "compiler/schedule/search/groups.h"

enum { RETRIES = 4 };

static int64_t fast_bytes(const Planner *planner, const Plan *plan) {
    return plan->region_bytes[planner->costs->fast_region];
}

// The groups' own needs are a lower bound that packing may miss, and then the plan is tried without padded bricks.
static bool place_under(const Planner *planner, Plan *plan, int64_t limit) {
    Plan padded = *plan;
    padded.storage = copy_storage(planner, plan->storage);
    padded.groups.items = arena_copy(planner->arena, plan->groups.items, plan->groups.count * sizeof(PlannedGroup));
    pad_bricks(planner, &padded, limit);
    bool differs = padded.cycles != plan->cycles;
    place_plan(planner, &padded, padded.peak);
    if (fast_bytes(planner, &padded) > limit && differs) {
        place_plan(planner, plan, plan->peak);
        if (fast_bytes(planner, plan) < fast_bytes(planner, &padded))
            return fast_bytes(planner, plan) <= limit;
    }
    *plan = padded;
    return fast_bytes(planner, plan) <= limit;
}

Plan place_smallest(Planner *planner) {
    Plan plan = plan_smallest(planner);
    place_under(planner, &plan, plan.least_limit);
    plan.least_limit = max64(plan.least_limit, fast_bytes(planner, &plan));
    return plan;
}

bool place_within(Planner *planner, int64_t limit, Plan *plan) {
    bool spills = planner->options->target.dedicated_cache;
    int64_t aim = limit;
    for (int attempt = 0; (attempt < RETRIES || spills) && plan_within(planner, aim, plan); attempt++) {
        if (place_under(planner, plan, limit))
            return true;
        aim = max64(min64(aim, plan->peak) - max64(fast_bytes(planner, plan) - limit, aim >> max64(6 - attempt, 1)), 0);
    }
    return false;
}

bool place_with_headroom(Planner *planner, int64_t map_goal, int64_t limit, Plan *plan) {
    if (!plan_with_headroom(planner, map_goal, limit, plan))
        return false;
    place_under(planner, plan, map_goal);
    return fast_bytes(planner, plan) <= limit;
}
