#include "common/image/tflite_writer.h"

#include "common/base/integers.h"
#include "common/base/map.h"
#include "common/formats/tflite/tflite.h"
#include "common/image/payload.h"
#include "common/image/target_record.h"

#include <inttypes.h>

typedef struct {
    Arena *arena;
    const ImageDescription *whole;
    const SubgraphDescription *given;
    Graph graph;
    SourceMap map;
    LIST(int64_t) offsets;        // for each new tensor
    int *new_tensors;             // for each of the description's tensors, or NO_TENSOR
    int regions[NPU_FIRST_INPUT]; // the tensors that stand for the constants, the arena and the cache
} GraphWriter;

static int add_tensor(GraphWriter *writer, Tensor tensor, int64_t offset) {
    PUSH(writer->arena, &writer->graph.tensors, tensor);
    PUSH(writer->arena, &writer->offsets, offset);
    return writer->graph.tensors.count - 1;
}

static int add_bytes(GraphWriter *writer, const char *name, const void *data, int64_t size, int64_t offset) {
    return add_tensor(writer, (Tensor){name, TYPE_UINT8, {1, {(int32_t)size}}, .data = data}, offset);
}

static IntList keep_tensors(GraphWriter *writer, const IntList *tensors);

// Tensors are numbered in the order in which they are first named.
static int keep_tensor(GraphWriter *writer, int tensor) {
    if (tensor == NO_TENSOR)
        return NO_TENSOR;
    if (writer->new_tensors[tensor] == NO_TENSOR) {
        Tensor kept = writer->given->tensors.items[tensor];
        kept.block_tensors = keep_tensors(writer, &kept.block_tensors);
        writer->new_tensors[tensor] = add_tensor(writer, kept, writer->given->offsets.items[tensor]);
    }
    return writer->new_tensors[tensor];
}

static IntList keep_tensors(GraphWriter *writer, const IntList *tensors) {
    IntList kept = {0};
    FOR_EACH (tensor, tensors)
        PUSH(writer->arena, &kept, keep_tensor(writer, *tensor));
    return kept;
}

static bool add_npu_operator(GraphWriter *writer, const DescribedOperator *stream, Error *error) {
    static const uint8_t flexbuffer_one[] = {1, 4, 1}; // the kind of custom operator that the runtime expects
    Arena *arena = writer->arena;
    const ImageDescription *whole = writer->whole;
    Payload payload = {whole->target->npu, stream->commands, whole->cop2, whole->separate_io_regions,
                       whole->cache_bytes};
    Bytes bytes;
    if (!payload_write(arena, &payload, &bytes, error))
        return false;
    Operator op = {OP_CUSTOM, 1, .custom_code = NPU_CUSTOM_CODE,
                   .custom_options = {flexbuffer_one, sizeof flexbuffer_one}};
    PUSH(arena, &op.inputs, add_bytes(writer, "ethos_u_command_stream", bytes.data, (int64_t)bytes.size, UNPLACED));
    for (int i = NPU_CONSTANTS; i < NPU_FIRST_INPUT; i++)
        PUSH(arena, &op.inputs, writer->regions[i]);
    FOR_EACH (operand, &stream->operands) {
        IntList *side = operand->is_output ? &op.outputs : &op.inputs;
        PUSH(arena, side, keep_tensor(writer, operand->tensor));
    }
    PUSH(arena, &writer->graph.operators, op);
    return true;
}

static void add_cpu_operator(GraphWriter *writer, Operator op) {
    op.inputs = keep_tensors(writer, &op.inputs);
    op.outputs = keep_tensors(writer, &op.outputs);
    op.intermediates = keep_tensors(writer, &op.intermediates);
    PUSH(writer->arena, &writer->graph.operators, op);
}

// The arena's tensor spans all subgraphs' memory. It has no writer, so TFLite Micro keeps its own buffers out of that
// until the last operator that lists it.
static void add_regions(GraphWriter *writer) {
    Bytes constants = writer->given->constants;
    int *regions = writer->regions;
    regions[NPU_CONSTANTS] = add_bytes(writer, "read_only", constants.data, (int64_t)constants.size, UNPLACED);
    regions[NPU_ARENA] = regions[NPU_CACHE] = add_bytes(writer, "scratch", NULL, writer->whole->arena_bytes, 0);
    if (writer->whole->target->dedicated_cache)
        regions[NPU_CACHE] = add_bytes(writer, "scratch_fast", NULL, writer->whole->cache_bytes, 0);
}

// These ask TFLite Micro for no scratch memory, in any of its sets of kernels.
static bool needs_no_scratch(const Operator *op) {
    return op->code == OP_QUANTIZE || op->code == OP_DEQUANTIZE || op->code == OP_RESHAPE;
}

// TFLite Micro takes a planned variable for dead after its last reader, and hands its bytes to later kernels.
static bool leaves_state_exposed(const SubgraphDescription *given) {
    for (int i = given->operators.count - 1; i >= 0 && given->operators.items[i].cpu; i--)
        if (!needs_no_scratch(given->operators.items[i].cpu))
            return true;
    return false;
}

// A last operator whose stream only stops keeps the arena's tensor alive, and with it the state.
static bool add_state_keeper(GraphWriter *writer, Error *error) {
    writer->map.streams.capacity = writer->map.streams.count; // so that the description's list is copied
    PUSH(writer->arena, &writer->map.streams, (IntList){0});
    return add_npu_operator(writer, &(DescribedOperator){.commands = writer->whole->state_keeper}, error);
}

static bool add_operators(GraphWriter *writer, bool keeps_state, Error *error) {
    bool has_stream = keeps_state;
    FOR_EACH (op, &writer->given->operators)
        has_stream |= !op->cpu;
    if (has_stream)
        add_regions(writer);
    FOR_EACH (op, &writer->given->operators) {
        if (op->cpu)
            add_cpu_operator(writer, *op->cpu);
        else if (!add_npu_operator(writer, op, error))
            return false;
    }
    return !keeps_state || add_state_keeper(writer, error);
}

// Variables come first in a later subgraph, so that few spacers are needed in the first.
static void add_leading_tensors(GraphWriter *writer, int index, int spacers) {
    for (int t = 0; t < spacers; t++)
        add_bytes(writer, "spacer", NULL, 0, UNPLACED);
    for (int t = 0; index > 0 && t < writer->given->tensors.count; t++)
        if (writer->given->tensors.items[t].is_variable)
            keep_tensor(writer, t);
}

static void keep_signature_tensors(GraphWriter *writer, const Signature *signature) {
    FOR_EACH (entry, &signature->inputs)
        keep_tensor(writer, entry->tensor);
    FOR_EACH (entry, &signature->outputs)
        keep_tensor(writer, entry->tensor);
}

static bool check_size(const GraphWriter *writer, Error *error) {
    int64_t bytes =
        max64(max64(writer->whole->arena_bytes, writer->whole->cache_bytes), (int64_t)writer->given->constants.size);
    for (int t = 0; t < writer->given->tensors.count; t++)
        if (writer->given->offsets.items[t] != UNPLACED)
            bytes = max64(bytes, writer->given->offsets.items[t] + tensor_bytes(&writer->given->tensors.items[t]));
    return bytes <= INT32_MAX ||
           FAIL(error, "the tensors need %" PRId64 " bytes at once, and a .tflite can place only 2 GiB", bytes);
}

// Its first `spacers` tensors are empty and unplaced.
static bool build_graph(GraphWriter *writer, const Model *source, int index, int spacers, Error *error) {
    const SubgraphDescription *given = writer->given;
    if (!check_size(writer, error))
        return false;
    writer->graph.name = given->name;
    writer->map = given->map;
    writer->new_tensors = NEW_ARRAY(writer->arena, int, given->tensors.count);
    for (int t = 0; t < given->tensors.count; t++)
        writer->new_tensors[t] = NO_TENSOR;
    add_leading_tensors(writer, index, spacers);
    writer->graph.inputs = keep_tensors(writer, &given->inputs);
    if (!add_operators(writer, index == 0 && writer->whole->state_keeper.size && leaves_state_exposed(given), error))
        return false;
    writer->graph.outputs = keep_tensors(writer, &given->outputs);
    FOR_EACH (signature, &source->signatures)
        if (signature->graph == index)
            keep_signature_tensors(writer, signature);
    return true;
}

// The runtime wants an entry for each tensor of each subgraph in turn.
static Bytes arena_plan(Arena *arena, const GraphWriter *graphs, int count) {
    IntList words = {0};
    int tensors = 0;
    for (int g = 0; g < count; g++)
        tensors += graphs[g].graph.tensors.count;
    PUSH(arena, &words, 0);
    PUSH(arena, &words, count);
    PUSH(arena, &words, tensors);
    for (const GraphWriter *built = graphs; built < graphs + count; built++)
        for (int t = 0; t < built->graph.tensors.count; t++)
            PUSH(arena, &words, t < built->offsets.count ? (int)built->offsets.items[t] : UNPLACED);
    return (Bytes){(const uint8_t *)words.items, words.count * sizeof(int32_t)};
}

static Signature keep_signature(Arena *arena, const Signature *signature, const int *new_tensors) {
    if (!new_tensors)
        return *signature;
    Signature kept = {.key = signature->key, .graph = signature->graph};
    FOR_EACH (entry, &signature->inputs)
        PUSH(arena, &kept.inputs, (SignatureEntry){entry->name, new_tensors[entry->tensor]});
    FOR_EACH (entry, &signature->outputs)
        PUSH(arena, &kept.outputs, (SignatureEntry){entry->name, new_tensors[entry->tensor]});
    return kept;
}

static int end_of_variables(const Graph *graph) {
    int end = graph->tensors.count;
    while (end > 0 && !graph->tensors.items[end - 1].is_variable)
        end--;
    return end;
}

// To learn whether variable n of any subgraph is planned, TFLite Micro looks at tensor n of the first, and gives an
// unplanned one no memory if that is planned. So the first subgraph is built last, with spacers at those numbers.
static bool build_graphs(Arena *arena, const ImageDescription *whole, const Model *source, GraphWriter *graphs,
                         Error *error) {
    for (int g = whole->subgraphs.count - 1, spacers = 0; g >= 0; g--) {
        graphs[g] = (GraphWriter){arena, whole, .given = &whole->subgraphs.items[g]};
        if (!graphs[g].given->is_compiled && g >= source->graphs.count)
            return FAIL(error, "subgraph %d is neither compiled nor in a source model", g);
        if (!graphs[g].given->is_compiled)
            graphs[g].graph = source->graphs.items[g];
        else if (!build_graph(&graphs[g], source, g, g ? 0 : spacers, error))
            return false;
        spacers = (int)max64(spacers, end_of_variables(&graphs[g].graph));
    }
    return true;
}

static bool is_ours(const Metadata *entry) {
    return strcmp(entry->name, ARENA_PLAN_METADATA) == 0 || strcmp(entry->name, TARGET_METADATA) == 0 ||
           strcmp(entry->name, PERSISTENT_METADATA) == 0 ||
           strncmp(entry->name, SOURCE_MAP_METADATA, strlen(SOURCE_MAP_METADATA)) == 0;
}

bool tflite_model_of(Arena *arena, const ImageDescription *description, Model *model, Error *error) {
    const Model *source = description->source ? description->source : &(Model){0};
    int count = description->subgraphs.count;
    GraphWriter *graphs = NEW_ARRAY(arena, GraphWriter, count);
    if (!build_graphs(arena, description, source, graphs, error))
        return false;

    *model = (Model){.description = source->description, .entry = source->entry};
    FOR_EACH (signature, &source->signatures)
        PUSH(arena, &model->signatures, keep_signature(arena, signature, graphs[signature->graph].new_tensors));
    for (int g = 0; g < count; g++)
        PUSH(arena, &model->graphs, graphs[g].graph);
    FOR_EACH (entry, &source->metadata)
        if (!is_ours(entry))
            PUSH(arena, &model->metadata, *entry);
    PUSH(arena, &model->metadata, (Metadata){ARENA_PLAN_METADATA, .value = arena_plan(arena, graphs, count)});
    PUSH(arena, &model->metadata,
         (Metadata){TARGET_METADATA, .value = target_record_write(arena, description->target)});
    if (description->separate_persistent_region)
        PUSH(arena, &model->metadata, (Metadata){PERSISTENT_METADATA, .value = map_text_key("1")});
    for (int g = 0; g < count && !description->omit_source_map; g++)
        if (description->subgraphs.items[g].is_compiled)
            PUSH(arena, &model->metadata,
                 (Metadata){source_map_metadata(arena, g), .value = source_map_write(arena, &graphs[g].map)});
    return true;
}

bool tflite_image_write(Arena *arena, const ImageDescription *description, Bytes *file, Error *error) {
    Model model;
    return tflite_model_of(arena, description, &model, error) && tflite_write(arena, &model, file, error);
}
