#include "common/base/text.h"
#include "common/formats/escape.h"
#include "viz/cli/commands.h"
#include "viz/request/save.h"
#include "viz/sweep/plot.h"
#include "viz/sweep/results.h"
#include "viz/sweep/verdict.h"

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
                              point_whole_seconds(point),
                              point_rate(point),
                              point_joules(point) * 1e6,
                              100.0 * (double)result->macs / (double)result->cycles / point->options.target.npu->macs,
                              (double)result->sram_bytes,
                              (double)result->arena_bytes,
                              (double)result->flash_bytes,
                              (double)result->cpu_operators};
    for (int i = 0; i < COUNT_OF(figures); i++)
        table_real(table, result->status == POINT_OK ? figures[i] : NAN);
}

static bool has_energy(const Sweep *sweep) {
    FOR_EACH (point, &sweep->points)
        if (point->options.target.platform.energy.given)
            return true;
    return false;
}

// On a terminal, a column of choices appears only where there was a choice.
static Table make_table(Arena *arena, const Sweep *sweep) {
    const Arguments *arguments = sweep->arguments;
    const SweepArguments *given = &arguments->sweep;
    const Column columns[] = {{arguments->files.count > 1 ? "Model" : NULL, "model", COLUMN_TEXT},
                              {sweep->compares_platforms ? "Platform" : NULL, NULL, COLUMN_TEXT},
                              {"NPU", "npu", COLUMN_TEXT},
                              {given->system_configs.count > 1 ? "System" : NULL, "system_config", COLUMN_TEXT},
                              {NULL, "platform", COLUMN_TEXT},
                              {!sweep->compares_platforms || given->memory_modes.count > 1 ? "Memory mode" : NULL,
                               "memory_mode", COLUMN_TEXT},
                              {given->goals.count > 1 ? "Goal" : NULL, "optimise", COLUMN_TEXT},
                              {given->budgets.count > 1 ? "Budget" : NULL, "budget_bytes", COLUMN_BYTES},
                              {"Cycles", "cycles", COLUMN_COUNT},
                              {"Time", "seconds", COLUMN_SECONDS},
                              {"With CPU (est.)", NULL, COLUMN_SECONDS},
                              {given->fps ? "FPS" : NULL, NULL, COLUMN_REAL},
                              {has_energy(sweep) ? "Energy (uJ)" : NULL, NULL, COLUMN_REAL},
                              {"MAC use", "mac_use_percent", COLUMN_PERCENT},
                              {"SRAM", "sram_bytes", COLUMN_BYTES},
                              {NULL, "arena_bytes", COLUMN_BYTES},
                              {"Flash", "flash_bytes", COLUMN_BYTES},
                              {"On CPU", "cpu_operators", COLUMN_COUNT},
                              {NULL, "best", COLUMN_COUNT},
                              {NULL, "within_limits", COLUMN_COUNT},
                              {NULL, "status", COLUMN_TEXT},
                              {NULL, "message", COLUMN_TEXT},
                              {NULL, "fps", COLUMN_REAL},
                              {NULL, "joules", COLUMN_REAL},
                              {NULL, "estimated_end_to_end_seconds", COLUMN_SECONDS},
                              {NULL, "platform_checked", COLUMN_TEXT},
                              {"", NULL, COLUMN_TEXT}};
    Table table = {.arena = arena, .columns = arena_copy(arena, columns, sizeof columns), COUNT_OF(columns)};
    FOR_EACH (point, &sweep->points) {
        const Target *target = &point->options.target;
        LimitVerdict verdict = limit_verdict(sweep, point);
        table_text(&table, arguments->files.items[point->model]);
        table_text(&table, target->platform.name);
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
        table_real(&table, point_rate(point));
        table_real(&table, point_joules(point));
        table_real(&table, point->result.status == POINT_OK ? point_whole_seconds(point) : NAN);
        table_text(&table, platform_checked_against(&target->platform));
        table_text(&table, remark_on(point, verdict));
        table_style(&table, verdict == LIMITS_MET && point->result.npu_operators ? STYLE_GOOD : STYLE_WARNING);
    }
    return table;
}

// One platform may have been checked with some NPUs and not with others. Names those that share this one's standing.
static const char *npus_checked_alike(Arena *arena, const Sweep *sweep, const Platform *platform) {
    StringList npus = {0};
    const char *text = "";
    bool varies = false;
    FOR_EACH (point, &sweep->points) {
        const Target *target = &point->options.target;
        if (strcmp(target->platform.name, platform->name) != 0)
            continue;
        if (strcmp(platform_checked_against(&target->platform), platform_checked_against(platform)) != 0) {
            varies = true;
        } else if (text_index(target->npu->name, npus.items, npus.count) < 0) {
            text = arena_printf(arena, "%s%s%s", text, npus.count ? ", " : " (with the ", target->npu->name);
            PUSH(arena, &npus, target->npu->name);
        }
    }
    return varies ? arena_printf(arena, "%s)", text) : "";
}

static void say_what_was_checked(Arena *arena, const Sweep *sweep) {
    LIST(const Platform *) told = {0};
    FOR_EACH (point, &sweep->points) {
        const Platform *platform = &point->options.target.platform;
        bool is_new = true;
        FOR_EACH (other, &told)
            is_new &= strcmp((*other)->name, platform->name) != 0 ||
                      strcmp(platform_checked_against(*other), platform_checked_against(platform)) != 0;
        if (!is_new)
            continue;
        PUSH(arena, &told, platform);
        say_styled(sweep->arguments->results, STYLE_FAINT, "%s%s was checked against %s.\n", platform->name,
                   npus_checked_alike(arena, sweep, platform), platform_checked_against(platform));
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

static bool report_sweep(Arena *arena, Sweep *sweep, Error *error) {
    const Arguments *arguments = sweep->arguments;
    sweep_mark_front(sweep);
    Table table = make_table(arena, sweep);
    table_print(arguments->results, &table);
    say_styled(arguments->results, STYLE_FAINT, "* On the front: no other point beats it in %s.\n",
               sweep->compares_platforms ? "NPU size and time or, on one chip, in those and SRAM"
                                         : "NPU size, time and SRAM");
    FOR_EACH (point, &sweep->points)
        if (sweep->compares_platforms && point->result.status == POINT_TOO_BIG)
            say_styled(arguments->results, STYLE_FAINT, "%s\n", point->result.message);
    say_what_was_checked(arena, sweep);
    const Point **chosen = sweep_choose(arena, sweep);
    cJSON *report = report_create(arguments);
    json_add_table(report, "points", &table);
    if (sweep_has_limits(sweep) || sweep->compares_platforms)
        sweep_tell_choice(arena, sweep, chosen, report);
    return save_json(arguments, report, error) && save_csv(arguments, &table, error) &&
           save_plot(arena, sweep, error) && sweep_judge(arena, sweep, chosen, error);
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
    .summary = "Compare boards, NPU sizes and budgets",
    .description =
        "Compiles and simulates each model for every combination of the lists below, on all cores, and "
        "marks the best trade-offs. Each result is saved as it comes, so the same command resumes a sweep "
        "that was interrupted. A limit on time is met only with an estimate for the driver and the CPU operators "
        "added.",
    .examples = {{"models/kws.json --max-latency 200us --max-sram 32K", "The smallest NPU that will do"},
                 {"model.tflite --platform boards --fps 30 --csv sweep.csv --plot sweep.svg",
                  "The boards that will do"},
                 {"model.tflite --print-jobs | parallel", "Let GNU parallel share the work out"},
                 {"model.tflite --merge", "Then report on its results"}},
    .run = run_sweep,
};
