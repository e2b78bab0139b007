#include "compiler/schedule/search/draft.h"

#include "common/base/integers.h"
#include "compiler/schedule/realise/validate.h"
#include "compiler/schedule/search/thresholds.h"
#include "compiler/schedule/search/tune.h"

static const StagingPolicy policies[] = {{.slices_in_room = SLICES_IN_ROOM, .eager = true, .whole_blocks = true},
                                         {.slices_in_room = SLICES_IN_ROOM, .eager = true},
                                         {.slices_in_room = SLICES_IN_ROOM, .eager = false},
                                         {.slices_in_room = 2, .eager = false, .whole_blocks = true},
                                         {.slices_in_room = 6, .eager = true}};

// Once the weights are encoded, their slices are settled.
static const StagingPolicy encoded_policies[] = {{.repeats = true}, {.eager = true}, {.eager = false}};

int64_t draft_trials(const Draft *draft, int64_t jobs) {
    return (jobs << draft->planner->options->effort) / draft->outline->jobs;
}

bool draft_is_long(const Draft *draft) {
    return draft_trials(draft, TUNING_JOBS) == 0;
}

typedef struct {
    Arena arena;
    Tiling tiling;
    Realisation realisation;
} DraftTrial;

// An error comes up again if the schedule is made for good.
static bool realise_trial(const Draft *draft, const Decisions *decisions, DraftTrial *trial) {
    const ScheduleSetting *setting = &draft->outline->setting;
    Error error;
    trial->arena = (Arena){0};
    trial->tiling = bind_tiles(&trial->arena, setting, decisions);
    bool realised = (!draft->encoded || constants_encode(&trial->tiling.constants, draft->encoded, 1, &error)) &&
                    (!draft->encoded || !setting->options->strict ||
                     validate_staging(setting, decisions, &trial->tiling, &error)) &&
                    realise(&trial->arena, setting, decisions, &trial->tiling, &trial->realisation, &error);
    if (!realised)
        note_trial_error(setting->options, &error);
    return realised;
}

static int64_t trial_cycles(const Draft *draft, const DraftTrial *trial, const Platform *platform,
                            TileTiming *timings) {
    return evaluate(draft->planner->costs->npu, platform, &trial->tiling, &trial->realisation, timings);
}

static Platform with_latencies(Platform platform, int percent) {
    for (PortTiming *port = platform.ports; port < platform.ports + PORT_COUNT; port++) {
        port->rlatency = port->rlatency * percent / 100;
        port->wlatency = port->wlatency * percent / 100;
    }
    return platform;
}

static bool holds_when_perturbed(const Draft *draft, const DraftTrial *trial) {
    DraftTrial before;
    bool holds = realise_trial(draft, &draft->staging.decisions, &before);
    for (int sign = 1; holds && sign >= -1; sign -= 2) {
        Platform perturbed = with_latencies(*draft->planner->costs->platform, 100 + sign * PERTURBED_PERCENT);
        holds = trial_cycles(draft, trial, &perturbed, NULL) <= trial_cycles(draft, &before, &perturbed, NULL);
    }
    arena_free(&before.arena);
    return holds;
}

static bool try_staging(Draft *draft, StagingPolicy policy, const Staging *staging, int64_t to_beat, bool robustly) {
    Arena *arena = draft->planner->arena;
    DraftTrial trial;
    bool wins = realise_trial(draft, &staging->decisions, &trial);
    size_t count = (size_t)staging->decisions.tiles.count;
    TileTiming *timings = NEW_ARRAY(&trial.arena, TileTiming, count);
    int64_t cycles = wins ? trial_cycles(draft, &trial, draft->planner->costs->platform, timings) : INT64_MAX;
    wins = cycles < to_beat && (!robustly || cycles < draft->cycles - draft->cycles / MODEL_ERROR_DIVISOR ||
                                holds_when_perturbed(draft, &trial));
    if (wins || !draft->timings) {
        draft->policy = policy;
        draft->staging = *staging;
        draft->staging.decisions = decisions_copy(arena, &staging->decisions);
        draft->staging.origins.items = arena_copy(arena, staging->origins.items, count * sizeof(int));
        draft->timings = arena_copy(arena, timings, count * sizeof *timings);
        draft->cycles = cycles;
        draft->bytes = wins ? trial.realisation.schedule.region_bytes[draft->planner->costs->fast_region] : INT64_MAX;
    }
    arena_free(&trial.arena);
    return wins;
}

bool draft_try(Draft *draft, StagingPolicy policy, const Staging *staging, int64_t to_beat) {
    return try_staging(draft, policy, staging, to_beat, false);
}

bool draft_try_robustly(Draft *draft, StagingPolicy policy, const Staging *staging) {
    return !decisions_equal(&staging->decisions, &draft->staging.decisions) &&
           try_staging(draft, policy, staging, draft->cycles - draft->cycles / LEAST_GAIN_DIVISOR, true);
}

// The expected cycles pick the policies that are simulated. Many come to the same decisions.
static void try_policies(Draft *draft, int policy_count, int64_t trials) {
    Arena scratch = {0};
    Staging stagings[COUNT_OF(policies)];
    StagingPolicy tried[COUNT_OF(policies)];
    int64_t fewest = INT64_MAX;
    int count = 0;
    policy_count = draft->encoded ? (int)min64(policy_count, COUNT_OF(encoded_policies)) : policy_count;
    for (int i = 0; i < (draft->planner->costs->can_stage ? policy_count : 1); i++) {
        tried[count] = draft->encoded ? encoded_policies[i] : policies[i];
        tried[count].limit = draft->policy.limit;
        stagings[count] = stage_constants(&scratch, draft->outline, tried[count]);
        fewest = min64(fewest, stagings[count].cycles);
        bool is_new = !draft->timings || !decisions_equal(&stagings[count].decisions, &draft->staging.decisions);
        for (int earlier = 0; is_new && earlier < count; earlier++)
            is_new = !decisions_equal(&stagings[earlier].decisions, &stagings[count].decisions);
        count += is_new;
    }
    for (; trials > 0 && count > 0; trials--) {
        int best = 0;
        for (int i = 1; i < count; i++)
            best = stagings[i].cycles < stagings[best].cycles ? i : best;
        if (stagings[best].cycles - fewest > fewest / ESTIMATE_ERROR_DIVISOR)
            break;
        draft_try(draft, tried[best], &stagings[best], draft->cycles);
        stagings[best] = stagings[--count];
        tried[best] = tried[count];
    }
    arena_free(&scratch);
}

// Twice the constants, for what slices and margins add.
static int64_t room_for_everything(const Draft *draft) {
    int64_t bytes = max64(draft->plan.region_bytes[draft->planner->costs->fast_region], draft->plan.peak);
    for (int t = 0; t < draft->outline->decisions.tiles.count; t++)
        bytes += 2 * draft->outline->tiles[t].bytes;
    return bytes;
}

Draft *draft_plan(Planner *planner, const Plan *plan, int64_t limit) {
    Draft *draft = NEW(planner->arena, Draft);
    *draft = (Draft){planner, *plan, outline_plan(planner->arena, planner, plan, limit), .policy = {.limit = limit},
                     .cycles = INT64_MAX};
    draft->policy.limit = min64(limit, room_for_everything(draft));
    try_policies(draft, draft_is_long(draft) ? 1 : COUNT_OF(policies),
                 clamp64(draft_trials(draft, DRAFTING_JOBS), 1, COUNT_OF(policies)));
    if (draft_trials(draft, POLISHED_JOBS)) {
        draft_restage(draft);
        look_ahead(draft, POLISHING_TILES);
    }
    draft->expected_cycles = draft->cycles;
    return draft;
}

void draft_restage(Draft *draft) {
    if (draft->cycles == INT64_MAX || !draft->planner->costs->can_stage || draft_is_long(draft))
        return;
    outline_calibrate(draft->outline, &draft->staging.decisions, draft->staging.origins.items, draft->timings);
    try_policies(draft, COUNT_OF(policies), max64(draft_trials(draft, RESTAGING_JOBS), 1));
}

bool draft_encode(Draft *draft, const Constants *known, Error *error) {
    const Planner *planner = draft->planner;
    Tiling *tiling = NEW(planner->arena, Tiling);
    *tiling = bind_tiles(planner->arena, &draft->outline->setting, &draft->staging.decisions);
    if (!constants_encode(&tiling->constants, known, planner->options->threads, error))
        return false;
    draft->encoded = &tiling->constants;
    draft->outline = outline_encoded(planner->arena, draft->outline, &draft->staging.decisions,
                                     draft->staging.origins.items, tiling);
    draft->timings = NULL;
    draft->cycles = INT64_MAX;
    try_policies(draft, 1, 1);
    return true;
}
