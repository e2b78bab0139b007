#include "common/formats/escape.h"
#include "compiler/profile/page.h"
#include "compiler/profile/trace.h"
#include "compiler/verify/attribution.h"
#include "sim/timing/timing.h"
#include "viz/cli/commands.h"
#include "viz/cli/recompile.h"
#include "viz/request/save.h"
#include "viz/request/summary.h"

#include <string.h>

static void report_counters(cJSON *report, const Profile *profile) {
    PmuCounter counters[PMU_COUNTER_COUNT];
    timing_model(profile->compiled->npu)->pmu_counters(&profile->counters, counters);
    cJSON *object = cJSON_AddObjectToObject(report, "pmu");
    for (int i = 0; i < PMU_COUNTER_COUNT; i++)
        json_add_integer(object, counters[i].event, counters[i].value);
}

static Table bounds_table(Arena *arena, const Profile *profile) {
    static const Column columns[] = {
        {"Bound by", "name", COLUMN_TEXT}, {"Cycles", "cycles", COLUMN_COUNT}, {"Share", "share", COLUMN_PERCENT}};
    Table table = TABLE(arena, columns);
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        int64_t cycles = profile->total.by_bound[bound];
        table_text(&table, profile_bound_name(arena, profile, bound));
        table_integer(&table, cycles);
        table_real(&table, cycles ? 100.0 * (double)cycles / (double)profile->total.cycles : 0);
    }
    return table;
}

static cJSON *build_report(Arena *arena, const Arguments *arguments, const Subject *subject, const Profile *profile) {
    cJSON *report = report_create(arguments);
    if (arguments->compiled)
        json_add_text(report, "compiled", arguments->compiled);
    subject_report(report, subject);
    summary_report_timing(report, subject, &profile->counters);
    report_counters(report, profile);
    summary_report_findings(report, subject->compiled, &profile->findings);
    StringList verdict = profile_verdict(arena, profile);
    cJSON *lines = cJSON_AddArrayToObject(report, "verdict");
    FOR_EACH (line, &verdict)
        cJSON_AddItemToArray(lines, cJSON_CreateString(*line));

    Table bounds = bounds_table(arena, profile), table = profile_table(arena, profile);
    json_add_table(report, "bounds", &bounds);
    profile_add_total(&table, profile);
    cJSON *operators = json_add_table(report, "operators", &table);
    cJSON_AddItemToObject(report, "total", cJSON_DetachItemFromArray(operators, table_rows(&table) - 1));
    return report;
}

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
    Table operators = profile_table(arena, profile), bounds = bounds_table(arena, profile);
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

static bool save_page(Arena *arena, const Arguments *arguments, const Subject *subject, const Profile *profile,
                      cJSON *report, Error *error) {
    if (subject->source) {
        Table curve = recompile_for_sram_curve(arena, subject, profile->total.cycles);
        json_add_table(report, "sram_curve", &curve);
    }
    OutputFile output;
    if (!save_start(arguments, arguments->html, &output, error))
        return false;
    // The page is for other people, who need not learn the sender's folders.
    cJSON *path = cJSON_DetachItemFromObject(report, "file");
    json_add_text(report, "file", basename(subject->path));
    page_write(output.stream, profile, report);
    cJSON_ReplaceItemInObject(report, "file", path);
    return save_finish(&output, error);
}

static bool save_trace(const Arguments *arguments, const Profile *profile, Error *error) {
    OutputFile output;
    if (!save_start(arguments, arguments->trace, &output, error))
        return false;
    trace_write(output.stream, profile);
    return save_finish(&output, error);
}

static bool show_profile(Arena *arena, const Arguments *arguments, const Subject *subject, const Profile *profile,
                         Error *error) {
    cJSON *report = build_report(arena, arguments, subject, profile);
    summary_print(arena, arguments->results, subject, &profile->counters, arguments->show_cpu_operations);
    putc('\n', arguments->results);
    Table table;
    if (arguments->each_pass) {
        table = recompile_without_each_pass(arena, subject, profile->total.cycles);
        json_add_table(report, "passes", &table);
        print_savings(arguments->results, &table);
    } else {
        table = profile_table(arena, profile);
        print_profile(arena, arguments->results, profile);
    }
    if (!save_csv(arguments, &table, error) || (arguments->trace && !save_trace(arguments, profile, error)) ||
        (arguments->html && !save_page(arena, arguments, subject, profile, report, error))) {
        cJSON_Delete(report);
        return false;
    }
    return save_json(arguments, report, error);
}

static bool open_with_source(Arena *arena, const Arguments *arguments, Subject *subject, Error *error) {
    if (arguments->each_pass)
        return FAIL(error, "--each-pass compiles the model itself, so it cannot go with --compiled");
    Subject source;
    if (!subject_open_source(arena, arguments, arguments->files.items[0], &source, error) ||
        !subject_open_compiled(arena, arguments, arguments->compiled, subject, error))
        return false;
    Image *attributed = NEW(arena, Image);
    if (!attribute_to_source(arena, source.source, subject->compiled, attributed, error))
        return FAIL_IN(error, "%s cannot be matched to %s", subject->path, source.path);
    subject->compiled = attributed;
    return true;
}

static bool open_subject(Arena *arena, const Arguments *arguments, Subject *subject, Error *error) {
    const char *path = arguments->files.items[0];
    if (arguments->compiled)
        return open_with_source(arena, arguments, subject, error);
    if (arguments->each_pass)
        return subject_open_source(arena, arguments, path, subject, error) && subject_compile(arena, subject, error);
    return subject_open(arena, arguments, path, subject, error);
}

static bool profile_file(Arena *arena, const Arguments *arguments, Error *error) {
    Subject subject;
    if (!open_subject(arena, arguments, &subject, error))
        return false;
    const char *path = subject.path;
    const Profile *profile = profile_create(arena, subject.compiled, &subject.target->platform, error);
    if (!profile)
        return FAIL_IN(error, "%s", path);
    return show_profile(arena, arguments, &subject, profile, error) &&
           summary_judge_findings(path, &profile->findings, error);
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
