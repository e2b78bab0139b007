#include "viz/cli/commands.h"
#include "viz/export/names.h"
#include "viz/request/runtime_notes.h"
#include "viz/request/save.h"
#include "viz/request/simulation.h"
#include "viz/request/summary.h"

#include <string.h>
#include <unistd.h>

// A file that cannot be run is still checked, since it is bound for firmware.
static bool check_without_running(Arena *arena, const Subject *subject, Error *error) {
    Findings findings;
    if (model_details(subject->model).findings)
        return true;
    return model_check(arena, subject->model, &findings, error) &&
           summary_judge_findings(subject->path, &findings, error);
}

// Only a CPU operator that npusim cannot compute is an excuse for having no test vector.
static bool make_test_vector(Arena *arena, const Arguments *arguments, Export *export, Error *error) {
    Simulation simulation;
    Error cause;
    if (!samples_read_inputs(arena, arguments, export->subject->compiled->graph, &export->inputs, error))
        return false;
    if (export->inputs.count > 1)
        return FAIL(error, "--input holds %d samples, and a test vector is one", export->inputs.count);
    export->has_test_vector = simulation_run(arena, arguments, export->subject, &export->inputs, &simulation, &cause) &&
                              simulation_judge(&simulation, &cause);
    export->outputs = simulation.outputs;
    simulation_free(&simulation);
    if (!export->has_test_vector && cause.kind == ERROR_CHECK)
        return FAIL_CHECK(error, "%s", cause.message);
    if (export->has_test_vector)
        samples_warn_of_blockers(&export->outputs);
    else
        say_warning("there is no test vector: %s", cause.message);
    return export->has_test_vector || check_without_running(arena, export->subject, error);
}

// An earlier export's test vector would pass for this one's.
static void remove_test_vector(Arena *arena, const Arguments *arguments, const Export *export) {
    const char *path = path_join(arena, arguments->output_dir, arena_printf(arena, "%s_test.c", export->symbol));
    Error protected;
    if (export_wrote(export, path) && save_allowed(arguments, path, &protected))
        unlink(path);
    if (access(path, F_OK) == 0)
        say_warning("%s is no part of this export", path);
}

static bool save_sources(Arena *arena, const Arguments *arguments, const Export *export, Error *error) {
    static const struct {
        const char *ending;
        void (*write)(Arena *arena, FILE *stream, const Export *export);
    } files[] = {{".h", export_write_header}, {".c", export_write_model}, {"_test.c", export_write_test_vector}};
    OutputFile outputs[COUNT_OF(files)];
    const char *paths = "";
    int count = export->has_test_vector ? 3 : 2, started = 0;
    for (; started < count; started++) {
        const char *name = arena_printf(arena, "%s%s", export->symbol, files[started].ending);
        const char *path = path_join(arena, arguments->output_dir, name);
        if (!save_allowed(arguments, path, error) || !export_may_write(arguments, export, path, error) ||
            !save_start(arguments, path, &outputs[started], error))
            break;
        files[started].write(arena, outputs[started].stream, export);
        paths = arena_printf(arena, "%s%s%s", paths, started ? ", " : "", path);
    }
    if (!save_finish_together(outputs, started, started == count, error))
        return false;
    if (!export->has_test_vector)
        remove_test_vector(arena, arguments, export);
    summary_print(arena, arguments->results, export->subject, NULL, arguments->show_cpu_operations);
    runtime_notes_print(arguments->results, export->subject->model);
    if (export->subject->compiled->format == FILE_TFLITE)
        say(arguments->results, "Arena     %s is enough for TensorFlow Lite Micro\n",
            bytes_text(arena, export->arena.total));
    say(arguments->results, "Wrote     %s\n", paths);
    return true;
}

static cJSON *make_report(const Arguments *arguments, const Export *export) {
    cJSON *report = report_create(arguments);
    report_add_model(report, export->subject->model);
    report_add_runtime(report, export->subject->model);
    json_add_text(report, "symbol", export->symbol);
    if (export->subject->compiled->format != FILE_TFLITE)
        return report;
    json_add_integer(report, "runtime_arena_bytes", export->arena.total);
    cJSON *array = cJSON_AddArrayToObject(report, "resolver");
    FOR_EACH (entry, &export->operators) {
        cJSON *object = json_append_object(array);
        json_add_text(object, "operator", entry->kind);
        json_add_text(object, "method", entry->method);
    }
    return report;
}

// Only of those that the summary's "Runtime" lines will not name, such as custom operators.
static void warn_of_missing_kernels(Arena *arena, const Export *export) {
    MicroDifferences differences = model_runtime_differences(arena, export->subject->model);
    FOR_EACH (entry, &export->operators) {
        bool told = false;
        FOR_EACH (difference, &differences)
            told |= difference->verdict.outcome == MICRO_REFUSES && difference->left_to_runtime &&
                    strcmp(op_code_name(difference->code), entry->kind) == 0;
        if (!entry->method && !told)
            say_warning("%s: TensorFlow Lite Micro has no kernel for %s, so the firmware must bring its own",
                        export->subject->path, entry->kind);
    }
}

static bool export_model(Arena *arena, const Arguments *arguments, Error *error) {
    Subject subject;
    Export export = {.subject = &subject, .section = arguments->section, .alignment = arguments->alignment};
    if (export.alignment & (export.alignment - 1))
        return FAIL(error, "--alignment: %d is not a power of two", export.alignment);
    if (!subject_open(arena, arguments, arguments->files.items[0], &subject, error) || !subject_fits(&subject, error) ||
        !export_choose_names(arena, arguments, &export, error))
        return false;
    if (subject.compiled->format != FILE_TFLITE && subject.compiled->format != FILE_PTE)
        return FAIL(error, "%s: TensorFlow Lite Micro cannot load raw output or a bare payload; give a .tflite",
                    subject.path);
    if (subject.compiled->format == FILE_TFLITE) {
        export.arena = runtime_arena(subject.compiled->model);
        export.operators = runtime_resolver_entries(arena, subject.compiled->model);
    }
    warn_of_missing_kernels(arena, &export);
    return make_test_vector(arena, arguments, &export, error) && save_sources(arena, arguments, &export, error) &&
           save_json(arguments, make_report(arguments, &export), error);
}

const Command export_command = {
    .name = "export",
    .bit = FOR_EXPORT,
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Write a model as C source for firmware",
    .description = "Writes <symbol>.c with the compiled model as an aligned array, <symbol>.h with the arena's size, "
                   "the operator resolver's calls and the inputs' and outputs' quantisation, and <symbol>_test.c with "
                   "a test vector. All three compile as C and as C++.",
    .examples = {{"models/kws.json --accelerator-config ethos-u55-128", "Write output/kws.c and its companions"},
                 {"model_vela.tflite --symbol detector --section .nn_model --input frame.npy",
                  "A file that is compiled already, with a test vector of your own"}},
    .run = export_model,
};
