#include "compiler/verify/matching.h"

#include "common/graph/values.h"
#include "compiler/verify/counterparts.h"
#include "compiler/verify/search.h"
#include "compiler/verify/writers.h"

#include <string.h>

enum { MOST_ORIGINS = 6, MOST_CANDIDATES = 24, MOST_HOPS = 6, SPARE_WORK = 1 << 26 };

// Whatever wrote some bytes: an operation, or a tensor that came from outside the streams. Its index is its writer.
typedef struct {
    int stream, operation;
    IntList sources;
    IntList origins; // the source tensors that its data is, or was last seen as
    Sighting sighting;
    bool is_kernel;
    bool in_output; // it wrote a tensor that the compiled graph names, so its place is beyond doubt
    bool suspect;   // a wrong element may have come from it
} Node;

typedef struct {
    Arena *arena, *result_arena;
    const Reference *reference;
    const Image *compiled;
    Simulator *simulator;
    Counterparts source;
    const TensorSpan *spans; // of the compiled graph
    Writers writers;
    LIST(Node) nodes;
    // For each source tensor
    uint8_t **taken;
    bool *confirmed;     // some of it has been seen to be right
    int *listed_for;     // the node whose candidates it was last among
    int64_t *first_free; // of its elements: none before it is free
    int64_t spare_work;  // for find_output
    bool found;
    Mismatch mismatch;
} TensorMatcher;

int64_t first_difference(const Tensor *tensor, const void *a, const void *b) {
    const uint8_t *left = a, *right = b;
    if (memcmp(a, b, (size_t)tensor_bytes(tensor)) == 0)
        return -1;
    int64_t byte = 0;
    while (left[byte] == right[byte])
        byte++;
    return byte / type_bytes(tensor->type);
}

static double stored_value(const Tensor *tensor, const void *data, int64_t element) {
    return tensor_real_value(&(Tensor){.type = tensor->type}, data, element);
}

static const Tensor *source_tensor(const TensorMatcher *tracer, int index) {
    return &tracer->source.graph->tensors.items[index];
}

static void add_origin(Arena *arena, IntList *origins, int tensor) {
    FOR_EACH (origin, origins)
        if (*origin == tensor)
            return;
    if (origins->count < MOST_ORIGINS)
        PUSH(arena, origins, tensor);
}

static bool has_weights_operand(const Operator *op) {
    return op->code == OP_CONV_2D || op->code == OP_DEPTHWISE_CONV_2D || op->code == OP_TRANSPOSE_CONV ||
           op->code == OP_FULLY_CONNECTED || op->code == OP_BATCH_MATMUL;
}

// `from` is the candidate that it follows, or one with only `likely` set.
static void add_outputs(TensorMatcher *tracer, Arena *scratch, TensorCandidates *candidates, int operator_index,
                        TensorCandidate from) {
    const Operator *op = &tracer->source.graph->operators.items[operator_index];
    bool sums = has_weights_operand(op);
    FOR_EACH (output, &op->outputs) {
        const Tensor *tensor = source_tensor(tracer, *output);
        if (tracer->listed_for[*output] == tracer->nodes.count || candidates->count >= MOST_CANDIDATES)
            continue;
        tracer->listed_for[*output] = tracer->nodes.count;
        if (!tracer->taken[*output])
            tracer->taken[*output] = arena_alloc(tracer->arena, (size_t)shape_elements(&tensor->shape) / CHAR_BIT + 1);
        // No operation computes two convolutions at once.
        PUSH(scratch, candidates,
             (TensorCandidate){*output, tensor, reference_tensor(tracer->reference, *output), sums, from.sums + sums,
                               from.likely && from.sums + sums <= 1, tracer->taken[*output],
                               tracer->first_free[*output]});
    }
}

static void add_next_tensors(TensorMatcher *tracer, Arena *scratch, TensorCandidates *candidates,
                             TensorCandidate from) {
    const IntList *readers = &tracer->source.readers[from.index];
    for (int i = 0; i < readers->count && candidates->count < MOST_CANDIDATES; i++)
        add_outputs(tracer, scratch, candidates, readers->items[i], from);
}

static void add_followers(TensorMatcher *tracer, Arena *scratch, TensorCandidates *candidates, int first, int hops) {
    for (; hops > 0; hops--)
        for (int end = candidates->count; first < end; first++)
            add_next_tensors(tracer, scratch, candidates, candidates->items[first]);
}

// The source operator according to the compiled model's map, if it has one.
static int named_operator(const TensorMatcher *tracer, const Node *node) {
    int named = operation_source(tracer->compiled, node->stream, node->operation);
    return named < tracer->source.graph->operators.count ? named : NO_SOURCE;
}

// The named operator's output and what may be fused with it; then what follows the origins, nearest first.
static TensorCandidates candidates_for(TensorMatcher *tracer, Arena *scratch, const Node *node) {
    TensorCandidates candidates = {0};
    int named = named_operator(tracer, node);
    if (named != NO_SOURCE)
        add_outputs(tracer, scratch, &candidates, named, (TensorCandidate){.likely = true});
    add_followers(tracer, scratch, &candidates, 0, MOST_HOPS / 2);
    int first = candidates.count;
    FOR_EACH (origin, &node->origins)
        add_next_tensors(tracer, scratch, &candidates,
                         (TensorCandidate){.index = *origin, .likely = named == NO_SOURCE});
    add_followers(tracer, scratch, &candidates, first, MOST_HOPS - 1);
    return candidates;
}

static void take(TensorMatcher *tracer, const Match *match, Extent extent) {
    for (int32_t y = 0; y < extent.height; y++)
        for (int32_t x = 0; x < extent.width; x++)
            for (int32_t c = 0; c < extent.depth; c++)
                mark_taken(tracer->taken[match->tensor], match_element(match, y, x, c));
    const TensorCandidate marked = {.taken = tracer->taken[match->tensor]};
    while (is_taken(&marked, tracer->first_free[match->tensor])) // there is a bit to spare at the end
        tracer->first_free[match->tensor]++;
}

static void trace_operation(TensorMatcher *tracer, Step step) {
    const Stream *stream = &tracer->compiled->streams.items[step.stream];
    const Operation *operation = &stream->operations.items[step.operation];
    if (!is_queued(operation->kind))
        return;
    Node node = {.stream = step.stream, .operation = step.operation, .is_kernel = is_kernel_operation(operation->kind)};
    writers_follow(tracer->arena, &tracer->writers, stream, operation, tracer->nodes.count, &node.sources);
    FOR_EACH (source, &node.sources)
        FOR_EACH (origin, &tracer->nodes.items[*source].origins)
            add_origin(tracer->arena, &node.origins, *origin);
    if (node.is_kernel && writes_ofm(operation)) {
        Arena scratch = {0};
        TensorCandidates candidates = candidates_for(tracer, &scratch, &node);
        node.sighting = find_output(tracer->result_arena, operation, simulator_memory(tracer->simulator, step.stream),
                                    &candidates, &tracer->spare_work);
        arena_free(&scratch);
    }
    const Match *match = &node.sighting.match;
    if (match->kind != MATCH_NONE) {
        take(tracer, match, operation->ofm.extent);
        IntList before = node.sighting.certain ? (IntList){0} : node.origins;
        node.origins = (IntList){0};
        add_origin(tracer->arena, &node.origins, match->tensor);
        FOR_EACH (origin, &before)
            add_origin(tracer->arena, &node.origins, *origin);
        tracer->confirmed[match->tensor] |= match->kind == MATCH_EXACT;
    }
    PUSH(tracer->arena, &tracer->nodes, node);
}

// From here on the tensor's bytes count as coming from outside the streams.
static void trace_tensor(TensorMatcher *tracer, int tensor) {
    int counterpart = tracer->source.of_compiled[tensor];
    Node node = {.stream = NO_STREAM, .operation = NO_OPERATION};
    if (counterpart != NO_TENSOR)
        add_origin(tracer->arena, &node.origins, counterpart);
    if (writers_cover(&tracer->writers, tensor))
        writers_claim(&tracer->writers, tensor, tracer->nodes.count);
    PUSH(tracer->arena, &tracer->nodes, node);
}

static Node *writer_of(const TensorMatcher *tracer, int tensor, int64_t byte) {
    return &tracer->nodes.items[writer_of_byte(&tracer->writers, tensor, byte)];
}

// Gives each operation that wrote a named tensor the place that its addresses say.
static void place_by_address(TensorMatcher *tracer, int tensor) {
    Place place = tracer->compiled->places[tensor];
    int counterpart = tracer->source.of_compiled[tensor], bytes = type_bytes(source_tensor(tracer, counterpart)->type);
    int64_t count = shape_elements(&source_tensor(tracer, counterpart)->shape);
    for (int64_t i = 0; i < place.size; i++) {
        Node *node = writer_of(tracer, tensor, i);
        if (node->stream == NO_STREAM || node->in_output)
            continue;
        node->in_output = true;
        const Stream *stream = &tracer->compiled->streams.items[node->stream];
        const Operation *operation = &stream->operations.items[node->operation];
        const FeatureMap *ofm = &operation->ofm;
        if (!is_kernel_operation(operation->kind) || ofm->layout != LAYOUT_NHWC || ofm->element_bytes != bytes ||
            ofm->arrangement != STORE_AS_COMPUTED)
            continue;
        int64_t start = stream->regions[ofm->region].offset - place.offset;
        Match match = {MATCH_EXACT,           counterpart,           (start + ofm->base[0]) / bytes,
                       ofm->stride_y / bytes, ofm->stride_x / bytes, NULL};
        bool inside = true;
        for (int corner = 0; corner < 4; corner++) {
            int32_t y = corner / 2 * (ofm->extent.height - 1), x = corner % 2 * (ofm->extent.width - 1);
            int64_t element = match_element(&match, y, x, 0);
            inside &= element >= 0 && element + ofm->extent.depth <= count &&
                      element * bytes == start + element_offset(ofm, y, x, 0);
        }
        if (inside)
            node->sighting = (Sighting){.match = match};
    }
}

// Walks back from the suspects, as far as results that are certainly right, and returns the earliest that differs.
static const Node *spread_suspicion(TensorMatcher *tracer) {
    const Node *earliest = NULL;
    for (Node *node = tracer->nodes.items + tracer->nodes.count - 1; node > tracer->nodes.items; node--) {
        if (!node->suspect)
            continue;
        FOR_EACH (source, &node->sources)
            tracer->nodes.items[*source].suspect |= !tracer->nodes.items[*source].sighting.certain;
        if (node->sighting.match.kind == MATCH_DIFFERS && !node->in_output)
            earliest = node;
    }
    return earliest;
}

// An operation that could not be matched belongs to a reader of what it started from, or to a later stage of the
// operator that made that, such as a transpose.
static void mark_owners(const TensorMatcher *tracer, const Node *node, bool *owners) {
    int named = named_operator(tracer, node);
    if (named != NO_SOURCE) {
        owners[named] = true;
        return;
    }
    FOR_EACH (origin, &node->origins) {
        int producer = tracer->source.producers[*origin];
        if (producer != NO_SOURCE && !has_weights_operand(&tracer->source.graph->operators.items[producer]))
            owners[producer] = true;
        FOR_EACH (reader, &tracer->source.readers[*origin])
            owners[*reader] = true;
    }
}

// Those upstream that were never seen to be right, and those of the suspects that could not be matched.
static IntList unchecked_operators(const TensorMatcher *tracer, int tensor, const Node *writer) {
    bool *doubtful = NEW_ARRAY(tracer->arena, bool, tracer->source.graph->operators.count);
    counterparts_mark_upstream(&tracer->source, tensor, tracer->confirmed, doubtful);
    for (const Node *node = tracer->nodes.items; writer && node < writer; node++)
        if (node->suspect && node->is_kernel && node->sighting.match.kind == MATCH_NONE)
            mark_owners(tracer, node, doubtful);
    IntList unchecked = {0};
    for (int i = 0; i < tracer->source.producers[tensor]; i++) {
        OpCode code = tracer->source.graph->operators.items[i].code;
        if (doubtful[i] && code != OP_RESHAPE && code != OP_SQUEEZE && code != OP_EXPAND_DIMS && code != OP_VAR_HANDLE)
            PUSH(tracer->result_arena, &unchecked, i);
    }
    return unchecked;
}

static void blame(TensorMatcher *tracer, int tensor, int64_t element, double actual, const Node *writer) {
    tracer->found = true;
    tracer->mismatch = (Mismatch){
        .tensor = tensor,
        .operator_index = tracer->source.producers[tensor],
        .element = element,
        .expected = stored_value(source_tensor(tracer, tensor), reference_tensor(tracer->reference, tensor), element),
        .actual = actual,
        .stream = writer ? writer->stream : NO_STREAM,
        .operation = writer ? writer->operation : NO_OPERATION,
        .never_written = writer == tracer->nodes.items,
        .by_shape = writer && writer->sighting.by_shape && !writer->in_output,
        .unchecked = unchecked_operators(tracer, tensor, writer),
    };
}

// Compares a tensor of the compiled graph with its counterpart, and traces the first that is wrong to its cause.
static void check_tensor(TensorMatcher *tracer, int tensor) {
    int counterpart = tensor == NO_TENSOR ? NO_TENSOR : tracer->source.of_compiled[tensor];
    const uint8_t *got = counterpart == NO_TENSOR ? NULL : simulator_tensor(tracer->simulator, tensor);
    if (!got)
        return;
    const Tensor *source = source_tensor(tracer, counterpart);
    const uint8_t *want = reference_tensor(tracer->reference, counterpart);
    bool has_writers = writers_cover(&tracer->writers, tensor);
    if (has_writers)
        place_by_address(tracer, tensor);
    int64_t element = first_difference(source, want, got), bytes = type_bytes(source->type);
    tracer->confirmed[counterpart] |= element < 0;
    for (int64_t i = element * bytes; element >= 0 && has_writers && i < tensor_bytes(source); i++) {
        Node *node = writer_of(tracer, tensor, i);
        node->suspect |= want[i] != got[i];
        if (want[i] != got[i] && node->sighting.match.kind != MATCH_NONE)
            node->sighting.match.kind = MATCH_DIFFERS;
    }
    if (element < 0 || tracer->found)
        return;
    const Node *earliest = spread_suspicion(tracer);
    if (earliest && earliest->sighting.match.tensor != counterpart)
        blame(tracer, earliest->sighting.match.tensor, earliest->sighting.wrong_element, earliest->sighting.wrong_value,
              earliest);
    else
        blame(tracer, counterpart, element, stored_value(source, got, element),
              has_writers ? writer_of(tracer, tensor, element * bytes) : NULL);
}

static bool trace_operator(TensorMatcher *tracer, int index, Error *error) {
    const ImageOperator *op = &tracer->compiled->operators.items[index];
    bool on_npu = tracer->compiled->operators.items[index].stream != NO_STREAM;
    // A tensor that was right when it was made may have been overwritten since.
    for (int i = 0; i < op->inputs.count; i++)
        if (op->inputs.items[i] != NO_TENSOR && tracer->spans[op->inputs.items[i]].last_write < index)
            check_tensor(tracer, op->inputs.items[i]);
    while (!simulator_finished(tracer->simulator) && simulator_next_step(tracer->simulator).operator_index == index) {
        Step step = simulator_next_step(tracer->simulator);
        if (!simulator_step(tracer->simulator, error))
            return false;
        if (on_npu)
            trace_operation(tracer, step);
    }
    FOR_EACH (output, &op->outputs) {
        if (tracer->spans[*output].last_write > index) // a later stream writes the rest of it
            continue;
        if (on_npu)
            check_tensor(tracer, *output);
        trace_tensor(tracer, *output);
        if (!on_npu)
            check_tensor(tracer, *output);
    }
    return true;
}

Match **no_matches(Arena *arena, const Image *compiled) {
    Match **streams = NEW_ARRAY(arena, Match *, compiled->streams.count);
    for (int i = 0; i < compiled->streams.count; i++)
        streams[i] = NEW_ARRAY(arena, Match, compiled->streams.items[i].operations.count);
    return streams;
}

static void collect_matches(TensorMatcher *tracer, Matching *matching) {
    const Image *compiled = tracer->compiled;
    matching->streams = no_matches(tracer->result_arena, compiled);
    matching->resemblances = no_matches(tracer->result_arena, compiled);
    spread_suspicion(tracer);
    FOR_EACH (node, &tracer->nodes) {
        if (node->stream == NO_STREAM)
            continue;
        matching->resemblances[node->stream][node->operation] = node->sighting.match;
        // A step inside an operator can resemble its result, and counts only if something wrong came of it.
        if (node->sighting.match.kind != MATCH_DIFFERS || node->suspect)
            matching->streams[node->stream][node->operation] = node->sighting.match;
    }
}

static bool trace(TensorMatcher *tracer, Matching *matching, Error *error) {
    const Graph *graph = tracer->compiled->graph, *source = tracer->source.graph;
    if (!writers_create(tracer->arena, tracer->compiled, &tracer->writers, error) ||
        !simulator_start(tracer->simulator, error))
        return false;
    PUSH(tracer->arena, &tracer->nodes, (Node){.stream = NO_STREAM, .operation = NO_OPERATION}); // NO_WRITER
    FOR_EACH (input, &graph->inputs)
        trace_tensor(tracer, *input);
    for (int i = 0; i < tracer->compiled->operators.count; i++)
        if (!trace_operator(tracer, i, error))
            return false;
    *matching = (Matching){0};
    for (int i = 0; i < source->outputs.count; i++) {
        int output = source->outputs.items[i];
        const void *got = simulator_output(tracer->simulator, i);
        int64_t element =
            first_difference(source_tensor(tracer, output), reference_tensor(tracer->reference, output), got);
        if (element < 0)
            continue;

        check_tensor(tracer, graph->outputs.items[i]);
        if (!tracer->found) // the compiled graph gives one tensor for two outputs
            blame(tracer, output, element, stored_value(source_tensor(tracer, output), got, element), NULL);
    }
    matching->differs = tracer->found;
    matching->first = tracer->mismatch;
    collect_matches(tracer, matching);
    return true;
}

bool match_operations(Arena *arena, const Model *source, const Reference *reference, const Image *compiled,
                      Simulator *simulator, Matching *matching, Error *error) {
    Arena working = {0};
    int count = model_entry(source)->tensors.count;
    TensorMatcher tracer = {.arena = &working,
                            .result_arena = arena,
                            .reference = reference,
                            .compiled = compiled,
                            .simulator = simulator,
                            .source = counterparts_find(&working, model_entry(source), compiled),
                            .spans = tensor_spans(&working, compiled, true),
                            .taken = NEW_ARRAY(&working, uint8_t *, count),
                            .confirmed = NEW_ARRAY(&working, bool, count),
                            .listed_for = NEW_ARRAY(&working, int, count),
                            .first_free = NEW_ARRAY(&working, int64_t, count),
                            .spare_work = SPARE_WORK};
    bool ok = trace(&tracer, matching, error);
    arena_free(&working);
    return ok;
}
