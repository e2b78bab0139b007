#include "compiler/schedule/search/replan.h"

#include "common/base/integers.h"
#include "compiler/schedule/search/budget.h"
#include "compiler/schedule/search/front.h"
#include "compiler/schedule/search/groups.h"
#include "compiler/schedule/search/thresholds.h"

// The cycles that would be left if the tiles never waited for a fetch, or the fetches never for room.
static int64_t cycles_with_ample_room(const Draft *draft) {
    int64_t work = 0;
    FOR_EACH (tile, &draft->tiling.tiles)
        work += tile->on_cpu ? 0 : tile->staged.cycles - draft->planner->costs->start_cycles;
    return max64(work, fetch_cycles(draft->planner->costs, draft->tiling.constants.bytes));
}

static bool waits_for_weights(const Draft *draft) {
    return draft->cycles - draft->cycles / STALLED_DIVISOR > cycles_with_ample_room(draft);
}

// Stripes that the budget does not call for can still pay: smaller maps leave headroom for weights to arrive early.
static void try_more_headroom(Draft *draft) {
    Planner *planner = draft->planner;
    int64_t most_gain = fetch_cycles(planner->costs, draft->plan.peak); // if weights had all of the maps' room
    if (!planner->costs->can_stage || most_gain <= draft->cycles / HEADROOM_WORTH_DIVISOR)
        return;
    int64_t map_goal = draft->plan.peak;
    for (int failures = 0; failures < HEADROOM_FAILURES && waits_for_weights(draft);) {
        Plan plan;
        map_goal -= map_goal / MAP_GOAL_CUT_DIVISOR;
        if (!place_with_headroom(planner, map_goal, draft->policy.limit, &plan))
            return;
        Draft *other = draft_plan(planner, &plan, draft->policy.limit);
        if (other->cycles < draft->cycles - draft->cycles / NEGLIGIBLE_GAIN_DIVISOR)
            *draft = *other;
        else
            failures++;
        map_goal = min64(map_goal, plan.peak);
    }
}

static void try_staging_terms(Draft *draft, StagingTerms terms) {
    Planner *planner = draft->planner;
    Plan plan;
    planner->staging = terms;
    bool placed = place_within(planner, draft->policy.limit - terms.reserved_bytes, &plan);
    planner->staging = (StagingTerms){0};
    if (!placed || (!terms.reserved_bytes && plans_have_same_groups(&plan, &draft->plan)))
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

void review_staging(Draft *draft) {
    if (draft_is_long(draft))
        return;
    Arena scratch = {0};
    if (room_kept_by_stripes(&scratch, draft, NULL)) {
        Fetches fetches = draft_fetches(&scratch, draft, draft->policy);
        int64_t unused = round_up(room_kept_by_stripes(&scratch, draft, &fetches), ADDRESS_ALIGNMENT);
        try_staging_terms(draft, (StagingTerms){.saves_nothing = true});
        if (unused && unused < draft->policy.limit)
            try_staging_terms(draft, (StagingTerms){.reserved_bytes = unused});
    }
    arena_free(&scratch);
}

void replan_for_weights(Draft *draft) {
    if (draft->planner->options->optimise == OPTIMISE_SIZE || draft_is_long(draft))
        return;
    try_more_headroom(draft);
    try_smaller_budgets(draft);
}
