// The scheduler's stages, in order. search/ makes the decisions, with plan/ to size groups and place buffers. They are
// a plain value (decisions/), which realise/ validates, turns into streams and has timed.
#include "compiler/schedule/schedule.h"

#include "common/base/integers.h"
#include "compiler/schedule/decisions/schedule_file.h"
#include "compiler/schedule/realise/summary_text.h"
#include "compiler/schedule/realise/validate.h"
#include "compiler/schedule/search/budget.h"
#include "compiler/schedule/search/front.h"
#include "compiler/schedule/search/refine.h"
#include "compiler/schedule/search/thresholds.h"
#include "compiler/schedule/search/tune.h"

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
    if (!place_within(planner, limit, limit, &plan))
        return NULL;
    Draft *draft = draft_plan(planner, &plan, limit);
    try_padded_bricks(draft, limit);
    if (falls_short(draft, &draft->plan))
        try_smaller_budgets(draft, limit, false); // now, or a broken promise could decide between variants
    return draft;
}

void draft_keep_most_of_gain(Draft *draft, int64_t slower_cycles) {
    give_up_memory(draft, (slower_cycles - draft->cycles) / FORGONE_GAIN_DIVISOR);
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

static void note_places(Arena *arena, const Decisions *decisions, int count, Schedule *schedule) {
    int64_t *offsets = NEW_ARRAY(arena, int64_t, count);
    uint8_t *regions = NEW_ARRAY(arena, uint8_t, count);
    for (int b = 0; b < count; b++) {
        offsets[b] = decisions->storage[b].offset;
        regions[b] = decisions->storage[b].region;
    }
    schedule->offsets = offsets;
    schedule->regions = regions;
}

bool schedule_realise(Arena *arena, const ScheduleSetting *setting, const Decisions *decisions,
                      const Constants *encoded, Schedule *schedule, Error *error) {
    if (!validate_maps(setting, decisions, error))
        return false;
    Arena scratch = {0};
    Tiling tiling = bind_tiles(&scratch, setting, decisions);
    Realisation realisation;
    bool realised = constants_encode(&tiling.constants, encoded, setting->options->threads, error) &&
                    validate_staging(setting, decisions, &tiling, error) &&
                    realise(arena, setting, decisions, &tiling, &realisation, error);
    if (realised) {
        *schedule = realisation.schedule;
        note_places(arena, decisions, setting->flow->program->buffers.count, schedule);
        schedule->constants = constants_image(arena, &tiling.constants);
        count_weights(&tiling.constants, schedule);
    }
    if (realised && setting->options->saves_schedule)
        schedule->section = schedule_section_text(arena, setting, decisions);
    if (realised && setting->options->describe_schedule) {
        TileTiming *timings = NEW_ARRAY(&scratch, TileTiming, tiling.count);
        evaluate(setting->costs->npu, setting->costs->platform, &tiling, &realisation, timings);
        schedule->text = summary_text(arena, setting->flow, decisions, timings);
    }
    arena_free(&scratch);
    return realised;
}

// All that may change how drafts compare.
static bool finish_draft(Draft *draft, const Constants *encoded, Error *error) {
    draft_restage(draft);
    look_ahead(draft, LOOK_AHEAD_TILES);
    give_up_memory(draft, draft->cycles / NEGLIGIBLE_GAIN_DIVISOR);
    refine_blocks(draft);
    if (!draft_encode(draft, encoded, error))
        return false;
    draft_restage(draft);
    look_ahead(draft, LOOK_AHEAD_TILES);
    return true;
}

bool schedule_finish(Draft *draft, int64_t budget, Schedule *schedule, Error *error) {
    const CompileOptions *options = draft->planner->options;
    if (budget < draft->policy.limit)
        *draft = *draft_plan(draft->planner, &draft->plan, budget);
    DraftList finalists = {0};
    if (options->optimise != OPTIMISE_SIZE)
        finalists = try_smaller_budgets(draft, min64(budget, options->target.arena_cache_size), true);
    keep_finalists(draft, &finalists);
    if (!finish_draft(draft, NULL, error))
        return false;
    FOR_EACH (finalist, &finalists) {
        if (!finish_draft(finalist, draft->encoded, error))
            return false;
        if (finalist->cycles < draft->cycles)
            *draft = *finalist;
    }
    try_overrides(draft);
    try_wider_blocks(draft);
    return schedule_realise(draft->planner->arena, &draft->outline->setting, &draft->staging.decisions, draft->encoded,
                            schedule, error) ||
           FAIL_IN(error, "a fault in the scheduler");
}
