// The scheduler's stages, in order. search/ chooses a plan, plan/ gives its buffers layouts and addresses, and realise/
// cuts it into tiles, prefetches their constants and emits the streams. The search judges by simulating those.
#include "compiler/schedule/schedule.h"

#include "common/base/integers.h"
#include "compiler/schedule/realise/plan_text.h"
#include "compiler/schedule/search/budget.h"
#include "compiler/schedule/search/refine.h"
#include "compiler/schedule/search/replan.h"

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
    if (!place_within(planner, limit, &plan))
        return NULL;
    Draft *draft = draft_plan(planner, &plan, limit);
    review_staging(draft); // now, or a broken promise could decide between variants
    return draft;
}

DraftFigures draft_figures(const Draft *draft) {
    const int64_t *region_bytes = draft->plan.region_bytes;
    return (DraftFigures){draft->cycles, draft->bytes, region_bytes[draft->planner->costs->fast_region],
                          max64(region_bytes[REGION_ARENA], region_bytes[REGION_CACHE]), draft->expected_cycles};
}

const char *draft_peak_text(const Draft *draft) {
    return plan_peak_text(draft->planner->arena, draft->planner->flow, &draft->plan);
}

static void count_weights(const Constants *constants, Schedule *schedule) {
    FOR_EACH (chunk, &constants->chunks) {
        if (chunk->filter)
            schedule->raw_weight_bytes +=
                (int64_t)chunk->order.outputs * chunk->filter->height * chunk->filter->width * chunk->filter->inputs;
        for (int core = 0; core < MAX_STREAMS; core++)
            schedule->encoded_weight_bytes += (int64_t)chunk->weight_streams[core].size;
    }
}

static const int64_t *buffer_offsets(Arena *arena, const Plan *plan, int count) {
    int64_t *offsets = NEW_ARRAY(arena, int64_t, count);
    for (int b = 0; b < count; b++)
        offsets[b] = plan->storage[b].offset;
    return offsets;
}

bool schedule_finish(Draft *draft, int64_t budget, Schedule *schedule, Error *error) {
    const Planner *planner = draft->planner;
    Arena *arena = planner->arena;
    draft->policy.limit = min64(draft->policy.limit, budget);
    replan_for_weights(draft);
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
