#include "compiler/schedule/budget.h"

#include "common/base/integers.h"

#include <inttypes.h>

enum { RETRIES = 4, NAMED_BUFFERS = 4 };

static int64_t fast_bytes(const Planner *planner, const Plan *plan) {
    return plan->region_bytes[planner->costs->fast_region];
}

// The groups' own needs are a lower bound that packing may miss, and then the plan is tried without padded bricks.
static bool place_under(const Planner *planner, Plan *plan, int64_t limit) {
    Plan padded = *plan;
    padded.storage = arena_copy(planner->arena, plan->storage, planner->flow->program->buffers.count * sizeof(Storage));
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
    int64_t needed = plan.peak;
    FOR_EACH (planned, &plan.groups)
        needed = max64(needed, planned->bytes + planned->constant_bytes);
    place_under(planner, &plan, needed);
    plan.least_limit = max64(needed, fast_bytes(planner, &plan));
    return plan;
}

static const char *peak_buffers(const Planner *planner, const Plan *plan) {
    const Flow *flow = planner->flow;
    const PlannedGroup *peak = plan->groups.items;
    FOR_EACH (planned, &plan->groups)
        peak = planned->bytes > peak->bytes ? planned : peak;
    int first = peak ? peak->group.first : -1, end = peak ? first + peak->group.count : 1;
    bool *named = NEW_ARRAY(planner->arena, bool, flow->program->buffers.count);
    const char *text = "";
    for (int n = 0; n <= NAMED_BUFFERS; n++) {
        int largest = NO_BUFFER;
        int64_t most = 0;
        for (int b = 0; b < flow->program->buffers.count; b++) {
            bool lives = is_computed(flow, b) && flow->uses[b].first < end && flow->uses[b].last >= first;
            if (lives && !named[b] && storage_bytes(flow, b, &plan->storage[b]) > most)
                most = storage_bytes(flow, largest = b, &plan->storage[b]);
        }
        if (largest == NO_BUFFER)
            break;
        if (n == NAMED_BUFFERS)
            return arena_printf(planner->arena, "%s and smaller ones", text);
        named[largest] = true;
        text = arena_printf(planner->arena, "%s%s'%.100s' (%" PRId64 " bytes%s)", text, n ? ", " : "",
                            flow->program->buffers.items[largest].name, most,
                            plan->storage[largest].ring_lines ? ", rolling" : "");
    }
    return text;
}

bool place_within(Planner *planner, int64_t limit, Plan *plan, Error *error) {
    bool spills = planner->options->target.dedicated_cache;
    int64_t aim = limit;
    for (int attempt = 0; (attempt < RETRIES || spills) && plan_within(planner, aim, plan); attempt++) {
        if (place_under(planner, plan, limit))
            return true;
        aim = max64(min64(aim, plan->peak) - max64(fast_bytes(planner, plan) - limit, aim >> max64(6 - attempt, 1)), 0);
    }
    *plan = place_smallest(planner);
    if (fast_bytes(planner, plan) <= limit)
        return true;
    return FAIL_CHECK(error,
                      "the arena cannot be kept within %" PRId64 " bytes; the least that fits is %" PRId64
                      ", which is %" PRId64
                      " more. The peak holds %s. Raise --arena-cache-size or shrink those tensors",
                      limit, fast_bytes(planner, plan), fast_bytes(planner, plan) - limit, peak_buffers(planner, plan));
}
