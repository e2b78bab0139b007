#include "compiler/replay.h"

#include "compiler/schedule/decisions/schedule_file.h"

#include <inttypes.h>

static bool realise_section(const cJSON *section, const Variant *variant, Schedule *schedule, Error *error) {
    Arena *arena = variant->arena;
    Flow *flow = NEW(arena, Flow);
    *flow = flow_analyse(arena, variant->program);
    CostModel costs = cost_model(arena, variant->options);
    ScheduleSetting setting = {variant->options, flow, &costs};
    Decisions decisions;
    return schedule_section_read(arena, section, flow, &decisions, error) &&
           schedule_realise(arena, &setting, &decisions, NULL, schedule, error);
}

static bool keeps_budget(const Target *target, const Schedule *schedule, Error *error) {
    int64_t bytes = schedule->region_bytes[fast_region_of(target)];
    return bytes <= target->arena_cache_size ||
           FAIL_CHECK(error, "it takes %" PRId64 " bytes, and the budget is %" PRId64, bytes, target->arena_cache_size);
}

bool replay_schedule(SourceNetwork source, const CompileOptions *options, Variant *variant, Schedule *schedule,
                     Error *error) {
    Arena scratch = {0};
    CompileOptions recorded = *options;
    const cJSON *section;
    *variant = (Variant){0};
    bool replayed = schedule_file_section(&scratch, options->schedule_file, &recorded, &section, error) &&
                    build_variant(source, &recorded, variant, error) &&
                    realise_section(section, variant, schedule, error) &&
                    keeps_budget(&options->target, schedule, error);
    arena_free(&scratch);
    return replayed || FAIL_IN(error, "the schedule file");
}

void replay_model_switches(CompileOptions *options) {
    Arena scratch = {0};
    CompileOptions recorded = *options;
    const cJSON *section;
    // replay_schedule reports what is wrong with the file.
    if (schedule_file_section(&scratch, options->schedule_file, &recorded, &section, &(Error){0})) {
        options->disabled[SWITCH_BRANCH] = recorded.disabled[SWITCH_BRANCH];
        options->disabled[SWITCH_LOWER_VARIABLES] = recorded.disabled[SWITCH_LOWER_VARIABLES];
    }
    arena_free(&scratch);
}
