#include "compiler/schedule/search/groups.h"

#include "compiler/schedule/search/candidates.h"
#include "compiler/schedule/search/shortest_path.h"
#include "compiler/schedule/search/thresholds.h"

#include <math.h>

// The last few percent of memory come from reading all the weights again for every row. --optimise Size stops where
// saving one more percent of memory would cost this many percent of cycles, for each effort.
static const double worst_trade[MAX_EFFORT + 1] = {3.5, 10, 30, 1e6};

static Candidates *candidates_of(Planner *planner) {
    return planner->candidates ? planner->candidates : (planner->candidates = candidates_create(planner));
}

// Moves buffers that live at this part to the arena until the rest fit: first those that wait there the longest.
static void spill_at(Planner *planner, int part, int64_t limit) {
    const Flow *flow = planner->flow;
    const Occupancy *occupancy = &(Occupancy){flow, planner->storage, .region = planner->costs->fast_region};
    for (;;) {
        int64_t live = 0, most = 0;
        int chosen = NO_BUFFER;
        for (int b = 0; b < flow->program->buffers.count; b++) {
            const BufferFlow *use = &flow->buffers[b];
            int64_t bytes = use->first <= part && part <= use->last ? occupied_bytes(occupancy, b) : 0;
            int64_t relief = bytes ? bytes * (use->last - use->first + 1) / (use->readers.count + 1) : 0;
            live += bytes;
            if (relief > most) {
                most = relief;
                chosen = b;
            }
        }
        if (live <= limit || chosen == NO_BUFFER)
            return;
        planner->storage[chosen].region = REGION_ARENA;
    }
}

// Candidates hold for one choice of regions, so each round of spills has its own.
static void plan_with_spills(const Planner *unspilt, int64_t whole_limit, int64_t limit, Plan *plan) {
    Planner *planner = arena_copy(unspilt->arena, unspilt, sizeof *unspilt);
    planner->storage = copy_storage(planner, planner->storage);
    for (;;) {
        candidates_of(planner);
        shortest_path(planner,
                      (MemoryTerms){whole_limit, whole_limit - limit, .makes_headroom = true, .may_spill = true}, plan);
        if (plan->peak <= limit)
            break;
        FOR_EACH (planned, &plan->groups)
            if (planned->bytes > limit)
                spill_at(planner, planned->group.first, limit);
        planner->candidates = NULL;
    }
    plan->storage = planner->storage;
}

static int64_t unstriped_peak(const Planner *planner) {
    int64_t peak = 0;
    for (int p = 0; p < planner->flow->program->parts.count; p++)
        peak = max64(peak, planner->candidates->whole_bytes[p]);
    return peak;
}

bool fits_whole(Planner *planner, int64_t limit) {
    candidates_of(planner);
    return unstriped_peak(planner) <= limit;
}

// The caller's tensors are kept whole, so no plan needs less than they do.
static int64_t least_conceivable(const Planner *planner) {
    const Occupancy *occupancy = &planner->candidates->occupancy;
    int parts = planner->flow->program->parts.count;
    return max64(occupancy->born[0], occupancy->born[parts] - occupancy->dead[parts]);
}

// Equal for two plans where the smaller one pays exactly the worst trade for its memory.
static double tradeoff_cost(const Planner *planner, int64_t bytes, int64_t cycles) {
    return (double)bytes * pow((double)cycles + 1, 1 / worst_trade[clamp64(planner->options->effort, 0, MAX_EFFORT)]);
}

// Follows the Pareto front of cycles and memory down from the plan that needs no stripes.
Plan plan_smallest(Planner *planner) {
    candidates_of(planner);
    int64_t limit = unstriped_peak(planner), floor = least_conceivable(planner);
    Plan best, plan;
    shortest_path(planner, (MemoryTerms){.limit = limit}, &best);
    for (plan = best;
         tradeoff_cost(planner, floor, plan.cycles) < tradeoff_cost(planner, best.least_limit, best.cycles);) {
        int64_t fine = plan.least_limit - max64(plan.least_limit / FINE_CUT_DIVISOR, 1),
                coarse = plan.least_limit - plan.least_limit / COARSE_CUT_DIVISOR;
        Plan far;
        if (coarse < fine && shortest_path(planner, (MemoryTerms){.limit = coarse}, &far) &&
            tradeoff_cost(planner, fine, plan.cycles) >
                tradeoff_cost(planner, far.least_limit, far.cycles) * CLEAR_GAIN)
            plan = far;
        else if (!shortest_path(planner, (MemoryTerms){.limit = fine}, &plan))
            break;
        if (tradeoff_cost(planner, plan.least_limit, plan.cycles) <
            tradeoff_cost(planner, best.least_limit, best.cycles))
            best = plan;
    }
    best.storage = copy_storage(planner, planner->storage);
    return best;
}

bool plan_within(Planner *planner, int64_t limit, int64_t map_limit, Plan *plan) {
    candidates_of(planner);
    if (planner->options->target.dedicated_cache) {
        plan_with_spills(planner, limit, map_limit, plan);
        return true;
    }
    if (!shortest_path(planner, (MemoryTerms){limit, limit - map_limit, .makes_headroom = true}, plan))
        return false;
    plan->storage = copy_storage(planner, planner->storage);
    return true;
}

bool plan_tightly_within(Planner *planner, int64_t limit, Plan *plan) {
    candidates_of(planner);
    if (!shortest_path(planner, (MemoryTerms){.limit = limit}, plan))
        return false;
    plan->storage = copy_storage(planner, planner->storage);
    return true;
}

bool plans_have_same_groups(const Plan *a, const Plan *b) {
    bool same = a->groups.count == b->groups.count;
    for (int g = 0; same && g < a->groups.count; g++) {
        const Group *x = &a->groups.items[g].group, *y = &b->groups.items[g].group;
        same = x->count == y->count && x->stripe == y->stripe && x->axis == y->axis && x->caps_all == y->caps_all;
    }
    return same;
}
