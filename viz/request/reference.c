#include "viz/request/reference.h"

#include "compiler/api/details.h"

typedef struct {
    const Samples *inputs, *outputs;
    NpusimSimulation **references; // one for each worker
    int repeat;
} ReferenceRun;

static bool interpret_sample(void *context, int sample, int worker, Error *error) {
    const ReferenceRun *job = context;
    return samples_run_one(job->references[worker], job->inputs, job->outputs, sample, job->repeat, error);
}

bool reference_run_samples(Arena *arena, const Arguments *arguments, const NpusimModel *source, const Samples *inputs,
                           int repeat, Samples *outputs, Error *error) {
    const Model *network = model_details(source).network;
    int workers = samples_workers(arguments, inputs);
    ReferenceRun job = {inputs, outputs, NEW_ARRAY(arena, NpusimSimulation *, workers), repeat};
    NpusimError failure;
    bool done = samples_make_outputs(arena, model_entry(network), inputs, outputs, error);
    samples_find_blockers(arena, network, model_entry(network), outputs);
    FOR_EACH (series, &inputs->kept)
        PUSH(arena, &outputs->kept, *series);
    FOR_EACH (series, &outputs->kept)
        done = done && series_make_room(arena, series, inputs->count, error);
    for (int i = 0; done && i < workers; i++)
        done = (job.references[i] = npusim_reference(source, &failure)) != NULL || FROM_LIBRARY(error, &failure);
    done = done && samples_for_each(arguments, inputs, interpret_sample, &job, error);
    for (int i = 0; i < workers; i++)
        npusim_simulation_free(job.references[i]);
    return done;
}
