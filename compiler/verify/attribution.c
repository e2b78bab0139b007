#include "compiler/verify/attribution.h"

#include "common/base/map.h"
#include "common/image/load.h"
#include "compiler/verify/matching.h"
#include "compiler/verify/trials.h"
#include "sim/analysis/layers.h"

#include <string.h>

typedef struct {
    const Graph *source;
    const Image *compiled;
    Matching matching;
    int *producers; // for each tensor of the source, or NO_SOURCE
    bool *shown;    // for each, whether an operation writes it
    Layers layers;  // as they are guessed from the commands
    int *sources;   // for each layer
} Attribution;

static bool match_on_random_input(Arena *arena, const Model *source, Attribution *work, Error *error) {
    const Graph *graph = work->source;
    const char *difference = interface_difference(arena, graph, work->compiled);
    if (difference)
        return FAIL(error, "%s", difference);
    TrialList trials;
    Reference *reference = network_reference(arena, source, error);
    if (!reference || !trials_make(arena, graph, 1, 1, &trials, error))
        return false;
    Simulator *simulator = simulator_create(work->compiled, &(SimulatorOptions){.skip_timing = true}, error);
    if (!simulator)
        return false;
    for (int i = 0; i < graph->inputs.count; i++) {
        size_t bytes = (size_t)tensor_bytes(&graph->tensors.items[graph->inputs.items[i]]);
        memcpy(reference_input(reference, i), trials.items->inputs[i], bytes);
        memcpy(simulator_input(simulator, i), trials.items->inputs[i], bytes);
    }
    bool ran = reference_run(reference, error) &&
               match_operations(arena, source, reference, work->compiled, simulator, &work->matching, error);
    simulator_destroy(simulator);
    return ran && (!work->matching.differs || FAIL_CHECK(error, "their values differ, and 'npusim verify' says where"));
}

static bool does_work_of(OperationKind kind, OpCode code) {
    if (has_weights(kind))
        return code == OP_CONV_2D || code == OP_DEPTHWISE_CONV_2D || code == OP_FULLY_CONNECTED ||
               code == OP_TRANSPOSE_CONV || code == OP_BATCH_MATMUL || code == OP_MEAN;
    return (kind == OPERATION_MAX_POOL && code == OP_MAX_POOL_2D) || (kind == OPERATION_ADD && code == OP_ADD) ||
           (kind == OPERATION_SUB && code == OP_SUB) || (kind == OPERATION_MUL && code == OP_MUL);
}

// A convolution with a fused activation writes the activation's output, but its cycles are the convolution's.
static int main_operator(const Attribution *work, OperationKind kind, int tensor) {
    enum { MOST_FUSED = 8 };
    for (int step = 0, index = work->producers[tensor]; index != NO_SOURCE && step < MOST_FUSED; step++) {
        const Operator *op = &work->source->operators.items[index];
        if (does_work_of(kind, op->code))
            return index;
        int input = op->inputs.count ? op->inputs.items[0] : -1;
        index = input >= 0 && !work->shown[input] ? work->producers[input] : NO_SOURCE;
    }
    return work->producers[tensor];
}

// Operators that stay on the CPU keep the names of their outputs.
static void attribute_cpu_layers(Arena *arena, Attribution *work, int *operator_sources) {
    Map by_name = {0};
    for (int i = 0; i < work->source->tensors.count; i++)
        *map_slot(arena, &by_name, map_text_key(work->source->tensors.items[i].name)) = i;
    const Graph *graph = work->compiled->graph;
    for (int i = 0; i < graph->operators.count; i++) {
        const Operator *op = &graph->operators.items[i];
        const Tensor *output = is_npu_operator(op) ? NULL : operator_output(graph, op, 0);
        int tensor = output ? map_find(&by_name, map_text_key(output->name)) : -1;
        int source = tensor < 0 ? NO_SOURCE : work->producers[tensor];
        if (source != NO_SOURCE)
            work->shown[tensor] = true;
        bool same = source != NO_SOURCE && work->source->operators.items[source].code == op->code;
        operator_sources[i] = same ? source : NO_SOURCE;
    }
}

// A layer that matches no tensor is a step inside an operator, and belongs with the next layer that does.
static void attribute_npu_layers(Attribution *work) {
    const Image *compiled = work->compiled;
    for (int s = 0; s < compiled->streams.count; s++)
        for (int i = 0; i < compiled->streams.items[s].operations.count; i++)
            if (work->matching.streams[s][i].kind != MATCH_NONE)
                work->shown[work->matching.streams[s][i].tensor] = true;
    for (int s = 0; s < compiled->streams.count; s++) {
        const Stream *stream = &compiled->streams.items[s];
        for (int i = 0; i < stream->operations.count; i++) {
            const Match *match = &work->matching.streams[s][i];
            int *source = &work->sources[work->layers.step_layers[step_of(&work->layers, stream, i)]];
            if (match->kind != MATCH_NONE && *source == NO_SOURCE)
                *source = main_operator(work, stream->operations.items[i].kind, match->tensor);
        }
    }
    for (int layer = work->layers.list.count - 2; layer >= 0; layer--)
        if (work->sources[layer] == NO_SOURCE && !work->layers.list.items[layer].on_cpu)
            work->sources[layer] = work->sources[layer + 1];
}

static int *no_sources(Arena *arena, int count) {
    int *sources = NEW_ARRAY(arena, int, count);
    for (int i = 0; i < count; i++)
        sources[i] = NO_SOURCE;
    return sources;
}

bool attribute_to_source(Arena *arena, const Model *source, const Image *compiled, Image *attributed, Error *error) {
    const Graph *graph = model_entry(source);
    Attribution work = {.source = graph, .compiled = compiled, .layers = layers_of(arena, compiled)};
    if (!match_on_random_input(arena, source, &work, error))
        return false;
    *attributed = *compiled;
    if (compiled->source_map.operators.count)
        return true;
    work.producers = no_sources(arena, graph->tensors.count);
    work.shown = NEW_ARRAY(arena, bool, graph->tensors.count);
    work.sources = no_sources(arena, work.layers.list.count);
    for (int i = 0; i < graph->operators.count; i++)
        FOR_EACH (output, &graph->operators.items[i].outputs)
            work.producers[*output] = i;
    int *operator_sources = no_sources(arena, compiled->operators.count);
    attribute_cpu_layers(arena, &work, operator_sources);
    attribute_npu_layers(&work);

    attributed->operator_sources = operator_sources;
    source_map_name_operators(arena, &attributed->source_map, graph);
    attributed->streams.items =
        arena_copy(arena, compiled->streams.items, (size_t)compiled->streams.count * sizeof(Stream));
    FOR_EACH (stream, &attributed->streams) {
        int *sources = NEW_ARRAY(arena, int, stream->operations.count);
        for (int i = 0; i < stream->operations.count; i++)
            sources[i] = work.sources[work.layers.step_layers[step_of(&work.layers, stream, i)]];
        stream->sources = sources;
    }
    return true;
}
