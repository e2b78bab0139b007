#include "viz/sweep/verdict.h"

#include "common/base/integers.h"
#include "common/base/map.h"
#include "viz/report/terminal.h"
#include "viz/sweep/results.h"

// A chip comes with its SRAM, so between two chips it is no merit to use less, unless the user has set a limit.
static bool sram_counts(const Sweep *sweep, const Platform *a, const Platform *b) {
    return isfinite(sweep->max_sram) || !a->capacity.sram_bytes || !b->capacity.sram_bytes ||
           strcmp(a->name, b->name) == 0;
}

static bool dominates(const Sweep *sweep, const Point *a, const Point *b) {
    const Target *first = &a->options.target, *second = &b->options.target;
    // Work left on the CPU is not in the figures, so leaving more there is no way to win.
    if (a->result.status != POINT_OK || a->result.cpu_operators > b->result.cpu_operators)
        return false;
    // An energy that is not known makes a NAN, which is neither better nor worse.
    const double excess[] = {npu_compare_sizes(first->npu, second->npu), point_seconds(a) - point_seconds(b),
                             point_joules(a) - point_joules(b),
                             sram_counts(sweep, &first->platform, &second->platform)
                                 ? (double)(a->result.sram_bytes - b->result.sram_bytes)
                                 : 0};
    bool better = false;
    for (int i = 0; i < COUNT_OF(excess); i++) {
        if (excess[i] > 0)
            return false;
        better |= excess[i] < 0;
    }
    return better;
}

void sweep_mark_front(Sweep *sweep) {
    Point *end = sweep->points.items + sweep->points.count;
    for (Point *first = sweep->points.items, *last; first < end; first = last) {
        for (last = first; last < end && last->model == first->model;)
            last++;
        for (Point *point = first; point < last; point++) {
            point->best = point->result.status == POINT_OK && point->result.npu_operators;
            for (const Point *other = first; point->best && other < last; other++)
                point->best = !dominates(sweep, other, point);
        }
    }
}

bool sweep_has_limits(const Sweep *sweep) {
    return isfinite(sweep->max_seconds) || isfinite(sweep->max_sram);
}

// The CPU's time is an estimate for unoptimised firmware, which a real build beats. So it can show that a point meets a
// limit, but not that it misses one.
LimitVerdict limit_verdict(const Sweep *sweep, const Point *point) {
    const PointResult *result = &point->result;
    if (result->status != POINT_OK || point_seconds(point) > sweep->max_seconds ||
        (double)result->sram_bytes > sweep->max_sram)
        return LIMITS_MISSED;
    int64_t on_chip = point->options.target.platform.capacity.sram_bytes;
    double room = on_chip ? fmin(sweep->max_sram, (double)on_chip) : sweep->max_sram;
    bool cpu_decides = point_whole_seconds(point) > sweep->max_seconds ||
                       (result->cpu_left_out && isfinite(sweep->max_seconds)) ||
                       (double)(result->sram_bytes + result->cpu_sram_bytes) > room;
    return cpu_decides || (sweep_has_limits(sweep) && !result->npu_operators) ? LIMITS_UNDECIDED : LIMITS_MET;
}

const Point **sweep_choose(Arena *arena, const Sweep *sweep) {
    const Point **chosen = NEW_ARRAY(arena, const Point *, sweep->arguments->files.count);
    FOR_EACH (point, &sweep->points) {
        const Point *best = chosen[point->model];
        const NpuConfig *npu = point->options.target.npu;
        int order = best ? npu_compare_sizes(npu, best->options.target.npu) : -1;
        if (limit_verdict(sweep, point) == LIMITS_MET &&
            (order < 0 || (order == 0 && point_seconds(point) < point_seconds(best))))
            chosen[point->model] = point;
    }
    return chosen;
}

// Each once, in the order of the table.
static void tell_platforms(Arena *arena, const Sweep *sweep, int model, cJSON *array) {
    const char *names = NULL;
    Map seen = {0};
    FOR_EACH (point, &sweep->points) {
        const char *name = point->options.target.platform.name;
        if (point->model != model || limit_verdict(sweep, point) != LIMITS_MET ||
            map_find(&seen, map_text_key(name)) == 0)
            continue;
        *map_slot(arena, &seen, map_text_key(name)) = 0;
        json_add_text(array, NULL, name);
        names = names ? arena_printf(arena, "%s, %s", names, name) : name;
    }
    say(sweep->arguments->results, "The platforms that will do: %s.\n", names);
}

void sweep_tell_choice(Arena *arena, const Sweep *sweep, const Point *const *chosen, cJSON *report) {
    FILE *stream = sweep->arguments->results;
    cJSON *array = cJSON_AddArrayToObject(report, "smallest");
    for (int model = 0; model < sweep->arguments->files.count; model++) {
        const Point *point = chosen[model];
        const char *path = sweep->arguments->files.items[model];
        cJSON *object = json_append_object(array);
        json_add_text(object, "model", path);
        json_add_text(object, "npu", point ? point->options.target.npu->name : NULL);
        if (!point)
            continue;
        json_add_integer(object, "point", point - sweep->points.items);
        json_add_text(object, "platform", point->options.target.platform.name);
        say(stream, "The smallest NPU %s %s is the ", sweep_has_limits(sweep) ? "within the limits for" : "that fits",
            path);
        say_styled(stream, STYLE_GOOD, "%s", point->options.target.npu->name);
        if (sweep->compares_platforms)
            say_styled(stream, STYLE_GOOD, " of %s", point->options.target.platform.name);
        say(stream, ": %s (an estimated %s with the CPU's work), %s of SRAM", seconds_text(arena, point_seconds(point)),
            seconds_text(arena, point_whole_seconds(point)), bytes_text(arena, point->result.sram_bytes));
        if (point->options.target.dedicated_cache)
            say(stream, ", beside an arena of %s in external memory", bytes_text(arena, point->result.arena_bytes));
        say(stream, ".\n");
        if (sweep->compares_platforms)
            tell_platforms(arena, sweep, model, json_add_array(object, "platforms"));
    }
}

static Point with_budget(Arena *arena, const Sweep *sweep, Point point, int64_t bytes) {
    point.options.optimise = OPTIMISE_PERFORMANCE;
    point.options.threads = sweep->arguments->options.threads;
    point.options.budget_is_only_a_limit = point.shares_budget = false;
    point.options.target.has_arena_cache_size = true;
    point.options.target.arena_cache_size = min64(bytes, target_sram_limit(&point.options.target));
    point_compute(arena, sweep, &point);
    return point;
}

// Finds how much SRAM the fastest schedule takes, and then tries the very budget that it advises.
static const char *advise_on_time(Arena *arena, const Sweep *sweep, const Point *fastest) {
    Point ample = with_budget(arena, sweep, *fastest, INT64_MAX);
    if (ample.result.status != POINT_OK)
        return "";
    if (point_seconds(&ample) >= point_seconds(fastest))
        return ", and more SRAM does not make it faster";
    if (point_whole_seconds(&ample) > sweep->max_seconds)
        return arena_printf(arena, ", and %s with all the SRAM that it can use",
                            seconds_text(arena, point_seconds(&ample)));
    int64_t bytes = fastest->options.target.dedicated_cache ? ample.result.sram_bytes : ample.result.arena_bytes;
    Point advised = with_budget(arena, sweep, *fastest, divide_up(bytes, 1024) * 1024);
    if (advised.result.status != POINT_OK || point_whole_seconds(&advised) > sweep->max_seconds)
        advised = ample;
    return arena_printf(arena, ". With --optimise Performance --arena-cache-size %lld it takes %s and %s of SRAM",
                        (long long)advised.options.target.arena_cache_size,
                        seconds_text(arena, point_seconds(&advised)), bytes_text(arena, advised.result.sram_bytes));
}

static const char *explain_miss(Arena *arena, const Sweep *sweep, int model) {
    const Point *fastest = NULL, *leanest = NULL, *too_big = NULL;
    FOR_EACH (point, &sweep->points) {
        if (point->model != model)
            continue;
        if (point->result.status != POINT_OK) {
            too_big = too_big ? too_big : point;
            continue;
        }
        if (!fastest || point_seconds(point) < point_seconds(fastest))
            fastest = point;
        if (point_seconds(point) <= sweep->max_seconds &&
            (!leanest || point->result.sram_bytes < leanest->result.sram_bytes))
            leanest = point;
    }
    if (leanest)
        return arena_printf(arena, "the least SRAM of any that is fast enough is %s",
                            bytes_text(arena, leanest->result.sram_bytes));
    if (!fastest)
        return too_big ? arena_printf(arena, "the first says: %s", too_big->result.message) : "there is none";
    const Target *target = &fastest->options.target;
    return arena_printf(arena, "the fastest takes %s, on %s%s", seconds_text(arena, point_seconds(fastest)),
                        sweep->compares_platforms ? target->platform.name
                                                  : arena_printf(arena, "the %s", target->npu->name),
                        advise_on_time(arena, sweep, fastest));
}

static bool refuse_model(Arena *arena, const Sweep *sweep, int model, Error *error) {
    const char *path = sweep->arguments->files.items[model];
    FOR_EACH (point, &sweep->points) {
        if (point->model != model || limit_verdict(sweep, point) != LIMITS_UNDECIDED)
            continue;
        return FAIL_CHECK(error, "%s: no verdict, since %s; 'npusim run' says why operators are left on the CPU", path,
                          point->result.npu_operators ? "the NPU's part meets the limits, but the CPU's could miss them"
                                                      : "nothing runs on the NPU");
    }
    return FAIL_CHECK(error, "%s: no point %s; %s", path, sweep_has_limits(sweep) ? "meets the limits" : "fits",
                      explain_miss(arena, sweep, model));
}

bool sweep_judge(Arena *arena, const Sweep *sweep, const Point *const *chosen, Error *error) {
    FOR_EACH (point, &sweep->points)
        if (point->result.status == POINT_FAILED)
            return FAIL_CHECK(error, "on the %s: %s", point->options.target.npu->name, point->result.message);
    for (int model = 0; model < sweep->arguments->files.count; model++)
        if (!chosen[model])
            return refuse_model(arena, sweep, model, error);
    return true;
}
