#include "viz/request/simulation.h"

#include "common/graph/values.h"
#include "viz/request/reference.h"
#include "viz/request/summary.h"

#include <inttypes.h>
#include <string.h>

// Values can add to the findings, as when an accumulator overflows. This remembers the sample that drew the most.
static void note_findings(SampleFindings *most, const NpusimSimulation *simulation, int sample) {
    const Findings *findings = &simulation_latest_result(simulation)->findings;
    int count = findings->hazards.count + findings->warnings.count;
    if (count > most->count || (count == most->count && sample < most->sample))
        *most = (SampleFindings){sample, count};
}

static bool simulate_on(const Simulation *all, NpusimSimulation *simulation, int sample, Error *error) {
    return samples_run_one(simulation, all->inputs, &all->outputs, sample, all->arguments->repeat, error);
}

static bool simulate_sample(void *context, int sample, int worker, Error *error) {
    const Simulation *all = context;
    // The worker's own simulation needs the state that the first sample leaves.
    if (sample == 0 && all->inputs->continuous && all->workers && !simulate_on(all, all->others[worker], 0, error))
        return false;
    if (!simulate_on(all, sample == 0 ? all->first : all->others[worker], sample, error))
        return false;
    if (sample > 0)
        note_findings(&all->most_findings[worker], all->others[worker], sample);
    return true;
}

static bool prepare(Arena *arena, Simulation *all, NpusimMode mode, Error *error) {
    const NpusimModel *model = all->subject->model;
    NpusimError failure;
    bool made = (all->first = npusim_simulate(model, mode, &failure)) != NULL;
    all->workers = all->inputs->count > 1 ? samples_workers(all->arguments, all->inputs) : 0;
    all->others = NEW_ARRAY(arena, NpusimSimulation *, all->workers);
    all->most_findings = NEW_ARRAY(arena, SampleFindings, all->workers);
    for (int i = 0; made && i < all->workers; i++)
        made = (all->others[i] = npusim_simulate(model, NPUSIM_NO_TIMING, &failure)) != NULL;
    return made || FROM_LIBRARY(error, &failure);
}

// Runs that sample again in place of the first, so that the findings reported are its own.
static bool replay_worst_sample(Simulation *all, Error *error) {
    SampleFindings worst = {0};
    note_findings(&worst, all->first, 0);
    for (const SampleFindings *most = all->most_findings; most < all->most_findings + all->workers; most++)
        if (most->count > worst.count || (most->count == worst.count && most->sample < worst.sample))
            worst = *most;
    for (int sample = 1; all->inputs->continuous && sample < worst.sample; sample++)
        if (!simulate_on(all, all->first, sample, error))
            return false;
    return worst.sample == 0 || simulate_on(all, all->first, worst.sample, error);
}

static const char *describe_mismatch(Arena *arena, const Samples *expected, const Samples *outputs, int sample,
                                     int output) {
    const Tensor *tensor = expected->tensors.items[output].tensor;
    const uint8_t *want = sample_data(expected, sample, output), *got = sample_data(outputs, sample, output);
    int64_t byte = 0;
    while (want[byte] == got[byte])
        byte++;
    int64_t element = byte / type_bytes(tensor->type);
    Tensor stored = {.type = tensor->type};
    return arena_printf(arena, "%soutput %d ('%s') has %.10g at element %" PRId64 ", where the reference has %.10g",
                        expected->count > 1 ? arena_printf(arena, "for sample %d, ", sample) : "", output, tensor->name,
                        tensor_real_value(&stored, got, element), element, tensor_real_value(&stored, want, element));
}

static Coverage measure_coverage(Arena *arena, const Simulation *all) {
    const Image *compiled = all->subject->compiled;
    const RunResult **results = NEW_ARRAY(arena, const RunResult *, all->workers + 1);
    for (int i = 0; i < all->workers; i++)
        results[i] = simulation_latest_result(all->others[i]);
    results[all->workers] = simulation_result(all);
    return coverage_of(compiled, results, all->workers + 1, image_blocked_outputs(arena, compiled));
}

static bool compare_with_reference(Arena *arena, Simulation *all, Error *error) {
    Samples expected;
    if (!reference_run_samples(arena, all->arguments, all->subject->loaded, all->inputs, 1, &expected, error))
        return false;
    all->compared = true;
    all->outputs.kept = expected.kept;
    all->coverage = measure_coverage(arena, all);
    for (int sample = 0; sample < expected.count; sample++) {
        for (int i = 0; i < expected.tensors.count; i++) {
            size_t bytes = (size_t)tensor_bytes(expected.tensors.items[i].tensor);
            if (!all->outputs.tensors.items[i].blocker &&
                memcmp(sample_data(&expected, sample, i), sample_data(&all->outputs, sample, i), bytes) != 0) {
                all->mismatch = describe_mismatch(arena, &expected, &all->outputs, sample, i);
                return true;
            }
        }
    }
    return true;
}

bool simulation_run(Arena *arena, const Arguments *arguments, const Subject *subject, const Samples *inputs,
                    Simulation *simulation, Error *error) {
    static const Samples no_values = {.count = 1};
    *simulation = (Simulation){arguments, subject, inputs ? inputs : &no_values, .outputs = no_values};
    NpusimMode mode = !inputs ? NPUSIM_TIMING_ONLY : arguments->no_timing ? NPUSIM_NO_TIMING : NPUSIM_FULL;
    if (inputs && !samples_make_outputs(arena, subject->compiled->graph, inputs, &simulation->outputs, error))
        return false;
    samples_find_blockers(arena, subject->compiled->model, subject->compiled->graph, &simulation->outputs);
    return prepare(arena, simulation, mode, error) &&
           samples_for_each(arguments, simulation->inputs, simulate_sample, simulation, error) &&
           replay_worst_sample(simulation, error) &&
           (!inputs || !subject->source || compare_with_reference(arena, simulation, error));
}

void simulation_free(Simulation *simulation) {
    npusim_simulation_free(simulation->first);
    for (int i = 0; i < simulation->workers; i++)
        npusim_simulation_free(simulation->others[i]);
}

const RunResult *simulation_result(const Simulation *simulation) {
    return simulation_latest_result(simulation->first);
}

bool simulation_judge(const Simulation *simulation, Error *error) {
    const char *path = simulation->subject->path;
    return summary_judge_findings(path, &simulation_result(simulation)->findings, error) &&
           (!simulation->mismatch ||
            FAIL_CHECK(error, "%s: %s; 'npusim verify' names the first operator that goes wrong", path,
                       simulation->mismatch));
}
