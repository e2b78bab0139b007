#include "viz/cli/commands.h"
#include "viz/request/runtime_notes.h"
#include "viz/request/save.h"
#include "viz/request/summary.h"
#include "viz/vela/summary_csv.h"
#include "viz/vela/verbose.h"

#include <string.h>

static void disable_passes(const VelaArguments *vela, CompileOptions *options) {
    if (vela->disable_cascading)
        options->disabled[SWITCH_CASCADE] = true;
    if (vela->disable_buffering)
        options->disabled[SWITCH_PREFETCH_WEIGHTS] = true;
    if (vela->disable_chaining)
        options->disabled[SWITCH_CHAIN] = true;
    if (vela->disable_fwd)
        options->disabled[SWITCH_FAST_WEIGHTS] = true;
    if (vela->disable_ifm_reuse)
        options->disabled[SWITCH_REUSE_INPUTS] = true;
}

// A section's name comes from a user's file, and must not lead out of the folder.
static const char *summary_path(Arena *arena, const char *stem, const Target *target) {
    char *name = arena_printf(arena, "%s", target->system_config);
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
    return arena_printf(arena, "%s_summary_%s.csv", stem, name);
}

static bool save_compiled(Arena *arena, const Arguments *arguments, const Subject *subject, const char *const paths[2],
                          const Measurement *measurement, Error *error) {
    Bytes file = subject->compilation->file;
    if (path_has_extension(paths[0], ".npz")) {
        NpusimError failure;
        const NpusimModel *raw = model_free_with(arena, npusim_raw_output(subject->model, &failure));
        if (!raw)
            return FROM_LIBRARY(error, &failure);
        file = model_details(raw).file;
    }
    const char *all[] = {paths[0], paths[1], arguments->save_schedule};
    OutputFile outputs[COUNT_OF(all)];
    int count = arguments->save_schedule ? 3 : 2;
    for (int i = 0; i < count; i++)
        if (!save_start(arguments, all[i], &outputs[i], error))
            return save_finish_together(outputs, i, false, error);
    fwrite(file.data, 1, file.size, outputs[0].stream);
    summary_csv_write(arena, outputs[1].stream, subject, measurement);
    if (count == 3)
        fputs(subject->compilation->schedule_file, outputs[2].stream);
    return save_finish_together(outputs, count, true, error);
}

static bool run_on_compiled(Arena *arena, const Arguments *outer, const char *name, const char *path, Error *error) {
    const Command *command = command_named(arena, name, error);
    char *words[] = {(char *)name, "--", (char *)path, NULL};
    Arguments arguments;
    if (!command || !arguments_parse(arena, command, words, &arguments, error))
        return false;
    arguments.options = outer->options;
    arguments.signature = outer->signature;
    arguments.input_files = outer->input_files;
    arguments.results = outer->results;
    bool done = command->run(arena, &arguments, error);
    putc('\n', arguments.results);
    return done;
}

static bool read_schedule(Arena *arena, const Arguments *arguments, CompileOptions *options, Error *error) {
    static const char *const replaced[] = {"optimise", "effort"};
    for (int i = 0; i < COUNT_OF(replaced); i++)
        if (arguments_given(arguments, replaced[i]))
            say_note("--%s has no effect, since %s has the decisions", replaced[i], arguments->schedule);
    return file_read(arena, arguments->schedule, &options->schedule_file, error);
}

static bool compile_and_dump(Arena *arena, const Arguments *arguments, const char *stem, Subject *subject,
                             Verbose *verbose, Error *error) {
    if (!subject_open_source(arena, arguments, arguments->files.items[0], subject, error) ||
        !verbose_start(arena, arguments, subject, verbose, error))
        return false;
    disable_passes(&arguments->vela, &subject->options);
    subject->options.separate_persistent_region = arguments->vela.separate_persistent_region;
    subject->options.saves_schedule = arguments->save_schedule != NULL;
    if (arguments->schedule && !read_schedule(arena, arguments, &subject->options, error))
        return false;
    bool compiled = subject_compile(arena, subject, error);
    return verbose_save_dumps(verbose, stem, error) && compiled;
}

static bool compile_model(Arena *arena, const Arguments *arguments, Error *error) {
    const char *stem = path_join(arena, arguments->output_dir, path_stem(arena, arguments->files.items[0]));
    Subject subject;
    Verbose verbose;
    Measurement measurement;
    bool raw = strcmp(arguments->vela.output_format, "raw") == 0;
    if (arguments->vela.separate_persistent_region && !raw)
        return FAIL(error,
                    "--separate-persistent-region needs --output-format raw, since TFLite Micro has no such region");
    if (!compile_and_dump(arena, arguments, stem, &subject, &verbose, error) ||
        !summary_judge_findings(subject.path, model_details(subject.model).findings, error) ||
        !measure_compiled(&subject, &measurement, error))
        return false;
    const char *paths[] = {arena_printf(arena, "%s_vela.%s", stem, raw ? "npz" : "tflite"),
                           summary_path(arena, stem, subject.target)};
    if (!save_compiled(arena, arguments, &subject, paths, &measurement, error) ||
        !verbose_print(&verbose, &subject, stem, paths[0], run_on_compiled, error))
        return false;
    summary_print(arena, arguments->results, &subject, &measurement.counters, arguments->show_cpu_operations);
    runtime_notes_print(arguments->results, subject.model);
    say(arguments->results, "Wrote     %s, %s\n", paths[0], paths[1]);
    if (arguments->save_schedule && strcmp(arguments->save_schedule, "-") != 0)
        say(arguments->results, "Wrote     %s\n", arguments->save_schedule);
    if (is_named_vela(arguments->words[0]))
        summary_print_as_vela(arguments->results, &subject);

    cJSON *report = report_create(arguments);
    json_add_text(report, "compiled", paths[0]);
    json_add_text(report, "summary", paths[1]);
    report_add_model(report, subject.model);
    report_add_runtime(report, subject.model);
    report_add_timing(report, subject.target, &measurement.counters);
    return save_json(arguments, report, error);
}

const Command compile_command = {
    .name = "compile",
    .bit = FOR_COMPILE,
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Compile a network for firmware, in place of Vela",
    .description = "Writes <stem>_vela.tflite, or with --output-format raw <stem>_vela.npz, and "
                   "<stem>_summary_<system-config>.csv. It takes Vela's options and has Vela's defaults. The cycles "
                   "that it reports are simulated, not estimated.",
    .examples = {{"models/kws.json --accelerator-config ethos-u55-128", "Write output/kws_vela.tflite"},
                 {"model.tflite --config Arm/vela.ini --system-config Ethos_U55_High_End_Embedded "
                  "--memory-mode Shared_Sram --arena-cache-size 256K",
                  "The fewest cycles within 256 KiB of SRAM"}},
    .run = compile_model,
};
