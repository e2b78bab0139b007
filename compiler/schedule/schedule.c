// The plan settles the feature maps. How to slice and prefetch the weights around them is then decided by simulating
// whole streams: first with expected weight sizes, and for the winner with the encoded ones.
#include "compiler/schedule/schedule.h"

#include "common/base/integers.h"
#include "compiler/schedule/assemble.h"
#include "compiler/schedule/budget.h"
#include "compiler/schedule/order.h"
#include "compiler/schedule/plan_text.h"

// In bytes of weights; 0 leaves them whole.
static const int64_t slice_sizes[] = {16384, 0, 4096};

static const PrefetchPolicy policies[] = {{.eager = true, .pace = 1},
                                          {.eager = false, .pace = 1},
                                          {.eager = true, .pace = 0.8},
                                          {.eager = true, .pace = 1.25}};

// Memory is given up for as long as that costs no more than one cycle in this many.
enum { NEGLIGIBLE = 400 };

typedef struct {
    Arena arena; // holds the steps
    Plan plan;
    Steps steps;
    PrefetchPolicy policy;
    int64_t cycles, bytes;
} Draft;

static bool realise(Arena *arena, const Planner *planner, const Draft *draft, PrefetchPolicy policy, Schedule *schedule,
                    Error *error) {
    Loads loads = {0};
    load_tables(arena, planner->costs->npu, &draft->steps, &loads);
    prefetch_constants(arena, planner, &draft->plan, &draft->steps, policy, &loads);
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

// Replaces `best` with the plan's best draft if that is faster.
static void draft_plan(const Planner *planner, const Plan *plan, int64_t limit, Draft *best) {
    for (int i = 0, previous_slices = -1; i < COUNT_OF(slice_sizes); i++) {
        Draft draft = {.plan = *plan, .policy = {limit, true, 1}};
        draft.steps = unroll_plan(&draft.arena, planner, plan, limit, slice_sizes[i]);
        bool is_new = i == 0 || draft.steps.slices != previous_slices;
        previous_slices = i == 0 ? draft.steps.slices : previous_slices;
        if (is_new)
            try_policies(planner, &draft, limit, slice_sizes[i] ? 1 : 2);
        if (is_new && (!best->plan.storage || draft.cycles < best->cycles)) {
            arena_free(&best->arena);
            *best = draft;
        } else {
            arena_free(&draft.arena);
        }
    }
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

static bool choose_draft(Planner *planner, Draft *best, Error *error) {
    const CompileOptions *options = planner->options;
    int64_t limit = options->target.arena_cache_size;
    Plan plan;
    if (options->optimise == OPTIMISE_SIZE) {
        plan = place_smallest(planner);
        if (plan.least_limit <= limit) {
            draft_plan(planner, &plan, plan.least_limit, best);
            return true;
        }
    }
    if (!place_within(planner, limit, &plan, error)) {
        best->bytes = plan.region_bytes[planner->costs->fast_region];
        return false;
    }
    draft_plan(planner, &plan, limit, best);
    return true;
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

static bool finish_draft(Arena *arena, const Planner *planner, Draft *draft, Schedule *schedule, Error *error) {
    Constants *constants = &draft->steps.constants;
    constants->arena = &draft->arena;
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

bool schedule_program(Arena *arena, Program *program, const CompileOptions *options, Schedule *schedule, Error *error) {
    if (pass_enabled(options, "reorder"))
        order_parts(arena, program);
    Flow flow = flow_analyse(arena, program);
    CostModel costs = cost_model(arena, options);
    Planner planner = planner_create(arena, options, &flow, &costs);
    Draft best = {0};
    bool fits = choose_draft(&planner, &best, error);
    bool ok = fits && finish_draft(arena, &planner, &best, schedule, error);
    schedule->least_bytes = fits ? 0 : best.bytes;
    arena_free(&best.arena);
    return ok;
}
