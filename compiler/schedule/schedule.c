// The plan settles the feature maps. How to slice and prefetch the weights around them is then decided by simulating
// whole streams: first with expected weight sizes, and for the winner with the encoded ones.
#include "compiler/schedule/schedule.h"

#include "common/base/integers.h"
#include "compiler/schedule/assemble.h"
#include "compiler/schedule/budget.h"
#include "compiler/schedule/plan_text.h"
#include "compiler/schedule/refine.h"

// In bytes of weights; 0 leaves them whole.
static const int64_t slice_sizes[] = {16384, 0, 4096};

static const PrefetchPolicy policies[] = {{.eager = true, .pace = 1},
                                          {.eager = false, .pace = 1},
                                          {.eager = true, .pace = 0.8},
                                          {.eager = true, .pace = 1.25}};

// Memory is given up for as long as that costs no more than one cycle in this many.
enum { NEGLIGIBLE = 400 };

struct Draft {
    Planner *planner;
    Plan plan;
    Steps steps;
    PrefetchPolicy policy;
    int64_t cycles, bytes;
};

static Loads plan_loads(Arena *arena, const Draft *draft, PrefetchPolicy policy) {
    Loads loads = {0};
    load_tables(arena, draft->planner->costs->npu, &draft->steps, &loads);
    prefetch_constants(arena, draft->planner, &draft->plan, &draft->steps, policy, &loads);
    return loads;
}

static bool realise(Arena *arena, const Planner *planner, const Draft *draft, PrefetchPolicy policy, Schedule *schedule,
                    Error *error) {
    Loads loads = plan_loads(arena, draft, policy);
    *schedule = (Schedule){.flow = *planner->flow, .storage = draft->plan.storage};
    for (int region = 0; region < REGION_COUNT; region++)
        schedule->region_bytes[region] =
            max64(draft->plan.region_bytes[region], region == planner->costs->fast_region ? loads.end : 0);
    if (planner->options->describe_schedule)
        schedule->text = plan_text(arena, planner->flow, &draft->plan, &draft->steps, &loads);
    return assemble(arena, planner, &draft->steps, &loads, schedule, error);
}

// The draft takes on the policy if that needs fewer cycles than `to_beat`.
static bool try_policy(const Planner *planner, Draft *draft, PrefetchPolicy policy, int64_t to_beat) {
    Arena scratch = {0};
    Schedule schedule;
    Error ignored; // it comes up again when the schedule is made for good
    bool wins = realise(&scratch, planner, draft, policy, &schedule, &ignored) && schedule.cycles < to_beat;
    if (wins) {
        draft->policy = policy;
        draft->cycles = schedule.cycles;
        draft->bytes = schedule.region_bytes[planner->costs->fast_region];
    }
    arena_free(&scratch);
    return wins;
}

static void try_policies(const Planner *planner, Draft *draft, int64_t limit, int count) {
    draft->cycles = INT64_MAX;
    for (int i = 0; i < (planner->costs->can_stage ? count : 1); i++)
        try_policy(planner, draft, (PrefetchPolicy){limit, policies[i].eager, policies[i].pace}, draft->cycles);
}

static Draft *draft_plan(Planner *planner, const Plan *plan, int64_t limit) {
    Draft *best = NEW(planner->arena, Draft);
    Arena kept = {0};
    for (int i = 0, slices = -1; i < COUNT_OF(slice_sizes); i++) {
        Arena arena = {0};
        Draft draft = {planner,          *plan, unroll_plan(&arena, planner, plan, limit, slice_sizes[i]),
                       {limit, true, 1}, 0,     0};
        bool is_new = draft.steps.slices != slices;
        if (is_new)
            try_policies(planner, &draft, limit, slice_sizes[i] ? 1 : 2);
        slices = i == 0 ? draft.steps.slices : slices;
        if (i == 0 || (is_new && draft.cycles < best->cycles)) {
            *best = draft;
            arena_free(&kept);
            arena_adopt(&kept, &arena);
        }
        arena_free(&arena);
    }
    arena_adopt(planner->arena, &kept);
    best->steps.constants.arena = planner->arena;
    return best;
}

static void give_up_idle_memory(const Planner *planner, Draft *draft) {
    int64_t needed = draft->plan.region_bytes[planner->costs->fast_region];
    int64_t allowed = draft->cycles + draft->cycles / NEGLIGIBLE + 1;
    for (int64_t too_few = needed - 1; draft->bytes - too_few > draft->bytes / 8 + ADDRESS_ALIGNMENT;) {
        PrefetchPolicy policy = draft->policy;
        policy.limit = too_few + (draft->bytes - too_few + 1) / 2;
        if (!try_policy(planner, draft, policy, allowed))
            too_few = policy.limit;
    }
}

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
    return (DraftFigures){draft->cycles, draft->bytes};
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

bool schedule_finish(Draft *draft, Schedule *schedule, Error *error) {
    const Planner *planner = draft->planner;
    Arena *arena = planner->arena;
    Constants *constants = &draft->steps.constants;
    if (planner->costs->simulates) {
        Loads loads = plan_loads(arena, draft, draft->policy);
        refine_blocks(planner, &draft->steps, &loads);
    }
    if (!constants_encode(constants, planner->options->threads, error))
        return false;
    try_policies(planner, draft, draft->policy.limit, COUNT_OF(policies));
    if (draft->cycles != INT64_MAX && !planner->options->target.dedicated_cache)
        give_up_idle_memory(planner, draft);
    if (!realise(arena, planner, draft, draft->policy, schedule, error))
        return false;
    schedule->constants = constants_image(arena, constants);
    count_weights(constants, schedule);
    return true;
}
