#include "viz/cli/commands.h"
#include "viz/request/accuracy.h"
#include "viz/request/output_folder.h"
#include "viz/request/runtime_notes.h"
#include "viz/request/save.h"
#include "viz/request/simulation.h"
#include "viz/request/summary.h"

static bool save_values(Arena *arena, const Simulation *simulation, Error *error) {
    const Arguments *arguments = simulation->arguments;
    if (arguments->timing_only)
        return true;
    if (simulation->subject->compiled->format != FILE_PAYLOAD)
        return samples_save_outputs(arena, arguments, &simulation->outputs, error);
    if (!arguments->output_dir)
        return true;
    NumberedFiles files = {0};
    for (int region = 0; region < REGION_COUNT; region++) {
        NumberedFile file = {.name = arena_printf(arena, "region_%d.bin", region)};
        file.contents.data = npusim_region(simulation->first, region, &file.contents.size);
        if (file.contents.data)
            PUSH(arena, &files, file);
    }
    return output_folder_save(arena, arguments, FAMILY_OUTPUTS, &files, error);
}

// Where nothing runs on the NPU, equal values say nothing about it.
static bool is_judged(const Simulation *simulation) {
    return simulation->mismatch || simulation->coverage.tests_npu;
}

static bool save_run_report(const Simulation *simulation, const Accuracy *accuracy, Error *error) {
    if (!simulation->arguments->json)
        return true;
    bool exact = !simulation->mismatch;
    cJSON *report = report_create(simulation->arguments);
    report_add_run(report, simulation->subject->model, simulation->first, simulation->inputs->count,
                   is_judged(simulation) ? &exact : NULL);
    accuracy_add_to_report(report, accuracy, simulation->inputs);
    report_add_cpu_estimate(report, simulation->subject->model, &simulation_result(simulation)->counters);
    return save_json(simulation->arguments, report, error);
}

static void print_verdict(Arena *arena, FILE *stream, const Simulation *simulation) {
    const Findings *findings = &simulation_result(simulation)->findings;
    const Samples *inputs = simulation->inputs;
    Style style = findings->hazards.count ? STYLE_BAD : findings->warnings.count ? STYLE_WARNING : STYLE_GOOD;
    say(stream, "Checker   ");
    say_styled(stream, style, "%s", summary_findings_text(arena, findings));
    putc('\n', stream);
    if (!simulation->outputs.tensors.count)
        return;
    const char *data = inputs->random      ? "random input"
                       : inputs->count > 1 ? counted_text(arena, inputs->count, "sample")
                                           : "the given input";
    say(stream, "Values    ");
    if (is_judged(simulation)) {
        bool exact = !simulation->mismatch;
        say_styled(stream, exact ? STYLE_GOOD : STYLE_BAD, exact ? "bit-exact" : "NOT exact");
        say(stream, " against the reference, on %s\n", data);
        if (exact)
            summary_print_untested(arena, stream, &simulation->coverage);
    } else if (simulation->compared) {
        summary_print_not_judged(stream, &simulation->coverage);
    } else if (simulation->subject->compiled->format == FILE_PTE) {
        say(stream, "from %s; 'npusim verify' on a .bpte compares them with PyTorch's\n", data);
    } else {
        say(stream, "from %s; 'npusim verify MODEL --compiled FILE' compares them with the source's\n", data);
    }
}

static bool report_run(Arena *arena, const Simulation *simulation, const Labels *labels, Error *error) {
    const Arguments *arguments = simulation->arguments;
    Accuracy accuracy;
    if (!save_values(arena, simulation, error) ||
        !accuracy_measure(arena, arguments, labels, &simulation->outputs, &accuracy, error) ||
        !save_run_report(simulation, &accuracy, error))
        return false;
    summary_print(arena, arguments->results, simulation->subject,
                  arguments->no_timing ? NULL : &simulation_result(simulation)->counters,
                  arguments->show_cpu_operations);
    runtime_notes_print(arguments->results, simulation->subject->model);
    samples_print_outputs(arena, arguments->results, &simulation->outputs);
    print_verdict(arena, arguments->results, simulation);
    accuracy_print(arena, arguments->results, &accuracy);
    return simulation_judge(simulation, error) && subject_fits(simulation->subject, error);
}

static bool read_data(Arena *arena, const Arguments *arguments, const Subject *subject, Samples *inputs, Labels *labels,
                      Error *error) {
    const Graph *graph = subject->compiled->graph;
    return labels_prepare(arena, arguments, graph, labels, error) &&
           samples_read_inputs(arena, arguments, graph, inputs, error) &&
           samples_choose_kept(arena, arguments, subject->source ? model_entry(subject->source) : NULL, &inputs->kept,
                               error) &&
           labels_read(arena, arguments, inputs, labels, error);
}

static bool run_file(Arena *arena, const Arguments *arguments, Error *error) {
    if (arguments->timing_only && arguments->no_timing)
        return FAIL(error, "--timing-only and --no-timing together leave nothing to simulate");
    static const char *const for_values[] = {"input", "output-dir", "dequantise", "labels", "confusion", "save-tensor"};
    for (int i = 0; arguments->timing_only && i < COUNT_OF(for_values); i++)
        if (arguments_given(arguments, for_values[i]))
            say_note("--%s has no effect with --timing-only, which computes no values", for_values[i]);
    Subject subject;
    Samples inputs;
    Labels labels = {0};
    if (!subject_open(arena, arguments, arguments->files.items[0], &subject, error) ||
        !(arguments->timing_only || read_data(arena, arguments, &subject, &inputs, &labels, error)))
        return false;
    Simulation simulation;
    Error unsaved;
    bool ran = simulation_run(arena, arguments, &subject, arguments->timing_only ? NULL : &inputs, &simulation, error);
    // An illegal stream still gets its report, which has the fault among the hazards.
    if (!ran && error->kind == ERROR_CHECK && !save_run_report(&simulation, &(Accuracy){0}, &unsaved))
        say_error("%s", unsaved.message);
    bool passed = ran && report_run(arena, &simulation, &labels, error);
    simulation_free(&simulation);
    return passed;
}

const Command run_command = {
    .name = "run",
    .bit = FOR_RUN,
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Simulate one inference: values, cycles and checks",
    .description = "Simulates a model on the NPU, counts its cycles and checks its command stream. A source network is "
                   "compiled first, and its outputs are compared with the reference interpreter's. An input with a "
                   "leading sample axis is a data set, and floats given to a quantised input are quantised.",
    .examples = {{"models/kws.json --accelerator-config ethos-u55-128", "Compile, simulate and test a network"},
                 {"model_vela.tflite --platform corstone-300 --json -", "Time a file that Vela compiled"},
                 {"model.tflite --input photos --resize crop --normalise -1..1 --labels folders",
                  "Accuracy on a folder for each class"},
                 {"stream.bin --region 0=weights.bin --region 1=arena.bin --output-dir after",
                  "Run a bare driver payload"}},
    .run = run_file,
};
