// Reads a compiled .tflite, with its memory as TensorFlow Lite Micro and the NPU's driver lay it out.
#include "common/image/container.h"

#include "common/base/integers.h"
#include "common/formats/tflite/tflite.h"
#include "common/image/payload.h"
#include "common/image/tflite_writer.h"
#include "common/ref/tflite/tflite_reference.h"

#include <string.h>

enum { PLAN_HEADER_WORDS = 3 };

typedef struct {
    Arena *arena;
    Image *compiled;
    const Graph *graph;
    int32_t *offsets; // for each tensor, from the file's plan
    int *stores;      // for each tensor, the store that its offset counts from
    int *constants;   // for each tensor, the read-only store that was made of it
    Place *places;
    int inputs_store, outputs_store, persistent_store;
} PlanReader;

// The plan lists the tensors of each subgraph in turn, and `first` is where this one's start. Some tools stop after
// the first subgraph.
static bool read_offsets(PlanReader *reader, size_t first, Error *error) {
    int count = reader->graph->tensors.count;
    const Metadata *plan = model_metadata(reader->compiled->model, ARENA_PLAN_METADATA);
    if (plan && plan->value.size / sizeof(int32_t) >= PLAN_HEADER_WORDS + first + count) {
        memcpy(reader->offsets, plan->value.data + (PLAN_HEADER_WORDS + first) * sizeof(int32_t),
               count * sizeof(int32_t));
        return true;
    }
    for (int i = 0; i < count; i++)
        reader->offsets[i] = UNPLACED;
    return !plan || first > 0 ||
           FAIL(error, "its " ARENA_PLAN_METADATA " metadata has %zu bytes, too few for %d tensors; compile it again",
                plan->value.size, count);
}

// The operator's real inputs and then its outputs, in the order in which they take regions.
static int real_operand(const Operator *op, int position) {
    int inputs = op->inputs.count - NPU_FIRST_INPUT;
    return position < inputs ? op->inputs.items[NPU_FIRST_INPUT + position] : op->outputs.items[position - inputs];
}

static int real_operand_count(const Operator *op) {
    return op->inputs.count - NPU_FIRST_INPUT + op->outputs.count;
}

static int named_store(PlanReader *reader, int *store, const char *name) {
    if (*store == NO_STORE)
        *store = add_store(reader->arena, reader->compiled, (Store){.name = name});
    return *store;
}

static void separate_operands(PlanReader *reader, const Operator *op) {
    int inputs = named_store(reader, &reader->inputs_store, "inputs");
    int outputs = named_store(reader, &reader->outputs_store, "outputs");
    for (int i = 0; i < real_operand_count(op); i++) {
        int tensor = real_operand(op, i);
        if (tensor != NO_TENSOR && reader->stores[tensor] != outputs)
            reader->stores[tensor] = i < op->inputs.count - NPU_FIRST_INPUT ? inputs : outputs;
    }
}

// Decides which store each of an `ethos-u` operator's tensors is in.
static bool sort_operands(PlanReader *reader, const Operator *op, Error *error) {
    const Graph *graph = reader->graph;
    for (int i = 0; i < NPU_FIRST_INPUT; i++)
        if (!operator_input(graph, op, i))
            return FAIL(error, "it lacks input %d; it needs a payload, constants, an arena and a cache", i);
    const Tensor *commands = operator_input(graph, op, NPU_PAYLOAD);
    Payload payload;
    if (!payload_read(reader->arena, (Bytes){commands->data, commands->data ? tensor_bytes(commands) : 0}, &payload,
                      error))
        return false;

    int arena = op->inputs.items[NPU_ARENA], cache = op->inputs.items[NPU_CACHE];
    if (reader->offsets[arena] > 0)
        return FAIL(error, "its arena starts at offset %d, and its stream counts from 0", reader->offsets[arena]);
    reader->offsets[arena] = reader->offsets[cache] = 0;
    if (cache != arena)
        reader->stores[cache] = named_store(reader, &reader->compiled->cache_store, "cache");
    if (payload.separate_io_regions)
        separate_operands(reader, op);

    // The runtime finds room for a tensor that the plan leaves out, and the stream can reach it by its region.
    for (int i = 0; i < real_operand_count(op); i++) {
        int tensor = real_operand(op, i);
        if (tensor == NO_TENSOR || reader->offsets[tensor] >= 0 || graph->tensors.items[tensor].data)
            continue;
        reader->stores[tensor] = add_store(reader->arena, reader->compiled, (Store){.name = "unplaced tensor"});
        reader->offsets[tensor] = 0;
    }
    return true;
}

static bool place_tensors(PlanReader *reader, Error *error) {
    for (int i = 0; i < reader->graph->tensors.count; i++) {
        const Tensor *tensor = &reader->graph->tensors.items[i];
        Place *place = &reader->places[i];
        *place = (Place){NO_STORE, 0, 0};
        if (reader->offsets[i] < 0 || tensor->data || tensor->type == TYPE_RESOURCE || type_bytes(tensor->type) <= 0)
            continue;
        if (reader->offsets[i] % type_bytes(tensor->type) != 0)
            return FAIL(error, "tensor %d (%s) is planned at offset %d, which is not aligned for %s", i, tensor->name,
                        reader->offsets[i], type_name(tensor->type));
        *place = (Place){reader->stores[i], reader->offsets[i], tensor_bytes(tensor)};
        Store *store = &reader->compiled->stores.items[place->store];
        store->size = max64(store->size, place->offset + place->size);
    }
    return true;
}

static Place constants_place(PlanReader *reader, int index) {
    const Tensor *tensor = &reader->graph->tensors.items[index];
    if (reader->constants[index] == NO_STORE) {
        Store store = {"constants", tensor->data ? tensor_bytes(tensor) : 0, tensor->data, .read_only = true};
        reader->constants[index] = add_store(reader->arena, reader->compiled, store);
    }
    return whole_store(reader->compiled, reader->constants[index]);
}

static void bind_regions(PlanReader *reader, const Operator *op, Place *regions) {
    const Image *compiled = reader->compiled;
    regions[REGION_CONSTANTS] = constants_place(reader, op->inputs.items[NPU_CONSTANTS]);
    regions[REGION_ARENA] = whole_store(compiled, compiled->arena_store);
    regions[REGION_CACHE] = whole_store(compiled, reader->stores[op->inputs.items[NPU_CACHE]]);
    if (reader->inputs_store != NO_STORE) {
        regions[REGION_INPUTS] = whole_store(compiled, reader->inputs_store);
        regions[REGION_OUTPUTS] = whole_store(compiled, reader->outputs_store);
    }
    if (reader->persistent_store != NO_STORE)
        regions[REGION_PERSISTENT] = whole_store(compiled, reader->persistent_store);
    if (reader->inputs_store != NO_STORE || reader->persistent_store != NO_STORE)
        return;
    for (int i = 0; i < real_operand_count(op) && REGION_INPUTS + i < REGION_COUNT; i++)
        if (real_operand(op, i) != NO_TENSOR)
            regions[REGION_INPUTS + i] = reader->places[real_operand(op, i)];
}

static PlanReader reader_of(Arena *arena, Image *compiled, const Graph *graph) {
    int count = graph->tensors.count;
    PlanReader reader = {
        .arena = arena,
        .compiled = compiled,
        .graph = graph,
        .offsets = NEW_ARRAY(arena, int32_t, count),
        .stores = NEW_ARRAY(arena, int, count),
        .constants = NEW_ARRAY(arena, int, count),
        .places = NEW_ARRAY(arena, Place, count),
        .inputs_store = NO_STORE,
        .outputs_store = NO_STORE,
        .persistent_store = NO_STORE,
    };
    for (int i = 0; i < count; i++) {
        reader.stores[i] = compiled->arena_store;
        reader.constants[i] = NO_STORE;
    }
    return reader;
}

static bool plan_graph(PlanReader *reader, size_t first_tensor, Error *error) {
    const Graph *graph = reader->graph;
    if (!read_offsets(reader, first_tensor, error))
        return false;
    for (int i = 0; i < graph->operators.count; i++)
        if (is_npu_operator(&graph->operators.items[i]) && !sort_operands(reader, &graph->operators.items[i], error))
            return FAIL_IN(error, "operator %d (" NPU_CUSTOM_CODE ")", i);
    if (model_metadata(reader->compiled->model, PERSISTENT_METADATA))
        for (int i = 0; i < graph->tensors.count; i++)
            if (graph->tensors.items[i].is_variable)
                reader->stores[i] = named_store(reader, &reader->persistent_store, "state");
    if (reader->persistent_store != NO_STORE)
        reader->compiled->stores.items[reader->persistent_store].is_state = true;
    return place_tensors(reader, error);
}

static void add_operator(PlanReader *reader, const Operator *op, Image *part) {
    if (!is_npu_operator(op)) {
        const char *kind = op->code == OP_CUSTOM ? op->custom_code : op_code_name(op->code);
        PUSH(reader->arena, &part->operators,
             (ImageOperator){kind, NO_STREAM, op->inputs, op->outputs, operator_callees(op),
                             .runs_once = op->code == OP_CALL_ONCE});
        return;
    }
    const Tensor *payload = operator_input(reader->graph, op, NPU_PAYLOAD);
    Stream *stream = add_stream(reader->arena, part, (Bytes){payload->data, tensor_bytes(payload)});
    bind_regions(reader, op, stream->regions);
    ImageOperator *added = &part->operators.items[stream->operator_index];
    added->inputs = (IntList){op->inputs.items + NPU_FIRST_INPUT, op->inputs.count - NPU_FIRST_INPUT, 0};
    added->outputs = op->outputs;
}

static void describe_subgraph(PlanReader *reader, int index, Image *part) {
    const Graph *graph = reader->graph;
    *part = (Image){.tensors = graph->tensors,
                    .places = reader->places,
                    .inputs = graph->inputs,
                    .outputs = graph->outputs,
                    .graph = graph};
    FOR_EACH (op, &graph->operators)
        add_operator(reader, op, part);
    const Metadata *map = model_metadata(reader->compiled->model, source_map_metadata(reader->arena, index));
    Error unusable;
    if (map && !source_map_read(reader->arena, map->value, &part->source_map, &unusable))
        part->source_map = (SourceMap){0};
}

static Reference *create_cpu(Arena *arena, const Image *image, const ReferenceHost *host, Error *error) {
    return tflite_reference(arena, image->model, host, error);
}

// load_bytes has parsed the file into the image's model.
static bool read_tflite(Arena *arena, const LoadedFile *file, const ImageRequest *request, Image *compiled,
                        Error *error) {
    (void)file, (void)request;
    const Model *model = compiled->model;
    PlanReader *readers = NEW_ARRAY(arena, PlanReader, model->graphs.count);
    Image *parts = add_subgraphs(arena, compiled, model->graphs.count);
    compiled->subgraph = model->entry;
    compiled->create_cpu = create_cpu;
    compiled->arena_store = add_store(arena, compiled, (Store){.name = "arena"});
    size_t tensors = 0;
    for (int g = 0; g < model->graphs.count; g++) {
        readers[g] = reader_of(arena, compiled, &model->graphs.items[g]);
        if (!plan_graph(&readers[g], tensors, error))
            return g > 0 && FAIL_IN(error, "subgraph %d", g);
        tensors += model->graphs.items[g].tensors.count;
    }
    // Only now is the arena's size known.
    const bool *used = graphs_in_use(arena, model);
    for (int g = 0; g < model->graphs.count; g++) {
        describe_subgraph(&readers[g], g, &parts[g]);
        parts[g].is_unused = !used[g];
    }
    return true;
}

static Bytes find_target_record(Arena *arena, const LoadedFile *file) {
    (void)arena;
    const Metadata *entry = model_metadata(&file->model, TARGET_METADATA);
    return entry ? entry->value : (Bytes){0};
}

static bool replace_in_graph(Arena *arena, const Image *part, const Bytes *payloads, Graph *graph, Error *error) {
    Bytes *claimed = NEW_ARRAY(arena, Bytes, graph->tensors.count);
    for (int i = 0; i < part->streams.count; i++) {
        int index = graph->operators.items[part->streams.items[i].operator_index].inputs.items[NPU_PAYLOAD];
        Tensor *tensor = &graph->tensors.items[index];
        if (!claim_payload(&claimed[index], payloads[i], error))
            return false;
        tensor->data = payloads[i].data;
        tensor->shape = (Shape){1, {(int32_t)payloads[i].size / type_bytes(tensor->type)}};
    }
    return true;
}

static bool replace_payloads(Arena *arena, const Image *image, Bytes file, const Bytes *payloads, Bytes *result,
                             Error *error) {
    Model model;
    if (!tflite_read(arena, file, &model, error))
        return false;
    for (int g = 0; g < image->subgraph_count; payloads += compiled_subgraph(image, g++)->streams.count)
        if (!replace_in_graph(arena, compiled_subgraph(image, g), payloads, &model.graphs.items[g], error))
            return false;
    return tflite_write(arena, &model, result, error);
}

const Container tflite_container = {FILE_TFLITE,
                                    "tflite",
                                    "a .tflite",
                                    is_tflite,
                                    read_tflite,
                                    .replace_payloads = replace_payloads,
                                    .write = tflite_image_write,
                                    .target_record = find_target_record};
