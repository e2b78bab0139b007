#include "compiler/api/recording.h"

#include "common/image/load.h"
#include "compiler/verify/attribution.h"
#include "sim/analysis/unroll.h"

#include <string.h>

// What a jump passes over is recorded as changing nothing, so that the history has an entry for each listed step.
static bool record_step(void *context, Simulator *simulator, Step step) {
    const Recording *recording = context;
    const int *first_steps = recording->layers.first_steps;
    if (recording->staged)
        staging_plant(recording->staged, simulator, step);
    history_record(recording->history, step);
    for (int i = step.operator_index + 1; i < simulator_next_step(simulator).operator_index; i++) {
        int stream = recording->compiled->operators.items[i].stream;
        for (int operation = 0; operation < first_steps[i + 1] - first_steps[i]; operation++)
            history_record(recording->history, (Step){i, stream, stream == NO_STREAM ? NO_OPERATION : operation});
    }
    return true;
}

static const char *keep_message(Arena *arena, const char *what, const Error *error) {
    return arena_printf(arena, "%s: %s", what, error->message);
}

static Reference *run_reference(Arena *arena, Recording *recording, const void *const *inputs) {
    recording->uncompared =
        "there is no source network to compare with; open the source, with --compiled for this file";
    if (!recording->source)
        return NULL;
    const Graph *graph = model_entry(recording->source);
    Error error;
    Reference *reference = network_reference(arena, recording->source, &error);
    for (int i = 0; reference && i < graph->inputs.count; i++) {
        const Tensor *tensor = &graph->tensors.items[graph->inputs.items[i]];
        if (!tensor->data)
            memcpy(reference_input(reference, i), inputs[i], tensor_bytes(tensor));
    }
    if (reference && (recording->staged || reference_run(reference, &error)))
        return reference;
    recording->uncompared = keep_message(arena, "the reference cannot run the source", &error);
    return NULL;
}

static bool step_forward(Simulator *simulator, Error *error) {
    Step step = simulator_next_step(simulator);
    return simulator_step(simulator, error) &&
           (step.stream != NO_STREAM || simulator_next_step(simulator).operator_index > step.operator_index ||
            FAIL(error, "only the first turn of a loop is shown"));
}

// The rest of the inference is no input's, so nothing else is compared.
static bool compare_staged(Arena *arena, Recording *recording, Reference *reference, Error *error) {
    const Image *compiled = recording->compiled;
    Matching *matching = &recording->matching;
    if (!staging_run(recording->staged, recording->source, compiled, reference, recording->simulator, &matching->first,
                     error))
        return false;
    matching->differs = true;
    matching->streams = NEW_ARRAY(arena, Match *, compiled->streams.count);
    for (int i = 0; i < compiled->streams.count; i++)
        matching->streams[i] = NEW_ARRAY(arena, Match, compiled->streams.items[i].operations.count);
    matching->streams[matching->first.stream][matching->first.operation] =
        (Match){MATCH_DIFFERS, .tensor = matching->first.tensor};
    return true;
}

static void run_values(Arena *arena, Recording *recording, const void *const *inputs) {
    Error error;
    recording->history = history_create(arena, recording->compiled, recording->simulator, &error);
    if (!recording->history) {
        recording->trouble = keep_message(arena, "No values", &error);
        return;
    }
    Reference *reference = run_reference(arena, recording, inputs);
    bool ran =
        !reference || (recording->staged ? compare_staged(arena, recording, reference, &error)
                                         : match_operations(arena, recording->source, reference, recording->compiled,
                                                            recording->simulator, &recording->matching, &error));
    while (ran && !simulator_finished(recording->simulator))
        ran = step_forward(recording->simulator, &error);
    if (!ran)
        recording->trouble = keep_message(arena, "The values end early", &error);
    if (reference) {
        recording->reference = ran ? reference : NULL;
        recording->uncompared = ran ? NULL : "the run did not reach its end";
    }
}

// Without a kernel for some CPU operator, there is still the time.
static bool create_simulator(Arena *arena, Recording *recording, const void *const *inputs, Error *error) {
    SimulatorOptions options = {recording->platform, .record_operations = true, .after_step = record_step,
                                .context = recording};
    recording->simulator = simulator_create(recording->compiled, &options, error);
    if (!recording->simulator) {
        recording->trouble = keep_message(arena, "No values", error);
        options.skip_values = true;
        recording->simulator = simulator_create(recording->compiled, &options, error);
        return recording->simulator != NULL;
    }
    const Graph *graph = recording->compiled->graph;
    for (int i = 0; i < graph->inputs.count; i++)
        memcpy(simulator_input(recording->simulator, i), inputs[i],
               tensor_bytes(&graph->tensors.items[graph->inputs.items[i]]));
    return true;
}

static void simulate(Arena *arena, Recording *recording, const void *const *inputs) {
    Error error;
    if (!simulator_start(recording->simulator, &error)) {
        recording->trouble = keep_message(arena, "It cannot run", &error);
        return;
    }
    if (!recording->trouble)
        run_values(arena, recording, inputs);
    if (!liveness_of(arena, recording->compiled, &recording->layers, &recording->liveness, &error))
        recording->liveness = (Liveness){0};
}

static const char *name_of(const NpusimModel *model, const char *fallback) {
    const char *path = model ? model_details(model).path : NULL;
    return path ? path : fallback;
}

// For a file that was compiled elsewhere.
static bool tie_to_source(Arena *arena, Recording *recording, const RecordingRequest *request, Error *error) {
    const char *difference = interface_difference(arena, model_entry(recording->source), recording->compiled);
    if (difference)
        return FAIL(error, "%s was not compiled from %s: %s", name_of(request->compiled, "the model"),
                    name_of(request->source, "this source"), difference);
    // A file that is wrong cannot be given its source's operators, and keeps the layers that its addresses suggest.
    Image *attributed = NEW(arena, Image);
    Error unmatched;
    if (recording->compiled->source_map.operators.count == 0 &&
        attribute_to_source(arena, recording->source, recording->compiled, attributed, &unmatched))
        recording->compiled = attributed;
    return true;
}

static bool stage(Arena *arena, Recording *recording, const RecordingRequest *request, Error *error) {
    if (!recording->source)
        return FAIL(error, "there is no source network to differ from; open the source, with --compiled for this file");
    StagedDifference *staged = NEW(arena, StagedDifference);
    recording->staged = staged;
    return stage_difference(arena, recording->source, recording->compiled, recording->platform, request->seed, staged,
                            error);
}

Recording *recording_create(Arena *arena, const RecordingRequest *request, Error *error) {
    ModelDetails details = model_details(request->compiled);
    Recording *recording = NEW(arena, Recording);
    *recording = (Recording){.compiled = details.compiled,
                             .platform = &details.target->platform,
                             .source = request->source ? model_details(request->source).network : NULL,
                             .uncompared = "there are no values to compare"};
    if (recording->source && !details.compilation && !tie_to_source(arena, recording, request, error))
        return NULL;
    bool is_ready = !request->stages_difference || stage(arena, recording, request, error);
    const void *const *inputs = recording->staged ? recording->staged->difference.network_inputs : request->inputs;
    recording->compiled = is_ready ? unroll_branches(arena, recording->compiled, inputs, error) : NULL;
    if (recording->compiled)
        recording->layers = layers_of(arena, recording->compiled);
    if (!recording->compiled || !create_simulator(arena, recording, inputs, error)) {
        error_prefix(error, "%s", name_of(request->compiled, name_of(request->source, "the model")));
        return NULL;
    }
    simulate(arena, recording, inputs);
    recording->result = simulator_result(recording->simulator);
    recording->replay = replay_create(arena, recording->compiled, recording->platform, recording->result);
    return recording;
}

void recording_destroy(Recording *recording) {
    if (recording)
        simulator_destroy(recording->simulator);
}

const void *recording_tensor(const Recording *recording, int tensor) {
    Place place = recording->compiled->places[tensor];
    if (!recording->history)
        return NULL;
    return place.store == NO_STORE ? simulator_tensor(recording->simulator, tensor)
                                   : history_store(recording->history, MEMORY_AFTER, place.store) + place.offset;
}

const void *recording_reference_tensor(const Recording *recording, int tensor) {
    return recording->reference ? reference_tensor(recording->reference, tensor) : NULL;
}
