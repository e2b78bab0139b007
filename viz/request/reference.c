#include "viz/request/reference.h"

#include "common/ref/tflite/interpreter.h"

#include <string.h>

typedef struct {
    const Graph *graph;
    const Samples *inputs, *outputs;
    Interpreter **interpreters; // one for each worker
    int repeat;
} ReferenceRun;

static bool interpret_sample(void *context, int sample, int worker, Error *error) {
    const ReferenceRun *job = context;
    const Graph *graph = job->graph;
    Interpreter *interpreter = job->interpreters[worker];
    for (int round = 0; round < job->repeat; round++) {
        interpreter_reset(interpreter);
        for (int i = 0; i < graph->inputs.count; i++)
            memcpy(interpreter_tensor(interpreter, graph->inputs.items[i]), sample_data(job->inputs, sample, i),
                   (size_t)tensor_bytes(job->inputs->tensors.items[i].tensor));
        if (!interpreter_run(interpreter, error))
            return false;
    }
    for (int i = 0; i < graph->outputs.count; i++)
        memcpy(sample_data(job->outputs, sample, i), interpreter_tensor(interpreter, graph->outputs.items[i]),
               (size_t)tensor_bytes(job->outputs->tensors.items[i].tensor));
    return true;
}

bool reference_run_samples(Arena *arena, const Arguments *arguments, const Model *model, const Samples *inputs,
                           int repeat, Samples *outputs, Error *error) {
    int workers = samples_workers(arguments, inputs);
    ReferenceRun job = {model_entry(model), inputs, outputs, NEW_ARRAY(arena, Interpreter *, workers), repeat};
    // An interpreter may allocate as it runs, and an arena serves one thread at a time.
    Arena *arenas = NEW_ARRAY(arena, Arena, workers);
    bool done = samples_make_outputs(arena, job.graph, inputs, outputs, error);
    samples_find_blockers(arena, model, job.graph, outputs);
    for (int i = 0; done && i < workers; i++)
        done = (job.interpreters[i] = interpreter_create(&arenas[i], model, NULL, error)) != NULL;
    done = done && samples_for_each(arguments, inputs, interpret_sample, &job, error);
    for (int i = 0; i < workers; i++)
        arena_free(&arenas[i]);
    return done;
}
