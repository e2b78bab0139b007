#include "common/graph/values.h"
#include "viz/cli/commands.h"
#include "viz/cli/reference.h"
#include "viz/cli/save.h"
#include "viz/cli/summary.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const Arguments *arguments;
    Subject subject;
    Samples inputs, outputs; // both are empty with --timing-only
    // The first sample has a simulation to itself, since time does not depend on values. Each worker has one more.
    NpusimSimulation *first, **others;
    int workers;
    const char *mismatch; // with the reference, or NULL
    bool compared;
} Run;

static bool simulate_sample(void *context, int sample, int worker, Error *error) {
    const Run *run = context;
    NpusimSimulation *simulation = sample == 0 ? run->first : run->others[worker];
    NpusimError failure;
    for (int i = 0; i < run->inputs.tensors.count; i++)
        memcpy(npusim_input(simulation, i), sample_data(&run->inputs, sample, i),
               npusim_input_info(run->subject.model, i).bytes);
    for (int round = 0; round < run->arguments->repeat; round++) {
        npusim_reset(simulation);
        if (!npusim_run(simulation, &failure))
            return FROM_LIBRARY(error, &failure);
    }
    for (int i = 0; i < run->outputs.tensors.count; i++)
        memcpy(sample_data(&run->outputs, sample, i), npusim_output(simulation, i),
               npusim_output_info(run->subject.model, i).bytes);
    return true;
}

static bool prepare(Arena *arena, Run *run, Error *error) {
    const Arguments *arguments = run->arguments;
    const Graph *graph = run->subject.compiled->graph;
    run->inputs = run->outputs = (Samples){.count = 1};
    if (!arguments->timing_only && !(samples_read_inputs(arena, arguments, graph, &run->inputs, error) &&
                                     samples_make_outputs(arena, graph, &run->inputs, &run->outputs, error)))
        return false;
    NpusimMode mode = arguments->timing_only ? NPUSIM_TIMING_ONLY
                      : arguments->no_timing ? NPUSIM_NO_TIMING
                                             : NPUSIM_FULL;
    NpusimError failure;
    bool made = (run->first = npusim_simulate(run->subject.model, mode, &failure)) != NULL;
    run->workers = run->inputs.count > 1 ? samples_workers(arguments, &run->inputs) : 0;
    run->others = NEW_ARRAY(arena, NpusimSimulation *, run->workers);
    for (int i = 0; made && i < run->workers; i++)
        made = (run->others[i] = npusim_simulate(run->subject.model, NPUSIM_NO_TIMING, &failure)) != NULL;
    return made || FROM_LIBRARY(error, &failure);
}

static const char *describe_mismatch(Arena *arena, const Run *run, const Samples *expected, int sample, int output) {
    const Tensor *tensor = expected->tensors.items[output].tensor;
    const uint8_t *want = sample_data(expected, sample, output), *got = sample_data(&run->outputs, sample, output);
    int64_t byte = 0;
    while (want[byte] == got[byte])
        byte++;
    int64_t element = byte / type_bytes(tensor->type);
    Tensor stored = {.type = tensor->type};
    return arena_printf(arena, "%soutput %d ('%s') has %g at element %" PRId64 ", where the reference has %g",
                        expected->count > 1 ? arena_printf(arena, "for sample %d, ", sample) : "", output, tensor->name,
                        tensor_real_value(&stored, got, element), element, tensor_real_value(&stored, want, element));
}

static bool compare_with_reference(Arena *arena, Run *run, Error *error) {
    Samples expected;
    run->compared = run->subject.source && !run->arguments->timing_only;
    if (!run->compared)
        return true;
    if (!reference_run_samples(arena, run->arguments, run->subject.source, &run->inputs, 1, &expected, error))
        return FAIL_IN(error, "%s", run->subject.path);
    for (int sample = 0; sample < expected.count; sample++) {
        for (int i = 0; i < expected.tensors.count; i++) {
            size_t bytes = (size_t)tensor_bytes(expected.tensors.items[i].tensor);
            if (memcmp(sample_data(&expected, sample, i), sample_data(&run->outputs, sample, i), bytes) != 0) {
                run->mismatch = describe_mismatch(arena, run, &expected, sample, i);
                return true;
            }
        }
    }
    return true;
}

static bool save_regions(Arena *arena, const Run *run, Error *error) {
    for (int region = 0; run->arguments->output_dir && region < REGION_COUNT; region++) {
        Bytes contents;
        contents.data = npusim_region(run->first, region, &contents.size);
        const char *path = path_join(arena, run->arguments->output_dir, arena_printf(arena, "region_%d.bin", region));
        if (contents.data && !save_bytes(run->arguments, path, contents, error))
            return false;
    }
    return true;
}

static void print_verdict(Arena *arena, FILE *stream, const Run *run, const Findings *findings) {
    bool clean = !findings->hazards.count && !findings->warnings.count;
    say(stream, "Checker   ");
    say_styled(stream,
               clean                     ? STYLE_GOOD
               : findings->hazards.count ? STYLE_BAD
                                         : STYLE_WARNING,
               "%s, %s", counted_text(arena, findings->hazards.count, "hazard"),
               counted_text(arena, findings->warnings.count, "warning"));
    putc('\n', stream);
    if (!run->outputs.tensors.count)
        return;
    const char *data = run->inputs.random      ? "random input"
                       : run->inputs.count > 1 ? counted_text(arena, run->inputs.count, "sample")
                                               : "the given input";
    say(stream, "Values    ");
    if (run->compared) {
        say_styled(stream, run->mismatch ? STYLE_BAD : STYLE_GOOD, run->mismatch ? "NOT exact" : "bit-exact");
        say(stream, " against the reference, on %s\n", data);
    } else {
        say(stream, "from %s; 'npusim verify MODEL --compiled FILE' compares them with the source's\n", data);
    }
}

// The simulation that has the most to report: a later sample may overflow an accumulator where the first does not.
static const Findings *findings_of(const Run *run) {
    const Findings *most = &simulator_result(run->first->simulator)->findings;
    for (int i = 0; i < run->workers; i++) {
        const Findings *other = &simulator_result(run->others[i]->simulator)->findings;
        if (run->others[i]->has_result && other->warnings.count > most->warnings.count)
            most = other;
    }
    return most;
}

static bool save_report(const Run *run, Error *error) {
    if (!run->arguments->json)
        return true;
    cJSON *report = report_create(run->arguments);
    subject_report(report, &run->subject);
    cJSON_AddItemToObject(report, "exact", run->compared ? cJSON_CreateBool(!run->mismatch) : cJSON_CreateNull());
    summary_report_timing(report, &run->subject, &simulator_result(run->first->simulator)->counters);
    summary_report_findings(report, run->subject.compiled, findings_of(run));
    samples_report(report, &run->inputs, &run->outputs);
    return save_json(run->arguments, report, error);
}

static bool simulate_and_report(Arena *arena, Run *run, Error *error) {
    const Arguments *arguments = run->arguments;
    if (!samples_for_each(arguments, &run->inputs, simulate_sample, run, error)) {
        // An illegal stream still gets its report, which has it among the hazards.
        Error unsaved;
        if (error->kind == ERROR_CHECK && !save_report(run, &unsaved))
            say_error("%s", unsaved.message);
        return false;
    }
    if (!compare_with_reference(arena, run, error) || !samples_save_outputs(arena, arguments, &run->outputs, error) ||
        !save_regions(arena, run, error) || !save_report(run, error))
        return false;
    const TimingCounters *counters = &simulator_result(run->first->simulator)->counters;
    summary_print(arena, arguments->results, &run->subject, arguments->no_timing ? NULL : counters,
                  arguments->show_cpu_operations);
    samples_print_outputs(arena, arguments->results, &run->outputs);
    print_verdict(arena, arguments->results, run, findings_of(run));
    if (!summary_judge_findings(run->subject.path, findings_of(run), error))
        return false;
    return !run->mismatch || FAIL_CHECK(error, "%s: %s; 'npusim verify' names the first operator that goes wrong",
                                        run->subject.path, run->mismatch);
}

static bool run_file(Arena *arena, const Arguments *arguments, Error *error) {
    if (arguments->timing_only && arguments->no_timing)
        return FAIL(error, "--timing-only and --no-timing together leave nothing to simulate");
    Run run = {.arguments = arguments};
    bool done = subject_open(arena, arguments, arguments->files.items[0], &run.subject, error) &&
                prepare(arena, &run, error) && simulate_and_report(arena, &run, error);
    npusim_simulation_free(run.first);
    for (int i = 0; i < run.workers; i++)
        npusim_simulation_free(run.others[i]);
    return done;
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
    .examples = {{"models/kws.json --accelerator-config ethos-u55-128", "Compile, simulate and prove a network"},
                 {"model_vela.tflite --platform corstone-300 --json -", "Time a file that Vela compiled"},
                 {"model.tflite --input images.npy --dequantise --output-dir scores", "Real scores for a data set"},
                 {"stream.bin --region 0=weights.bin --region 1=arena.bin --output-dir after",
                  "Run a bare driver payload"}},
    .run = run_file,
};
