#include "common/formats/escape.h"
#include "viz/cli/commands.h"
#include "viz/request/save.h"
#include "viz/sweep/plot.h"
#include "viz/sweep/results.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static void print_jobs(const Sweep *sweep) {
    for (int job = 0; job < sweep->points.count; job++) {
        escape_shell(stdout, program_invocation_name);
        printf(" sweep --job %d", job);
        for (char **word = sweep->arguments->words + 1; *word; word++) {
            putchar(' ');
            escape_shell(stdout, *word);
        }
        putchar('\n');
    }
}

static bool dominates(const Point *a, const Point *b) {
    // The table of NPUs runs from the smallest to the largest.
    const NpuConfig *a_npu = a->options.target.npu, *b_npu = b->options.target.npu;
    double a_time = point_seconds(a), b_time = point_seconds(b);
    int64_t a_sram = a->result.sram_bytes, b_sram = b->result.sram_bytes;
    // Work left on the CPU is not in the figures, so leaving more there is no way to win.
    return a->result.status == POINT_OK && a->result.cpu_operators <= b->result.cpu_operators &&
           npu_compare_sizes(a_npu, b_npu) <= 0 && a_time <= b_time && a_sram <= b_sram &&
           (npu_compare_sizes(a_npu, b_npu) < 0 || a_time < b_time || a_sram < b_sram);
}

static void mark_best(Sweep *sweep) {
    Point *end = sweep->points.items + sweep->points.count;
    for (Point *first = sweep->points.items, *last; first < end; first = last) {
        for (last = first; last < end && last->model == first->model && last->hardware == first->hardware;)
            last++;
        for (Point *point = first; point < last; point++) {
            point->best = point->result.status == POINT_OK && point->result.npu_operators;
            for (const Point *other = first; point->best && other < last; other++)
                point->best = !dominates(other, point);
        }
    }
}

static bool has_limits(const Sweep *sweep) {
    return isfinite(sweep->max_seconds) || isfinite(sweep->max_sram);
}

typedef enum { LIMITS_MISSED, LIMITS_UNDECIDED, LIMITS_MET } LimitVerdict;

// The figures leave the CPU's work out. So they can show that a point with such work misses a limit, but seldom that
// it meets one.
static LimitVerdict limit_verdict(const Sweep *sweep, const Point *point) {
    const PointResult *result = &point->result;
    if (result->status != POINT_OK || point_seconds(point) > sweep->max_seconds ||
        (double)result->sram_bytes > sweep->max_sram)
        return LIMITS_MISSED;
    bool cpu_decides = (result->cpu_operators && isfinite(sweep->max_seconds)) ||
                       (double)(result->sram_bytes + result->cpu_sram_bytes) > sweep->max_sram;
    return cpu_decides || (has_limits(sweep) && !result->npu_operators) ? LIMITS_UNDECIDED : LIMITS_MET;
}

static const char *remark_on(const Point *point, LimitVerdict verdict) {
    if (point->result.status != POINT_OK)
        return point_status_name(point->result.status);
    if (verdict == LIMITS_MISSED)
        return "over a limit";
    if (!point->result.npu_operators)
        return "nothing on the NPU";
    return verdict == LIMITS_UNDECIDED ? "no verdict: CPU work" : point->best ? "*" : NULL;
}

static void add_figures(Table *table, const Point *point) {
    const PointResult *result = &point->result;
    const double figures[] = {(double)result->cycles,
                              point_seconds(point),
                              100.0 * (double)result->macs / (double)result->cycles / point->options.target.npu->macs,
                              (double)result->sram_bytes,
                              (double)result->arena_bytes,
                              (double)result->flash_bytes,
                              (double)result->cpu_operators};
    for (int i = 0; i < COUNT_OF(figures); i++)
        table_real(table, result->status == POINT_OK ? figures[i] : NAN);
}

// On a terminal, a column of choices appears only where there was a choice.
static Table make_table(Arena *arena, const Sweep *sweep) {
    const Arguments *arguments = sweep->arguments;
    const SweepArguments *given = &arguments->sweep;
    const Column columns[] = {{arguments->files.count > 1 ? "Model" : NULL, "model", COLUMN_TEXT},
                              {"NPU", "npu", COLUMN_TEXT},
                              {given->system_configs.count > 1 ? "System" : NULL, "system_config", COLUMN_TEXT},
                              {given->platforms.count > 1 ? "Platform" : NULL, "platform", COLUMN_TEXT},
                              {"Memory mode", "memory_mode", COLUMN_TEXT},
                              {given->goals.count > 1 ? "Goal" : NULL, "optimise", COLUMN_TEXT},
                              {given->budgets.count > 1 ? "Budget" : NULL, "budget_bytes", COLUMN_BYTES},
                              {"Cycles", "cycles", COLUMN_COUNT},
                              {"Time", "seconds", COLUMN_SECONDS},
                              {"MAC use", "mac_use_percent", COLUMN_PERCENT},
                              {"SRAM", "sram_bytes", COLUMN_BYTES},
                              {NULL, "arena_bytes", COLUMN_BYTES},
                              {"Flash", "flash_bytes", COLUMN_BYTES},
                              {"On CPU", "cpu_operators", COLUMN_COUNT},
                              {NULL, "best", COLUMN_COUNT},
                              {NULL, "within_limits", COLUMN_COUNT},
                              {NULL, "status", COLUMN_TEXT},
                              {NULL, "message", COLUMN_TEXT},
                              {"", NULL, COLUMN_TEXT}};
    Table table = {.arena = arena, .columns = arena_copy(arena, columns, sizeof columns), COUNT_OF(columns)};
    FOR_EACH (point, &sweep->points) {
        const Target *target = &point->options.target;
        LimitVerdict verdict = limit_verdict(sweep, point);
        table_text(&table, arguments->files.items[point->model]);
        table_text(&table, target->npu->name);
        table_text(&table, target->system_config);
        table_text(&table, target->platform.name);
        table_text(&table, target->memory_mode);
        table_text(&table, point->request.optimise_size ? "Size" : "Performance");
        table_real(&table, target->has_arena_cache_size ? (double)target->arena_cache_size : NAN);
        add_figures(&table, point);
        table_integer(&table, point->best);
        table_real(&table, verdict == LIMITS_UNDECIDED ? NAN : (double)(verdict == LIMITS_MET));
        table_text(&table, point_status_name(point->result.status));
        table_text(&table, point->result.message);
        table_text(&table, remark_on(point, verdict));
        table_style(&table, verdict == LIMITS_MET && point->result.npu_operators ? STYLE_GOOD : STYLE_WARNING);
    }
    return table;
}

// For each model, the fastest point of the smallest NPU that meets the limits, or NULL.
static const Point **choose_smallest(Arena *arena, const Sweep *sweep) {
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

static void tell_smallest(Arena *arena, const Sweep *sweep, const Point *const *chosen, cJSON *report) {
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
        say(stream, "The smallest NPU within the limits for %s is the ", path);
        say_styled(stream, STYLE_GOOD, "%s", point->options.target.npu->name);
        say(stream, ": %s%s, %s of SRAM", seconds_text(arena, point_seconds(point)),
            point->result.cpu_operators ? " and the CPU's time" : "", bytes_text(arena, point->result.sram_bytes));
        if (point->options.target.dedicated_cache)
            say(stream, ", beside an arena of %s in external memory", bytes_text(arena, point->result.arena_bytes));
        say(stream, ".\n");
    }
}

static bool save_plot(Arena *arena, const Sweep *sweep, Error *error) {
    OutputFile output;
    if (!sweep->arguments->sweep.plot)
        return true;
    if (!save_start(sweep->arguments, sweep->arguments->sweep.plot, &output, error))
        return false;
    sweep_write_plot(arena, output.stream, sweep);
    return save_finish(&output, error);
}

static bool refuse_model(Arena *arena, const Sweep *sweep, int model, Error *error) {
    const char *path = sweep->arguments->files.items[model];
    FOR_EACH (point, &sweep->points) {
        if (point->model != model || limit_verdict(sweep, point) != LIMITS_UNDECIDED)
            continue;
        return FAIL_CHECK(error, "%s: no verdict, since %s; 'npusim run' says why operators are left on the CPU", path,
                          point->result.npu_operators
                              ? "the NPU's part meets the limits, but the CPU's is not counted and could miss them"
                              : "nothing runs on the NPU");
    }
    double fastest = INFINITY;
    FOR_EACH (point, &sweep->points)
        if (point->model == model && point->result.status == POINT_OK)
            fastest = fmin(fastest, point_seconds(point));
    if (isfinite(fastest) && fastest > sweep->max_seconds)
        return FAIL_CHECK(error, "%s: no point meets the limits; the fastest takes %s", path,
                          seconds_text(arena, fastest));
    return FAIL_CHECK(error, "%s: no point %s; '--optimise Size --effort 3' with no budget shows the least SRAM", path,
                      has_limits(sweep) ? "meets the limits" : "fits");
}

static bool judge(Arena *arena, const Sweep *sweep, const Point *const *chosen, Error *error) {
    FOR_EACH (point, &sweep->points)
        if (point->result.status == POINT_FAILED)
            return FAIL_CHECK(error, "on the %s: %s", point->options.target.npu->name, point->result.message);
    for (int model = 0; model < sweep->arguments->files.count; model++)
        if (!chosen[model])
            return refuse_model(arena, sweep, model, error);
    return true;
}

static bool report_sweep(Arena *arena, Sweep *sweep, Error *error) {
    const Arguments *arguments = sweep->arguments;
    mark_best(sweep);
    Table table = make_table(arena, sweep);
    table_print(arguments->results, &table);
    say_styled(arguments->results, STYLE_FAINT, "* A best trade-off of NPU size, time and SRAM.\n");
    const Point **chosen = choose_smallest(arena, sweep);
    cJSON *report = report_create(arguments);
    json_add_table(report, "points", &table);
    if (has_limits(sweep))
        tell_smallest(arena, sweep, chosen, report);
    return save_json(arguments, report, error) && save_csv(arguments, &table, error) &&
           save_plot(arena, sweep, error) && judge(arena, sweep, chosen, error);
}

static bool run_job(Arena *arena, const Sweep *sweep, int job, Error *error) {
    if (job >= sweep->points.count)
        return FAIL(error, "--job: this sweep has jobs 0 to %d", sweep->points.count - 1);
    point_recall(arena, sweep, &sweep->points.items[job], false);
    return points_compute(arena, sweep, &sweep->points.items[job], 1, error);
}

static bool run_sweep(Arena *arena, const Arguments *arguments, Error *error) {
    const SweepArguments *given = &arguments->sweep;
    static const char *const other_formats[] = {".png", ".jpg", ".jpeg", ".pdf"};
    for (int i = 0; given->plot && i < COUNT_OF(other_formats); i++)
        if (path_has_extension(given->plot, other_formats[i]))
            return FAIL(error, "--plot writes SVG, so '%s' should end in .svg", given->plot);
    Sweep sweep;
    if (!sweep_plan(arena, arguments, &sweep, error))
        return false;
    // A printed job repeats the whole command line, --print-jobs included.
    if (given->job >= 0)
        return run_job(arena, &sweep, given->job, error);
    if (given->print_jobs) {
        print_jobs(&sweep);
        return true;
    }
    int done = 0;
    FOR_EACH (point, &sweep.points) {
        point_recall(arena, &sweep, point, given->merge);
        done += point->result.status != POINT_PENDING;
    }
    if (given->merge && done < sweep.points.count)
        return FAIL(error,
                    "%s has the results of only %d of the %d jobs; run the rest, or drop --merge to run them here",
                    arguments->output_dir, done, sweep.points.count);
    if (done && !given->merge)
        say_note("%d of the %d points are done already, in %s", done, sweep.points.count, arguments->output_dir);
    return points_compute(arena, &sweep, sweep.points.items, sweep.points.count, error) &&
           report_sweep(arena, &sweep, error);
}

const Command sweep_command = {
    .name = "sweep",
    .bit = FOR_SWEEP,
    .operands = "MODEL...",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .summary = "Compare NPU sizes, platforms and budgets",
    .description = "Compiles and simulates each model for every combination of the lists below, on all cores, and "
                   "marks the best trade-offs. Each result is saved as it comes, so the same command resumes a sweep "
                   "that was interrupted. The time of CPU operators is not counted, so a point that has any gets no "
                   "verdict on --max-latency.",
    .examples = {{"models/kws.json --max-latency 200us --max-sram 32K", "The smallest NPU that will do"},
                 {"model.tflite --arena-cache-size 64K,128K,256K --csv sweep.csv --plot sweep.svg",
                  "What more SRAM buys"},
                 {"model.tflite --print-jobs | parallel", "Let GNU parallel share the work out"},
                 {"model.tflite --merge", "Then report on its results"}},
    .run = run_sweep,
};
