#include "common/formats/escape.h"
#include "sim/timing/timing.h"
#include "viz/cli/commands.h"
#include "viz/report/progress.h"
#include "viz/request/save.h"
#include "viz/request/summary.h"

static void print_counters(Arena *arena, FILE *stream, const Profile *profile) {
    static const Column columns[] = {{"PMU event", NULL, COLUMN_TEXT},
                                     {"Count", NULL, COLUMN_COUNT},
                                     {"PMU event", NULL, COLUMN_TEXT},
                                     {"Count", NULL, COLUMN_COUNT}};
    enum { ROWS = PMU_COUNTER_COUNT / 2 };
    _Static_assert(PMU_COUNTER_COUNT % 2 == 0, "the counters fill two columns");
    PmuCounter counters[PMU_COUNTER_COUNT];
    timing_model(profile->compiled->npu)->pmu_counters(&profile->counters, counters);
    Table table = TABLE(arena, columns);
    for (int i = 0; i < PMU_COUNTER_COUNT; i++) {
        const PmuCounter *counter = &counters[i / 2 + i % 2 * ROWS];
        table_text(&table, counter->event);
        table_integer(&table, counter->value);
    }
    table_print(stream, &table);
}

static void print_profile(Arena *arena, FILE *stream, const Profile *profile) {
    Table operators = profile_table(arena, profile), bounds = profile_bounds_table(arena, profile);
    profile_add_total(&operators, profile);
    table_print(stream, &operators);
    if (profile->compiled->source_map.operators.count == 0)
        say_styled(stream, STYLE_FAINT,
                   "The file has no source map, so operators are inferred from its commands. 'npusim profile MODEL "
                   "--compiled FILE' names them.\n");
    putc('\n', stream);
    print_counters(arena, stream, profile);
    putc('\n', stream);
    table_print(stream, &bounds);
    say_styled(stream, STYLE_HEADING, "\nVerdict\n");
    StringList verdict = profile_verdict(arena, profile);
    FOR_EACH (line, &verdict) {
        escape_terminal(stream, *line, false);
        putc('\n', stream);
    }
}

// Most passes have nothing to do on any one model, so people see only the rest.
static void print_savings(FILE *stream, const Table *all) {
    Table shown = {all->arena, all->columns, .column_count = all->column_count};
    for (int row = 0; row < table_rows(all); row++) {
        bool matters = false;
        for (int column = 0; column < all->column_count; column++)
            matters |= all->columns[column].kind != COLUMN_TEXT && table_cell(all, row, column)->number != 0;
        for (int column = 0; matters && column < all->column_count; column++)
            PUSH(shown.arena, &shown.cells, *table_cell(all, row, column));
    }
    table_print(stream, &shown);
    say(stream, "\nEach row compares with compiling without that pass. The other %d change nothing on this model.\n",
        table_rows(all) - table_rows(&shown));
}

static bool show_profile(Arena *arena, const Arguments *arguments, const Subject *subject, NpusimReport *report,
                         Error *error) {
    const ReportDetails *details = report_details(report);
    summary_print(arena, arguments->results, subject, &details->profile->counters, arguments->show_cpu_operations);
    putc('\n', arguments->results);
    if (arguments->each_pass)
        print_savings(arguments->results, &details->table);
    else
        print_profile(arena, arguments->results, details->profile);
    return save_report(arguments, arguments->csv, report, "csv", error) &&
           save_report(arguments, arguments->trace, report, "trace", error) &&
           save_report(arguments, arguments->html, report, "html", error) &&
           save_report(arguments, arguments->json, report, "json", error);
}

// `*source` is NULL for a compiled file on its own.
static bool open_subject(Arena *arena, const Arguments *arguments, Subject *subject, const NpusimModel **source,
                         Error *error) {
    const char *path = arguments->files.items[0];
    if (arguments->compiled && arguments->each_pass)
        return FAIL(error, "--each-pass compiles the model itself, so it cannot go with --compiled");
    bool needs_source = arguments->compiled || arguments->each_pass;
    if (!(needs_source ? subject_open_source : subject_open)(arena, arguments, path, subject, error))
        return false;
    *source = subject->source ? subject->loaded : NULL;
    if (arguments->compiled)
        return subject_open_compiled(arena, arguments, arguments->compiled, subject, error);
    return subject->model || subject_compile(arena, subject, error);
}

static void show_progress(void *bar, int done, int total) {
    if (done > 0) {
        progress_advance(bar);
        return;
    }
    progress_clear(bar);
    *(Progress *)bar = progress_start("Compiling", total);
}

static bool profile_file(Arena *arena, const Arguments *arguments, Error *error) {
    Subject subject;
    const NpusimModel *source;
    if (!open_subject(arena, arguments, &subject, &source, error))
        return false;
    NpusimError failure;
    if (arguments->html && subject.source && !npusim_set(subject.settings, "sram-curve", "true", &failure))
        return FROM_LIBRARY(error, &failure);
    Progress bar = {0};
    npusim_set_progress(subject.settings, show_progress, &bar);
    NpusimReport *report = report_free_with(arena, npusim_profile(subject.model, source, subject.settings, &failure));
    progress_clear(&bar);
    if (!report)
        return FROM_LIBRARY(error, &failure);
    return show_profile(arena, arguments, &subject, report, error) &&
           summary_judge_findings(subject.path, &report_details(report)->profile->findings, error) &&
           subject_fits(&subject, error);
}

const Command profile_command = {
    .name = "profile",
    .bit = FOR_PROFILE,
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Show where the cycles go, and why",
    .description = "Shows each operator's cycles, traffic and live SRAM and what bounds it, the PMU counters, and a "
                   "verdict in words. A source network is compiled first. The time of CPU operators is not included.",
    .examples = {{"models/kws.json --accelerator-config ethos-u55-128", "Find what bounds a network"},
                 {"model.tflite --html profile.html", "One page to send to a colleague"},
                 {"model.tflite --compiled model_vela.tflite --trace trace.json",
                  "Vela's file by source operator, with a timeline for Perfetto"},
                 {"model.tflite --each-pass", "What each compiler pass saves"}},
    .run = profile_file,
};
