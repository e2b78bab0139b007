#include "compiler/schedule/schedule.h"

#include "common/base/integers.h"
#include "compiler/schedule/realise/plan_text.h"
#include "compiler/schedule/search/budget.h"
#include "compiler/schedule/search/refine.h"

Draft *schedule_draft(Arena *arena, const Program *program, const CompileOptions *options) {
    Flow *flow = NEW(arena, Flow);
    CostModel *costs = NEW(arena, CostModel);
    Planner *planner = NEW(arena, Planner);
    *flow = flow_analyse(arena, program);
    *costs = cost_model(arena, options);
    *planner = planner_create(arena, options, flow, costs);
    int64_t limit = options->target.arena_cache_size;
    Plan plan;
    if (options->optimise == OPTIMISE_SIZE) {
        plan = place_smallest(planner);
        if (plan.least_limit <= limit || !options->target.dedicated_cache)
            return draft_plan(planner, &plan, plan.least_limit);
    }
    return place_within(planner, limit, &plan) ? draft_plan(planner, &plan, limit) : NULL;
}

DraftFigures draft_figures(const Draft *draft) {
    return (DraftFigures){draft->cycles, draft->bytes, draft->plan.region_bytes[draft->planner->costs->fast_region],
                          draft->expected_cycles};
}

const char *draft_peak_text(const Draft *draft) {
    return plan_peak_text(draft->planner->arena, draft->planner->flow, &draft->plan);
}

static void count_weights(const Constants *constants, Schedule *schedule) {
    FOR_EACH (chunk, &constants->chunks) {
        if (chunk->filter)
            schedule->raw_weight_bytes +=
                (int64_t)chunk->channels * chunk->filter->height * chunk->filter->width * chunk->filter->inputs;
        for (int core = 0; core < MAX_CORES; core++)
            schedule->encoded_weight_bytes += (int64_t)chunk->weight_streams[core].size;
    }
}

static const int64_t *buffer_offsets(Arena *arena, const Plan *plan, int count) {
    int64_t *offsets = NEW_ARRAY(arena, int64_t, count);
    for (int b = 0; b < count; b++)
        offsets[b] = plan->storage[b].offset;
    return offsets;
}

// Leaner plans are tried if filling the feature maps' room with weights would take a twentieth of the time, and while
// a fiftieth of it is lost to waiting. Each gives the maps a third less, until two in all have not helped.
enum { ROOM_MATTERS = 20, WAITING_MATTERS = 50, SHARE_GIVEN_UP = 3, MOST_MISSES = 2 };

// The cycles that would be left if the tiles never waited for a fetch, or the fetches never for room.
static int64_t cycles_with_ample_room(const Draft *draft) {
    int64_t work = 0;
    FOR_EACH (tile, &draft->tiling.tiles)
        work += tile->on_cpu ? 0 : tile->staged.cycles - draft->planner->costs->start_cycles;
    return max64(work, fetch_cycles(draft->planner->costs, draft->tiling.constants.bytes));
}

// Stripes that the budget does not call for can still pay, by leaving more of it for weights to arrive early.
static void try_leaner_plans(Draft *draft) {
    Planner *planner = draft->planner;
    bool room_matters = fetch_cycles(planner->costs, draft->plan.peak) > draft->cycles / ROOM_MATTERS;
    if (!planner->costs->can_stage || planner->options->optimise == OPTIMISE_SIZE || !room_matters)
        return;
    for (int64_t map_goal = draft->plan.peak, misses = 0;
         misses < MOST_MISSES && draft->cycles - draft->cycles / WAITING_MATTERS > cycles_with_ample_room(draft);) {
        Plan plan;
        map_goal -= map_goal / SHARE_GIVEN_UP;
        if (!place_with_headroom(planner, map_goal, draft->policy.limit, &plan))
            return;
        Draft *leaner = draft_plan(planner, &plan, draft->policy.limit);
        if (leaner->cycles < draft->cycles - draft->cycles / NEGLIGIBLE)
            *draft = *leaner;
        else
            misses++;
        map_goal = min64(map_goal, plan.peak);
    }
}

static bool has_same_groups(const Plan *a, const Plan *b) {
    bool same = a->groups.count == b->groups.count;
    for (int g = 0; same && g < a->groups.count; g++) {
        const Group *x = &a->groups.items[g].group, *y = &b->groups.items[g].group;
        same = x->count == y->count && x->stripe == y->stripe && x->axis == y->axis;
    }
    return same;
}

static void try_staging_terms(Draft *draft, StagingTerms terms) {
    Planner *planner = draft->planner;
    Plan plan;
    planner->staging = terms;
    bool placed = place_within(planner, draft->policy.limit - terms.reserved_bytes, &plan);
    planner->staging = (StagingTerms){0};
    if (!placed || (!terms.reserved_bytes && has_same_groups(&plan, &draft->plan)))
        return;
    Draft *other = draft_plan(planner, &plan, draft->policy.limit);
    if (other->cycles < draft->cycles)
        *draft = *other;
}

// The most room that a striped group keeps for constants. With `fetches`, only groups count that leave some unstaged.
static int64_t room_kept_by_stripes(Arena *arena, const Draft *draft, const Fetches *fetches) {
    const int *group_of = groups_of_parts(arena, &draft->plan, draft->planner->flow->program->parts.count);
    int64_t bytes = 0;
    for (int t = 0; t < draft->tiling.tiles.count; t++) {
        int part = draft->tiling.tiles.items[t].part;
        const PlannedGroup *planned = &draft->plan.groups.items[group_of[part]];
        bool promised = planned->group.stripe && planned->staged >> (part - planned->group.first) & 1;
        if (promised && (!fetches || fetches->addresses[t] == NOT_STAGED))
            bytes = max64(bytes, planned->constant_bytes);
    }
    return bytes;
}

// A plan may take thin stripes to keep room for weights, which then find no hole that is large enough, or no time. So
// it is weighed against one that counts on no staging, and one whose feature maps all stay clear of that room.
static void review_staging(Draft *draft) {
    Arena scratch = {0};
    if (draft->planner->options->optimise == OPTIMISE_PERFORMANCE && room_kept_by_stripes(&scratch, draft, NULL)) {
        Fetches fetches = draft_fetches(&scratch, draft, draft->policy);
        int64_t unused = round_up(room_kept_by_stripes(&scratch, draft, &fetches), ADDRESS_ALIGNMENT);
        try_staging_terms(draft, (StagingTerms){.saves_nothing = true});
        if (unused && unused < draft->policy.limit)
            try_staging_terms(draft, (StagingTerms){.reserved_bytes = unused});
    }
    arena_free(&scratch);
}

bool schedule_finish(Draft *draft, int64_t budget, Schedule *schedule, Error *error) {
    const Planner *planner = draft->planner;
    Arena *arena = planner->arena;
    draft->policy.limit = min64(draft->policy.limit, budget);
    review_staging(draft);
    try_leaner_plans(draft);
    if (planner->costs->simulates) {
        Fetches fetches = draft_fetches(arena, draft, draft->policy);
        refine_blocks(planner, &draft->tiling, &fetches);
    }
    Constants *constants = &draft->tiling.constants;
    if (!constants_encode(constants, planner->options->threads, error))
        return false;
    draft_tune_prefetching(draft);
    if (!draft_realise(arena, draft, draft->policy, schedule, error))
        return false;
    schedule->offsets = buffer_offsets(arena, &draft->plan, planner->flow->program->buffers.count);
    schedule->constants = constants_image(arena, constants);
    count_weights(constants, schedule);
    return true;
}
