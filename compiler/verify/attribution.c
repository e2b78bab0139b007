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
    bool is_wrong;  // it does not compute its source
} Attribution;

// A wrong operation spoils all that follows it, which then resembles no tensor of the source. So the model is run again
// with that operation's output replaced by the reference's, once for each fault.
typedef struct {
    const Attribution *work;
    const Reference *reference;
    Match **wrong; // for each stream, where each operation that was found wrong belongs; otherwise MATCH_NONE
} Repairs;

static bool repair_output(void *context, Simulator *simulator, Step step) {
    const Repairs *repairs = context;
    if (step.stream == NO_STREAM || repairs->wrong[step.stream][step.operation].kind == MATCH_NONE)
        return true;
    const Match *match = &repairs->wrong[step.stream][step.operation];
    const FeatureMap *ofm = &repairs->work->compiled->streams.items[step.stream].operations.items[step.operation].ofm;
    const Tensor *tensor = &repairs->work->source->tensors.items[match->tensor];
    const uint8_t *values = reference_tensor(repairs->reference, match->tensor);
    int64_t bytes = ofm->element_bytes;
    int32_t ignored;
    Memory *memory = simulator_memory(simulator, step.stream);
    if (!values || bytes != type_bytes(tensor->type) || map_storage(ofm) != STORAGE_MEMORY)
        return true;
    for (int32_t y = 0; y < ofm->extent.height; y++)
        for (int32_t x = 0; x < ofm->extent.width; x++)
            for (int32_t c = 0; c < ofm->extent.depth; c++) {
                int64_t from = match_element(match, y, x, c) * bytes;
                if (from >= 0 && from < tensor_bytes(tensor) && datapath_read_element(ofm, memory, y, x, c, &ignored))
                    memcpy(memory->regions[ofm->region].data + element_offset(ofm, y, x, c), values + from, bytes);
            }
    return true;
}

// Whether the matching shows a wrong operation that is not repaired yet.
static bool note_wrong_operations(Repairs *repairs) {
    const Image *compiled = repairs->work->compiled;
    bool found = false;
    for (int s = 0; s < compiled->streams.count; s++)
        for (int i = 0; i < compiled->streams.items[s].operations.count; i++) {
            const Match *match = &repairs->work->matching.streams[s][i];
            if (match->kind == MATCH_DIFFERS && repairs->wrong[s][i].kind == MATCH_NONE) {
                repairs->wrong[s][i] = *match;
                found = true;
            }
        }
    return found;
}

static bool match_with_repairs(Arena *arena, const Model *source, Attribution *work, Repairs *repairs,
                               const Trial *trial, Error *error) {
    SimulatorOptions options = {.skip_timing = true, .after_step = repair_output, .context = repairs};
    Simulator *simulator = simulator_create(work->compiled, &options, error);
    if (!simulator)
        return false;
    const Graph *graph = work->source;
    for (int i = 0; i < graph->inputs.count; i++)
        memcpy(simulator_input(simulator, i), trial->inputs[i],
               (size_t)tensor_bytes(&graph->tensors.items[graph->inputs.items[i]]));
    bool ran = match_operations(arena, source, repairs->reference, work->compiled, simulator, &work->matching, error);
    simulator_destroy(simulator);
    return ran;
}

static bool match_on_random_input(Arena *arena, const Model *source, Attribution *work, int most_repairs,
                                  Error *error) {
    const Graph *graph = work->source;
    const char *difference = interface_difference(arena, graph, work->compiled);
    if (difference)
        return FAIL(error, "%s", difference);
    TrialList trials;
    Reference *reference = network_reference(arena, source, error);
    if (!reference || !trials_make(arena, graph, 1, 1, &trials, error))
        return false;
    for (int i = 0; i < graph->inputs.count; i++)
        memcpy(reference_input(reference, i), trials.items->inputs[i],
               (size_t)tensor_bytes(&graph->tensors.items[graph->inputs.items[i]]));
    if (!reference_run(reference, error))
        return false;
    Repairs repairs = {work, reference, no_matches(arena, work->compiled)};
    for (int round = 0;; round++) {
        if (!match_with_repairs(arena, source, work, &repairs, trials.items, error))
            return false;
        work->is_wrong |= work->matching.differs;
        if (!work->matching.differs || round == most_repairs || !note_wrong_operations(&repairs))
            break;
    }
    return most_repairs || !work->matching.differs ||
           FAIL_CHECK(error, "their values differ, and 'npusim verify' says where");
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

// In a wrong file, more of the same kind of operation that match nothing are likely the fault of the same operator.
static void continue_unfinished_operators(Attribution *work) {
    const Layer *layers = work->layers.list.items;
    for (int layer = 1; layer < work->layers.list.count; layer++)
        if (work->sources[layer] == NO_SOURCE && !layers[layer].on_cpu &&
            strcmp(layers[layer].kind, layers[layer - 1].kind) == 0)
            work->sources[layer] = work->sources[layer - 1];
}

// A file can be slightly wrong inside and still give the right outputs. Its convolutions are then known by resemblance.
static const Match *match_of(const Attribution *work, int stream, int operation) {
    const Match *match = &work->matching.streams[stream][operation];
    const Match *near = &work->matching.resemblances[stream][operation];
    OperationKind kind = work->compiled->streams.items[stream].operations.items[operation].kind;
    int producer = near->kind == MATCH_NONE ? NO_SOURCE : work->producers[near->tensor];
    bool is_its_work = producer != NO_SOURCE && does_work_of(kind, work->source->operators.items[producer].code);
    return match->kind == MATCH_NONE && is_its_work ? near : match;
}

// A layer that matches no tensor is a step inside an operator, and belongs with the next layer that does.
static void attribute_npu_layers(Attribution *work) {
    const Image *compiled = work->compiled;
    for (int s = 0; s < compiled->streams.count; s++)
        for (int i = 0; i < compiled->streams.items[s].operations.count; i++)
            if (match_of(work, s, i)->kind != MATCH_NONE)
                work->shown[match_of(work, s, i)->tensor] = true;
    for (int s = 0; s < compiled->streams.count; s++) {
        const Stream *stream = &compiled->streams.items[s];
        for (int i = 0; i < stream->operations.count; i++) {
            const Match *match = match_of(work, s, i);
            int *source = &work->sources[work->layers.step_layers[step_of(&work->layers, stream, i)]];
            if (match->kind != MATCH_NONE && *source == NO_SOURCE)
                *source = main_operator(work, stream->operations.items[i].kind, match->tensor);
        }
    }
    if (work->is_wrong)
        continue_unfinished_operators(work);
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

static bool attribute(Arena *arena, const Model *source, const Image *compiled, int most_repairs, Image *attributed,
                      Error *error) {
    const Graph *graph = model_entry(source);
    Attribution work = {.source = graph, .compiled = compiled, .layers = layers_of(arena, compiled)};
    if (!match_on_random_input(arena, source, &work, most_repairs, error))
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

bool attribute_to_source(Arena *arena, const Model *source, const Image *compiled, Image *attributed, Error *error) {
    enum { MOST_REPAIRS = 8 };
    return attribute(arena, source, compiled, MOST_REPAIRS, attributed, error);
}

bool attribute_if_exact(Arena *arena, const Model *source, const Image *compiled, Image *attributed, Error *error) {
    return attribute(arena, source, compiled, 0, attributed, error);
}
