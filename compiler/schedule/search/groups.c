// Cuts the parts into groups. Under a limit the groups are independent, so the best cut is a shortest path.
#include "compiler/schedule/search/groups.h"

#include "common/base/integers.h"
#include "compiler/schedule/search/candidates.h"
#include "compiler/schedule/search/thresholds.h"

#include <math.h>

#define UNREACHED INT64_MAX

// The last few percent of memory come from reading all the weights again for every row. --optimise Size stops where
// saving one more percent of memory would cost this many percent of cycles, for each effort.
static const double worst_trade[MAX_EFFORT + 1] = {3.5, 10, 30, 1e6};

static int64_t near_limit(int64_t limit) {
    return limit - limit / NEAR_LIMIT_DIVISOR;
}

// A dedicated SRAM is no hard limit for feature maps: those that do not fit go to the arena, there and back again.
static int64_t spill_cycles(const Planner *planner, int index, int64_t excess) {
    const Part *part = &planner->flow->program->parts.items[index];
    const Occupancy *occupancy = &planner->candidates->occupancy;
    int64_t operand = part->on_cpu ? 0
                                   : max64(occupied_bytes(occupancy, part->input.buffer),
                                           occupied_bytes(occupancy, part->output.buffer));
    return fetch_cycles(planner->costs, 2 * max64(excess, operand));
}

typedef struct {
    int64_t limit;
    int64_t map_goal; // see plan_with_headroom()
    bool may_spill;
} MemoryTerms;

// While a group runs, as many bytes of later weights can arrive as it has both time and room for. Maps above
// the goal take that room, and are charged half the time of fetching as much.
static int64_t crowding_cycles(const Planner *planner, const GroupCandidate *candidate, int64_t cycles,
                               int64_t map_goal) {
    return min64(cycles, (int64_t)(planner->costs->cycles_per_byte * (double)max64(candidate->bytes - map_goal, 0))) /
           2;
}

static bool shortest_path(Planner *planner, MemoryTerms terms, Plan *plan) {
    int64_t limit = terms.limit;
    Arena scratch = {0};
    int count = planner->flow->program->parts.count;
    int64_t *remaining = NEW_ARRAY(&scratch, int64_t, count + 1); // cycles from each part to the end
    PlannedGroup *next = NEW_ARRAY(&scratch, PlannedGroup, count);
    for (int p = count - 1; p >= 0; p--) {
        remaining[p] = UNREACHED;
        FOR_EACH (candidate, &planner->candidates->lists[p]) {
            int64_t after = remaining[p + candidate->group.count], excess = candidate->bytes - limit;
            if (after == UNREACHED || (excess > 0 && (candidate->group.stripe || !terms.may_spill)))
                continue;
            // A part that spills is taken to leave half of the fast region to its constants.
            int64_t staging_limit = excess > 0 ? candidate->bytes + limit / 2 : limit;
            PlannedGroup planned;
            int64_t cycles = after + cost_candidate(planner, candidate, staging_limit, &planned);
            cycles += crowding_cycles(planner, candidate, cycles - after, terms.map_goal);
            cycles += excess > 0 ? spill_cycles(planner, p, excess) : 0;
            if (cycles < remaining[p]) {
                remaining[p] = cycles;
                next[p] = planned;
            }
        }
    }
    bool found = remaining[0] != UNREACHED;
    *plan = (Plan){.cycles = remaining[0]};
    for (int p = 0; found && p < count; p += next[p].group.count) {
        PUSH(planner->arena, &plan->groups, next[p]);
        plan->peak = max64(plan->peak, next[p].bytes);
        plan->least_limit = max64(plan->least_limit, next[p].bytes + next[p].constant_bytes);
    }
    arena_free(&scratch);
    return found;
}

// Moves buffers that live at this part to the arena until the rest fit: first those that wait there the longest.
static void spill_at(Planner *planner, int part, int64_t limit) {
    const Flow *flow = planner->flow;
    const Occupancy *occupancy = &planner->candidates->occupancy;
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

static void plan_with_spills(Planner *planner, int64_t limit, Plan *plan) {
    Storage *unspilt = copy_storage(planner, planner->storage);
    for (;;) {
        list_candidates(planner, near_limit(limit));
        shortest_path(planner, (MemoryTerms){limit, INT64_MAX, true}, plan);
        if (plan->peak <= limit)
            break;
        FOR_EACH (planned, &plan->groups)
            if (planned->bytes > limit)
                spill_at(planner, planned->group.first, limit);
        planner->candidates = NULL;
    }
    plan->storage = planner->storage;
    planner->storage = unspilt;
    planner->candidates = NULL;
}

static int64_t unstriped_peak(const Planner *planner) {
    int64_t peak = 0;
    for (int p = 0; p < planner->flow->program->parts.count; p++)
        peak = max64(peak, planner->candidates->lists[p].items[0].bytes);
    return peak;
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
    list_candidates(planner, INT64_MAX);
    int64_t limit = unstriped_peak(planner), floor = least_conceivable(planner);
    list_candidates(planner, max64(floor, limit / (SMALLEST_PEAK_DIVISOR << planner->options->effort)));
    Plan best, plan;
    shortest_path(planner, (MemoryTerms){limit, INT64_MAX, false}, &best);
    for (plan = best;
         tradeoff_cost(planner, floor, plan.cycles) < tradeoff_cost(planner, best.least_limit, best.cycles);) {
        int64_t fine = plan.least_limit - max64(plan.least_limit / FINE_CUT_DIVISOR, 1),
                coarse = plan.least_limit - plan.least_limit / COARSE_CUT_DIVISOR;
        Plan far;
        if (coarse < fine && shortest_path(planner, (MemoryTerms){coarse, INT64_MAX, false}, &far) &&
            tradeoff_cost(planner, fine, plan.cycles) >
                tradeoff_cost(planner, far.least_limit, far.cycles) * CLEAR_GAIN)
            plan = far;
        else if (!shortest_path(planner, (MemoryTerms){fine, INT64_MAX, false}, &plan))
            break;
        if (tradeoff_cost(planner, plan.least_limit, plan.cycles) <
            tradeoff_cost(planner, best.least_limit, best.cycles))
            best = plan;
    }
    best.storage = copy_storage(planner, planner->storage);
    return best;
}

void prepare_for_limits_from(Planner *planner, int64_t lowest) {
    if (!planner->options->target.dedicated_cache) // there, each plan spills other maps and lists its own
        list_candidates(planner, near_limit(lowest));
}

bool plan_within(Planner *planner, int64_t limit, Plan *plan) {
    if (planner->options->target.dedicated_cache) {
        plan_with_spills(planner, limit, plan);
        return true;
    }
    list_candidates(planner, near_limit(limit));
    if (!shortest_path(planner, (MemoryTerms){limit, INT64_MAX, false}, plan))
        return false;
    plan->storage = copy_storage(planner, planner->storage);
    return true;
}

bool plan_with_headroom(Planner *planner, int64_t map_goal, int64_t limit, Plan *plan) {
    list_candidates(planner, map_goal);
    if (!shortest_path(planner, (MemoryTerms){limit, map_goal, false}, plan))
        return false;
    plan->storage = copy_storage(planner, planner->storage);
    return true;
}

bool plans_have_same_groups(const Plan *a, const Plan *b) {
    bool same = a->groups.count == b->groups.count;
    for (int g = 0; same && g < a->groups.count; g++) {
        const Group *x = &a->groups.items[g].group, *y = &b->groups.items[g].group;
        same = x->count == y->count && x->stripe == y->stripe && x->axis == y->axis;
    }
    return same;
}
