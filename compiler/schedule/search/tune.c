#include "compiler/schedule/search/tune.h"

#include "common/base/integers.h"
#include "compiler/schedule/search/thresholds.h"

static int64_t expected_cycles(const Draft *draft, StagingPolicy policy) {
    Arena scratch = {0};
    int64_t cycles = stage_constants(&scratch, draft->outline, policy).cycles;
    arena_free(&scratch);
    return cycles;
}

static int64_t expected_cycles_within(const Draft *draft, int64_t limit) {
    StagingPolicy policy = draft->policy;
    policy.limit = limit;
    return expected_cycles(draft, policy);
}

static bool try_limit(Draft *draft, int64_t limit, int64_t to_beat) {
    Arena scratch = {0};
    StagingPolicy policy = draft->policy;
    policy.limit = limit;
    Staging staging = stage_constants(&scratch, draft->outline, policy);
    bool wins = draft_try(draft, policy, &staging, to_beat);
    arena_free(&scratch);
    return wins;
}

// The expected cycles guide a bisection, and the engine confirms its answer or one that is more generous.
void give_up_memory(Draft *draft, int64_t spare_cycles) {
    if (draft->cycles == INT64_MAX || !draft->planner->costs->can_stage || draft_is_long(draft))
        return;
    int64_t too_few = draft->plan.region_bytes[draft->planner->costs->fast_region] - 1, enough = draft->bytes;
    int64_t precision = draft->bytes / MEMORY_PRECISION_DIVISOR + ADDRESS_ALIGNMENT,
            to_beat = draft->cycles + spare_cycles + 1;
    int64_t allowed =
        enough - too_few > precision ? expected_cycles_within(draft, draft->policy.limit) + spare_cycles : 0;
    while (enough - too_few > enough / MEMORY_PRECISION_DIVISOR + ADDRESS_ALIGNMENT) {
        int64_t middle = too_few + (enough - too_few + 1) / 2;
        *(expected_cycles_within(draft, middle) <= allowed ? &enough : &too_few) = middle;
    }
    while (draft->bytes - enough > precision && !try_limit(draft, enough, to_beat))
        enough += (draft->bytes - enough) / 2;
    draft->policy.limit = min64(draft->policy.limit, draft->bytes + precision);
}

static bool is_worth_an_override(const Draft *draft, int tile) {
    int64_t bytes = draft->outline->tiles[tile].bytes;
    return bytes && fetch_cycles(draft->planner->costs, bytes) >= draft->cycles / OVERRIDDEN_FETCH_DIVISOR;
}

static uint8_t *overrides_to_change(const Draft *draft) {
    size_t count = (size_t)draft->outline->decisions.tiles.count;
    const uint8_t *overrides = draft->policy.overrides;
    return overrides ? arena_copy(draft->planner->arena, overrides, count) : arena_alloc(draft->planner->arena, count);
}

void look_ahead(Draft *draft, int64_t tiles) {
    static const StagingOverride kinds[] = {OVERRIDE_STAGING, OVERRIDE_SLICING, OVERRIDE_SIZE, OVERRIDE_DEPTH,
                                            OVERRIDE_FROM_TOP};
    if (draft->cycles == INT64_MAX || !draft->planner->costs->can_stage || draft_is_long(draft))
        return;
    int count = draft->outline->decisions.tiles.count;
    StagingPolicy policy = draft->policy;
    uint8_t *overrides = overrides_to_change(draft);
    policy.overrides = overrides;
    Arena scratch = {0};
    Staging first = stage_constants(&scratch, draft->outline, policy);
    int64_t fewest = first.cycles, enough = first.ideal + first.ideal / NEGLIGIBLE_GAIN_DIVISOR;
    int64_t trials = (tiles << draft->planner->options->effort) / (count + 1);
    for (int64_t before = INT64_MAX; fewest < before;) {
        before = fewest;
        for (int t = 0; t < count && trials > 0 && fewest > enough; t++)
            for (int k = 0; k < COUNT_OF(kinds) && is_worth_an_override(draft, t); k++) {
                if (!draft->outline->tiles[t].may_slice &&
                    kinds[k] & (OVERRIDE_SLICING | OVERRIDE_SIZE | OVERRIDE_DEPTH))
                    continue;
                trials--;
                overrides[t] ^= kinds[k];
                int64_t cycles = expected_cycles(draft, policy);
                if (cycles < fewest - fewest / LOOK_AHEAD_GAIN_DIVISOR)
                    fewest = cycles;
                else
                    overrides[t] ^= kinds[k];
            }
    }
    if (fewest < first.cycles) {
        Staging staging = stage_constants(&scratch, draft->outline, policy);
        draft_try(draft, policy, &staging, draft->cycles);
    }
    arena_free(&scratch);
}

void try_overrides(Draft *draft) {
    static const StagingOverride kinds[] = {OVERRIDE_STAGING, OVERRIDE_FROM_TOP, OVERRIDE_SOONER, OVERRIDE_LATER};
    int count = draft->outline->decisions.tiles.count;
    int64_t trials = draft->cycles < INT64_MAX ? draft_trials(draft, OVERRIDE_JOBS) : 0;
    uint8_t *overrides = overrides_to_change(draft);
    StagingPolicy policy = draft->policy;
    policy.overrides = overrides;
    for (int k = 0; k < COUNT_OF(kinds); k++)
        for (int t = 0; t < count && trials > 0; t++) {
            if (!is_worth_an_override(draft, t))
                continue;
            trials--;
            overrides[t] ^= kinds[k];
            Arena scratch = {0};
            Staging staging = stage_constants(&scratch, draft->outline, policy);
            if (!draft_try_robustly(draft, policy, &staging))
                overrides[t] ^= kinds[k];
            arena_free(&scratch);
        }
}

void try_wider_blocks(Draft *draft) {
    const ScheduleSetting *setting = &draft->outline->setting;
    if (draft->staging.decisions.tiles.count > MOST_WIDENED_TILES || !setting->costs->simulates ||
        draft->cycles == INT64_MAX)
        return;
    for (int t = 0; t < draft->staging.decisions.tiles.count; t++) {
        Staging staging = draft->staging;
        staging.decisions = decisions_copy(draft->planner->arena, &staging.decisions);
        Tile *tile = &staging.decisions.tiles.items[t];
        if (part_of_tile(setting->flow, tile)->is_opaque)
            continue;
        Operation operation = describe_tile(setting, staging.decisions.storage, tile);
        BlockChoice choice = tile_block(tile);
        if (widen_block(setting->costs->npu, &operation, &choice)) {
            set_tile_block(tile, &choice);
            draft_try_robustly(draft, draft->policy, &staging);
        }
    }
}
