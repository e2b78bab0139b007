// The memory of a compiled .tflite, as TensorFlow Lite Micro and the NPU's driver lay it out.
#include "sim/memory_plan.h"

#include "common/base/integers.h"
#include "common/isa/payload.h"

#include <string.h>

enum { PLAN_HEADER_WORDS = 3, UNPLACED = -1 };

typedef struct {
    Arena *arena;
    CompiledModel *compiled;
    const Graph *graph;
    int32_t *offsets; // for each tensor, from the file's plan
    int *stores;      // for each tensor, the store that its offset counts from
    int *constants;   // for each tensor, the read-only store that was made of it
    Place *places;
    int inputs_store, outputs_store;
} Planner;

int add_store(Arena *arena, CompiledModel *compiled, Store store) {
    PUSH(arena, &compiled->stores, store);
    return compiled->stores.count - 1;
}

Place whole_store(const CompiledModel *compiled, int store) {
    return (Place){store, 0, store == NO_STORE ? 0 : compiled->stores.items[store].size};
}

Stream unmapped_stream(int operator_index) {
    Stream stream = {.operator_index = operator_index};
    for (int region = 0; region < REGION_COUNT; region++)
        stream.regions[region].store = NO_STORE;
    return stream;
}

static bool read_offsets(Planner *planner, const Model *model, Error *error) {
    int count = planner->graph->tensors.count;
    const Metadata *plan = model_metadata(model, ARENA_PLAN_METADATA);
    if (!plan) {
        for (int i = 0; i < count; i++)
            planner->offsets[i] = UNPLACED;
        return true;
    }
    if (plan->value.size / sizeof(int32_t) < (size_t)PLAN_HEADER_WORDS + count)
        return FAIL(error,
                    "its " ARENA_PLAN_METADATA " metadata has %zu bytes, too few for %d tensors; compile it again",
                    plan->value.size, count);
    memcpy(planner->offsets, plan->value.data + PLAN_HEADER_WORDS * sizeof(int32_t), count * sizeof(int32_t));
    return true;
}

// The operator's real inputs and then its outputs, in the order in which they take regions.
static int real_operand(const Operator *op, int position) {
    int inputs = op->inputs.count - NPU_FIRST_INPUT;
    return position < inputs ? op->inputs.items[NPU_FIRST_INPUT + position] : op->outputs.items[position - inputs];
}

static int real_operand_count(const Operator *op) {
    return op->inputs.count - NPU_FIRST_INPUT + op->outputs.count;
}

static int named_store(Planner *planner, int *store, const char *name) {
    if (*store == NO_STORE)
        *store = add_store(planner->arena, planner->compiled, (Store){.name = name});
    return *store;
}

static void separate_operands(Planner *planner, const Operator *op) {
    int inputs = named_store(planner, &planner->inputs_store, "inputs");
    int outputs = named_store(planner, &planner->outputs_store, "outputs");
    for (int i = 0; i < real_operand_count(op); i++) {
        int tensor = real_operand(op, i);
        if (tensor != NO_TENSOR && planner->stores[tensor] != outputs)
            planner->stores[tensor] = i < op->inputs.count - NPU_FIRST_INPUT ? inputs : outputs;
    }
}

// Decides which store each of an `ethos-u` operator's tensors is in.
static bool sort_operands(Planner *planner, const Operator *op, Error *error) {
    const Graph *graph = planner->graph;
    for (int i = 0; i < NPU_FIRST_INPUT; i++)
        if (!operator_input(graph, op, i))
            return FAIL(error, "it lacks input %d; it needs a payload, constants, an arena and a cache", i);
    const Tensor *commands = operator_input(graph, op, NPU_PAYLOAD);
    Payload payload;
    if (!payload_read((Bytes){commands->data, commands->data ? tensor_bytes(commands) : 0}, &payload, error))
        return false;

    int arena = op->inputs.items[NPU_ARENA], cache = op->inputs.items[NPU_CACHE];
    if (planner->offsets[arena] > 0)
        return FAIL(error, "its arena starts at offset %d, and its stream counts from 0", planner->offsets[arena]);
    planner->offsets[arena] = planner->offsets[cache] = 0;
    if (cache != arena)
        planner->stores[cache] = named_store(planner, &planner->compiled->cache_store, "cache");
    if (payload.separate_io_regions)
        separate_operands(planner, op);

    // The runtime finds room for a tensor that the plan leaves out, and the stream can reach it by its region.
    for (int i = 0; i < real_operand_count(op); i++) {
        int tensor = real_operand(op, i);
        if (tensor == NO_TENSOR || planner->offsets[tensor] >= 0 || graph->tensors.items[tensor].data)
            continue;
        planner->stores[tensor] = add_store(planner->arena, planner->compiled, (Store){.name = "unplaced tensor"});
        planner->offsets[tensor] = 0;
    }
    return true;
}

static bool place_tensors(Planner *planner, Error *error) {
    for (int i = 0; i < planner->graph->tensors.count; i++) {
        const Tensor *tensor = &planner->graph->tensors.items[i];
        Place *place = &planner->places[i];
        *place = (Place){NO_STORE, 0, 0};
        if (planner->offsets[i] < 0 || tensor->data || tensor->type == TYPE_RESOURCE || type_bytes(tensor->type) <= 0)
            continue;
        if (planner->offsets[i] % type_bytes(tensor->type) != 0)
            return FAIL(error, "tensor %d (%s) is planned at offset %d, which is not aligned for %s", i, tensor->name,
                        planner->offsets[i], type_name(tensor->type));
        *place = (Place){planner->stores[i], planner->offsets[i], tensor_bytes(tensor)};
        Store *store = &planner->compiled->stores.items[place->store];
        store->size = max64(store->size, place->offset + place->size);
    }
    return true;
}

static Place constants_place(Planner *planner, int index) {
    const Tensor *tensor = &planner->graph->tensors.items[index];
    if (planner->constants[index] == NO_STORE) {
        Store store = {"constants", tensor->data ? tensor_bytes(tensor) : 0, tensor->data, .read_only = true};
        planner->constants[index] = add_store(planner->arena, planner->compiled, store);
    }
    return whole_store(planner->compiled, planner->constants[index]);
}

static Stream bind_regions(Planner *planner, int index) {
    const CompiledModel *compiled = planner->compiled;
    const Operator *op = &planner->graph->operators.items[index];
    Stream stream = unmapped_stream(index);
    stream.regions[REGION_CONSTANTS] = constants_place(planner, op->inputs.items[NPU_CONSTANTS]);
    stream.regions[REGION_ARENA] = whole_store(compiled, compiled->arena_store);
    stream.regions[REGION_CACHE] = whole_store(compiled, planner->stores[op->inputs.items[NPU_CACHE]]);
    if (planner->inputs_store != NO_STORE) {
        stream.regions[REGION_INPUTS] = whole_store(compiled, planner->inputs_store);
        stream.regions[REGION_OUTPUTS] = whole_store(compiled, planner->outputs_store);
        return stream;
    }
    for (int i = 0; i < real_operand_count(op) && REGION_INPUTS + i < REGION_COUNT; i++)
        if (real_operand(op, i) != NO_TENSOR)
            stream.regions[REGION_INPUTS + i] = planner->places[real_operand(op, i)];
    return stream;
}

bool plan_tflite(Arena *arena, const Model *model, CompiledModel *compiled, Error *error) {
    const Graph *graph = &model->graphs.items[0];
    int count = graph->tensors.count;
    Planner planner = {
        .arena = arena,
        .compiled = compiled,
        .graph = graph,
        .offsets = NEW_ARRAY(arena, int32_t, count),
        .stores = NEW_ARRAY(arena, int, count),
        .constants = NEW_ARRAY(arena, int, count),
        .places = NEW_ARRAY(arena, Place, count),
        .inputs_store = NO_STORE,
        .outputs_store = NO_STORE,
    };
    compiled->model = model;
    compiled->places = planner.places;
    compiled->arena_store = add_store(arena, compiled, (Store){.name = "arena"});
    for (int i = 0; i < count; i++) {
        planner.stores[i] = compiled->arena_store;
        planner.constants[i] = NO_STORE;
    }
    if (!read_offsets(&planner, model, error))
        return false;
    for (int i = 0; i < graph->operators.count; i++)
        if (is_npu_operator(&graph->operators.items[i]) && !sort_operands(&planner, &graph->operators.items[i], error))
            return FAIL_IN(error, "operator %d (" NPU_CUSTOM_CODE ")", i);
    if (!place_tensors(&planner, error))
        return false;
    for (int i = 0; i < graph->operators.count; i++)
        if (is_npu_operator(&graph->operators.items[i])) {
            Stream stream = bind_regions(&planner, i);
            PUSH(arena, &compiled->streams, stream);
        }
    return true;
}
