#include "compiler/schedule/search/draft.h"

#include "common/base/integers.h"
#include "common/isa/jobs.h"
#include "compiler/cost/blocks.h"
#include "compiler/schedule/realise/assemble.h"
#include "compiler/schedule/realise/plan_text.h"
#include "compiler/schedule/search/thresholds.h"

// In bytes of weights; 0 leaves them whole.
static const int64_t slice_sizes[] = {16384, 0, 4096};

static const PrefetchPolicy policies[] = {{.eager = true, .pace = 1},
                                          {.eager = false, .pace = 1},
                                          {.eager = true, .pace = 0.8},
                                          {.eager = true, .pace = 1.25}};

Fetches draft_fetches(Arena *arena, const Draft *draft, PrefetchPolicy policy) {
    Fetches fetches = {0};
    fetch_tables(arena, draft->planner->costs->npu, &draft->tiling, &fetches);
    prefetch_constants(arena, draft->planner, &draft->plan, &draft->tiling, policy, &fetches);
    return fetches;
}

static bool realise_fetches(Arena *arena, const Draft *draft, const Fetches *fetches, Schedule *schedule,
                            Error *error) {
    const Planner *planner = draft->planner;
    *schedule = (Schedule){.flow = *planner->flow};
    for (int region = 0; region < REGION_COUNT; region++)
        schedule->region_bytes[region] =
            max64(draft->plan.region_bytes[region], region == planner->costs->fast_region ? fetches->end : 0);
    if (planner->options->describe_schedule)
        schedule->text = plan_text(arena, planner->flow, &draft->plan, &draft->tiling, fetches);
    return assemble(arena, planner, &draft->tiling, fetches, schedule, error);
}

bool draft_realise(Arena *arena, const Draft *draft, PrefetchPolicy policy, Schedule *schedule, Error *error) {
    Fetches fetches = draft_fetches(arena, draft, policy);
    return realise_fetches(arena, draft, &fetches, schedule, error);
}

// The draft takes on the policy if that needs fewer cycles than `to_beat`.
static bool try_fetches(Draft *draft, PrefetchPolicy policy, const Fetches *fetches, int64_t to_beat) {
    Arena scratch = {0};
    Schedule schedule;
    Error error; // it comes up again if the schedule is made for good with this policy
    bool realised = realise_fetches(&scratch, draft, fetches, &schedule, &error);
    if (!realised)
        note_trial_error(draft->planner->options, &error);
    bool wins = realised && schedule.cycles < to_beat;
    if (wins) {
        draft->policy = policy;
        draft->cycles = schedule.cycles;
        draft->bytes = schedule.region_bytes[draft->planner->costs->fast_region];
    }
    arena_free(&scratch);
    return wins;
}

static bool try_policy(Draft *draft, PrefetchPolicy policy, int64_t to_beat) {
    Arena scratch = {0};
    Fetches fetches = draft_fetches(&scratch, draft, policy);
    bool wins = try_fetches(draft, policy, &fetches, to_beat);
    arena_free(&scratch);
    return wins;
}

// Policies often come to the same fetches, which need not be simulated again.
static bool fetch_alike(const Fetches *a, const Fetches *b) {
    bool alike = a->constants.count == b->constants.count;
    for (int i = 0; alike && i < a->constants.count; i++) {
        const Fetch *x = &a->constants.items[i], *y = &b->constants.items[i];
        alike = x->after == y->after && x->user == y->user && x->bytes == y->bytes && x->address == y->address;
    }
    return alike;
}

bool draft_is_long(const Draft *draft) {
    return draft_trials(draft, TUNING_JOBS) == 0;
}

static bool is_tuned(const Draft *draft) {
    return draft->planner->costs->can_stage && !draft_is_long(draft);
}

static void try_policies(Draft *draft, int count) {
    Arena scratch = {0};
    Fetches tried[COUNT_OF(policies)];
    draft->cycles = draft->bytes = INT64_MAX; // so a draft that cannot be emitted loses on both counts
    for (int i = 0; i < (is_tuned(draft) ? count : 1); i++) {
        PrefetchPolicy policy = policies[i];
        policy.limit = draft->policy.limit;
        tried[i] = draft_fetches(&scratch, draft, policy);
        bool is_new = true;
        for (int earlier = 0; earlier < i; earlier++)
            is_new &= !fetch_alike(&tried[earlier], &tried[i]);
        if (is_new)
            try_fetches(draft, policy, &tried[i], draft->cycles);
    }
    arena_free(&scratch);
}

static Draft unrolled_draft(Arena *arena, Planner *planner, const Plan *plan, int64_t limit, int64_t slice_bytes) {
    Draft draft = {planner, *plan, .policy = {.limit = limit, .pace = 1}, .jobs = 1};
    draft.tiling = unroll_plan(arena, planner, plan, limit, slice_bytes);
    draft.tiling.constants.arena = planner->arena;
    for (int t = 0; t < draft.tiling.tiles.count; t++)
        if (!draft.tiling.tiles.items[t].on_cpu) {
            Operation operation = tile_operation(planner->costs, &draft.tiling, t, NOT_STAGED);
            draft.jobs += JOBS_PER_TILE + job_grid(&operation).job_count;
        }
    return draft;
}

int64_t draft_trials(const Draft *draft, int64_t jobs) {
    return (jobs << draft->planner->options->effort) / draft->jobs;
}

Draft *draft_plan(Planner *planner, const Plan *plan, int64_t limit) {
    Draft *best = NEW(planner->arena, Draft);
    Arena kept = {0};
    for (int i = 0, slices = -1; i < COUNT_OF(slice_sizes) && (i == 0 || is_tuned(best)); i++) {
        Arena arena = {0};
        Draft draft = unrolled_draft(&arena, planner, plan, limit, slice_sizes[i]);
        bool is_new = draft.tiling.slices != slices;
        if (is_new)
            try_policies(&draft, slice_sizes[i] ? 1 : 2);
        slices = i == 0 ? draft.tiling.slices : slices;
        if (i == 0 || (is_new && draft.cycles < best->cycles)) {
            *best = draft;
            arena_free(&kept);
            arena_adopt(&kept, &arena);
        }
        arena_free(&arena);
    }
    arena_adopt(planner->arena, &kept);
    best->expected_cycles = best->cycles;
    return best;
}

// Bisects for the lowest limit on staging that costs at most `spare_cycles`.
static void give_up_memory(Draft *draft, int64_t spare_cycles) {
    int64_t needed = draft->plan.region_bytes[draft->planner->costs->fast_region];
    int64_t allowed = draft->cycles + spare_cycles + 1;
    for (int64_t too_few = needed - 1;
         draft->bytes - too_few > draft->bytes / MEMORY_PRECISION_DIVISOR + ADDRESS_ALIGNMENT;) {
        PrefetchPolicy policy = draft->policy;
        policy.limit = too_few + (draft->bytes - too_few + 1) / 2;
        if (!try_policy(draft, policy, allowed))
            too_few = policy.limit;
    }
}

void draft_keep_most_of_gain(Draft *draft, int64_t slower_cycles) {
    if (is_tuned(draft))
        give_up_memory(draft, (slower_cycles - draft->cycles) / FORGONE_GAIN_DIVISOR);
}

// The prefetcher decides greedily, on estimates. A short stream is cheap enough to simulate with each decision changed.
static void try_overrides(Draft *draft) {
    static const PrefetchOverride kinds[] = {OVERRIDE_FROM_TOP, OVERRIDE_STAGING, OVERRIDE_SOONER, OVERRIDE_LATER};
    const Tiling *tiling = &draft->tiling;
    int64_t trials = draft_trials(draft, OVERRIDE_JOBS);
    uint8_t *overrides = NEW_ARRAY(draft->planner->arena, uint8_t, tiling->tiles.count);
    draft->policy.overrides = overrides;
    for (int k = 0; k < COUNT_OF(kinds); k++)
        for (int t = 0; t < tiling->tiles.count && trials > 0; t++) {
            int chunk = stageable_chunk(&tiling->tiles.items[t]);
            if (chunk == NO_CHUNK || fetch_cycles(draft->planner->costs, tiling->constants.chunks.items[chunk].bytes) <
                                         draft->cycles / OVERRIDDEN_FETCH_DIVISOR)
                continue;
            trials--;
            overrides[t] ^= kinds[k];
            if (!try_policy(draft, draft->policy, draft->cycles - draft->cycles / OVERRIDE_GAIN_DIVISOR))
                overrides[t] ^= kinds[k];
        }
}

// Blocks cut the width evenly. One that is a step wider leaves a narrower last one, after which the pipeline drains
// sooner. That shows only in a stream of few tiles, and it leaves the encoded weights as they are.
static void try_wider_blocks(Draft *draft) {
    if (draft->tiling.tiles.count > MOST_WIDENED_TILES || !draft->planner->costs->simulates)
        return;
    const NpuConfig *npu = draft->planner->costs->npu;
    FOR_EACH (tile, &draft->tiling.tiles) {
        if (tile->on_cpu)
            continue;
        Tile before = *tile;
        bool widened = widen_block(npu, &tile->operation, &tile->staged);
        widened |= widen_block(npu, &tile->operation, &tile->direct);
        if (widened && !try_policy(draft, draft->policy, draft->cycles - draft->cycles / NEGLIGIBLE_GAIN_DIVISOR))
            *tile = before;
    }
}

void draft_tune_prefetching(Draft *draft) {
    if (!is_tuned(draft))
        return;
    try_policies(draft, COUNT_OF(policies));
    if (draft->cycles == INT64_MAX)
        return;
    give_up_memory(draft, draft->cycles / NEGLIGIBLE_GAIN_DIVISOR);
    draft->policy.limit = min64(draft->policy.limit, draft->bytes + draft->bytes / MEMORY_PRECISION_DIVISOR);
    try_overrides(draft);
    try_wider_blocks(draft);
}
