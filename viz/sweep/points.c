#include "viz/sweep/points.h"

#include "common/base/file.h"
#include "common/base/map.h"
#include "common/base/quantity.h"
#include "common/base/text.h"
#include "viz/report/terminal.h"
#include "viz/request/subject.h"
#include "viz/sweep/npus.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_POINTS = 100000 };

// The later ones vary faster.
enum { AXIS_SYSTEM, AXIS_PLATFORM, AXIS_NPU, AXIS_MODE, AXIS_GOAL, AXIS_BUDGET, AXIS_COUNT };

typedef struct {
    StringList values; // one NULL if the option was not given
    bool *used;        // whether a value is in any point
    const char **why;  // and if it is not, the reason
} SweepAxis;

const char *point_status_name(PointStatus status) {
    static const char *const names[] = {"pending", "ok", "does not fit", "failed"};
    return names[status];
}

// "boards" stands for each built-in platform that is a chip.
static StringList list_platforms(Arena *arena, const StringList *given) {
    StringList platforms = {0}, built_in = platform_names(arena);
    FOR_EACH (name, given) {
        if (!text_same_name(*name, "boards")) {
            PUSH(arena, &platforms, *name);
            continue;
        }
        FOR_EACH (candidate, &built_in) {
            Platform platform;
            Error unusable;
            // A platform that is no chip may bring a default NPU, but only if it is given none.
            if (platform_load(arena, *candidate, NULL, &platform, &unusable) && platform.npu &&
                platform_load(arena, *candidate, platform.npu, &platform, &unusable) && platform.npu)
                PUSH(arena, &platforms, *candidate);
        }
    }
    return platforms;
}

static void list_axes(Arena *arena, const SweepArguments *given, StringList npus, SweepAxis *axes) {
    const StringList lists[AXIS_COUNT] = {
        given->system_configs, list_platforms(arena, &given->platforms), npus, given->memory_modes, given->goals,
        given->budgets};
    for (int i = 0; i < AXIS_COUNT; i++) {
        SweepAxis *axis = &axes[i];
        *axis = (SweepAxis){.values = lists[i]};
        if (!axis->values.count)
            PUSH(arena, &axis->values, i == AXIS_BUDGET ? given->max_sram : NULL);
        axis->used = NEW_ARRAY(arena, bool, axis->values.count);
        axis->why = NEW_ARRAY(arena, const char *, axis->values.count);
    }
}

static bool make_request(const SweepAxis *axes, const int *choice, NpusimOptions *request, Error *error) {
    const char *values[AXIS_COUNT];
    for (int i = 0; i < AXIS_COUNT; i++)
        values[i] = axes[i].values.items[choice[i]];
    request->system_config = values[AXIS_SYSTEM];
    request->platform = values[AXIS_PLATFORM];
    request->accelerator_config = values[AXIS_NPU];
    request->memory_mode = values[AXIS_MODE];
    request->optimise_size = values[AXIS_GOAL] && text_same_name(values[AXIS_GOAL], "Size");
    if (values[AXIS_GOAL] && !request->optimise_size && !text_same_name(values[AXIS_GOAL], "Performance"))
        return FAIL(error, "--optimise: '%s' is neither Performance nor Size", values[AXIS_GOAL]);
    request->has_arena_cache_size = values[AXIS_BUDGET] != NULL;
    return !values[AXIS_BUDGET] || parse_size(values[AXIS_BUDGET], &request->arena_cache_size, error) ||
           FAIL_IN(error, "--arena-cache-size");
}

static uint64_t mix(uint64_t key, Bytes bytes) {
    const uint64_t both[] = {key, hash_bytes(bytes)};
    return hash_bytes((Bytes){(const uint8_t *)both, sizeof both});
}

// A file counts by its contents, which are the same on every machine, and what is built in by its name.
static uint64_t mix_file(uint64_t key, const char *name) {
    Arena scratch = {0};
    Error missing;
    Bytes contents;
    key = mix(key, file_read(&scratch, name, &contents, &missing) ? contents : map_text_key(name));
    arena_free(&scratch);
    return key;
}

static uint64_t key_of_settings(Arena *arena, const Point *point) {
    const CompileOptions *options = &point->options;
    const Target *target = &options->target;
    uint64_t key = hash_bytes(map_text_key(arena_printf(arena, "%s %s %s %s %s %d %" PRId64 " %d %d", NPUSIM_VERSION,
                                                        target->npu->spec, target->system_config, target->memory_mode,
                                                        target->platform.name, target->has_arena_cache_size,
                                                        target->arena_cache_size, options->optimise, options->effort)));
    if (point->shares_budget)
        key = mix(key, map_text_key("shares its budget"));
    for (const char *const *config = point->request.configs; *config; config++)
        key = mix_file(key, *config);
    if (point->request.platform)
        key = mix_file(key, point->request.platform);
    for (Switch which = 0; which < SWITCH_COUNT; which++)
        if (options->disabled[which])
            key = mix(key, map_text_key(switches[which].name));
    FOR_EACH (kind, &options->ignored_operators)
        key = mix(key, map_text_key(*kind));
    return key;
}

static bool next_choice(const SweepAxis *axes, int *choice) {
    for (int i = AXIS_COUNT - 1; i >= 0; i--) {
        if (++choice[i] < axes[i].values.count)
            return true;
        choice[i] = 0;
    }
    return false;
}

// Lists the points of one model. A value that works in no combination is a mistake, such as a misspelt name.
static bool combine(Arena *arena, SweepAxis *axes, Sweep *sweep, Error *error) {
    int choice[AXIS_COUNT] = {0}, skipped = 0;
    const char *skipped_why = NULL;
    Map seen = {0};
    do {
        Point point = {.request = sweep->arguments->options};
        if (!make_request(axes, choice, &point.request, error))
            return false;
        bool valid = options_resolve(arena, &point.request, &point.options, error);
        skipped_why = valid ? skipped_why : arena_printf(arena, "%s", error->message);
        skipped += !valid;
        for (int i = 0; i < AXIS_COUNT; i++) {
            axes[i].used[choice[i]] |= valid;
            axes[i].why[choice[i]] = skipped_why;
        }
        // A chip has one NPU, unless the user asks what another would do in its place.
        const Target *target = &point.options.target;
        if (!valid || (target->platform.npu && !npu_same(target->platform.npu, target->npu) &&
                       !sweep->arguments->sweep.npus.count))
            continue;
        point.shares_budget = sweep->arguments->sweep.max_sram && !sweep->arguments->sweep.budgets.count &&
                              target_has_constants_in_sram(target);
        point.key = key_of_settings(arena, &point);
        int *slot = map_slot(arena, &seen, (Bytes){(const uint8_t *)&point.key, sizeof point.key});
        if (*slot < 0)
            PUSH(arena, &sweep->points, point);
        *slot = 0;
    } while (next_choice(axes, choice));

    for (int i = 0; i < AXIS_COUNT; i++) {
        bool chosen_by_user = i != AXIS_NPU || sweep->arguments->sweep.npus.count;
        for (int value = 0; chosen_by_user && value < axes[i].values.count; value++)
            if (!axes[i].used[value])
                return FAIL(error, "%s", axes[i].why[value]);
    }
    if (!sweep->points.count)
        return FAIL(error, "%s", skipped_why);
    if (skipped && sweep->arguments->sweep.job < 0)
        say_note("leaving out %s of options, such as this: %s", counted_text(arena, skipped, "combination"),
                 skipped_why);
    return true;
}

static bool read_limits(const SweepArguments *given, Sweep *sweep, Error *error) {
    int64_t bytes = 0;
    sweep->max_seconds = INFINITY;
    if (given->max_latency && !parse_duration(given->max_latency, &sweep->max_seconds, error))
        return FAIL_IN(error, "--max-latency");
    double rate = 0;
    if (given->fps && !(text_to_real(given->fps, &rate) && rate > 0))
        return FAIL(error, "--fps: '%s' is not a number above 0", given->fps);
    if (given->fps)
        sweep->max_seconds = fmin(sweep->max_seconds, 1 / rate);
    if (given->max_sram && !parse_size(given->max_sram, &bytes, error))
        return FAIL_IN(error, "--max-sram");
    sweep->max_sram = given->max_sram ? (double)bytes : INFINITY;
    return true;
}

static bool load_models(Arena *arena, Sweep *sweep, Error *error) {
    const StringList *paths = &sweep->arguments->files;
    int each = sweep->points.count;
    sweep->models = NEW_ARRAY(arena, const NpusimModel *, paths->count);
    // The first model's points are the pattern for the others', so they get their model's key last.
    for (int i = each; i < each * paths->count; i++) {
        Point point = sweep->points.items[i % each];
        point.model = i / each;
        PUSH(arena, &sweep->points, point);
    }
    for (int model = 0; model < paths->count; model++) {
        Subject subject;
        if (!subject_read_source(arena, sweep->arguments, paths->items[model], &subject, error))
            return false;
        sweep->models[model] = subject.loaded;
        uint64_t contents = hash_bytes(model_details(subject.loaded).file);
        for (Point *point = &sweep->points.items[model * each]; point < &sweep->points.items[(model + 1) * each];
             point++)
            point->key = mix(point->key, (Bytes){(const uint8_t *)&contents, sizeof contents});
    }
    return true;
}

bool sweep_plan(Arena *arena, const Arguments *arguments, Sweep *sweep, Error *error) {
    *sweep = (Sweep){.arguments = arguments};
    SweepAxis axes[AXIS_COUNT];
    StringList npus;
    if (!list_npus(arena, &arguments->sweep, &npus, error))
        return false;
    list_axes(arena, &arguments->sweep, npus, axes);
    sweep->compares_platforms = axes[AXIS_PLATFORM].values.count > 1;
    double count = arguments->files.count;
    for (int i = 0; i < AXIS_COUNT; i++)
        count *= axes[i].values.count;
    if (count > MAX_POINTS)
        return FAIL(error, "that is %.0f points, and a sweep has at most %d; split it", count, MAX_POINTS);
    return read_limits(&arguments->sweep, sweep, error) && combine(arena, axes, sweep, error) &&
           load_models(arena, sweep, error);
}
