#include "sim/simulator_state.h"

#include "common/graph/values.h"

#include <inttypes.h>
#include <string.h>

static bool allocate(Simulator *simulator, int64_t size, const char *what, void **memory, Error *error) {
    *memory = arena_try_alloc(&simulator->arena, (size_t)size);
    return *memory || FAIL(error, "there is not enough memory for the %" PRId64 " bytes of its %s", size, what);
}

static Memory *map_regions(Simulator *simulator, const Image *compiled) {
    Memory *memories = NEW_ARRAY(&simulator->arena, Memory, compiled->streams.count);
    for (int i = 0; i < compiled->streams.count; i++)
        for (int region = 0; region < REGION_COUNT; region++) {
            Place place = compiled->streams.items[i].regions[region];
            if (place.size > 0)
                memories[i].regions[region] = (Region){simulator->stores[place.store] + place.offset, place.size,
                                                       compiled->stores.items[place.store].read_only};
        }
    return memories;
}

static KeptPlan **create_plans(Arena *arena, const Image *compiled) {
    KeptPlan **plans = NEW_ARRAY(arena, KeptPlan *, compiled->streams.count);
    for (int i = 0; i < compiled->streams.count; i++)
        plans[i] = NEW_ARRAY(arena, KeptPlan, compiled->streams.items[i].operations.count);
    return plans;
}

static bool create_stores(Simulator *simulator, Error *error) {
    const Image *compiled = simulator->compiled;
    simulator->stores = NEW_ARRAY(&simulator->arena, uint8_t *, compiled->stores.count);
    for (int i = 0; i < compiled->stores.count; i++) {
        const Store *store = &compiled->stores.items[i];
        void *memory = (void *)store->contents;
        if (!store->read_only && !allocate(simulator, store->size, store->name, &memory, error))
            return false;
        simulator->stores[i] = memory;
    }
    for (int g = 0; g < compiled->subgraph_count; g++) {
        simulator->subgraphs[g].memories = map_regions(simulator, compiled_subgraph(compiled, g));
        simulator->subgraphs[g].plans = create_plans(&simulator->arena, compiled_subgraph(compiled, g));
    }
    return true;
}

// CPU operators work in the arena at their planned offsets, as on the device, so a faulty plan shows in the values.
static void *const *map_tensors(Simulator *simulator, const Image *compiled) {
    void **memory = NEW_ARRAY(&simulator->arena, void *, compiled->tensors.count);
    for (int i = 0; i < compiled->tensors.count; i++)
        if (compiled->places[i].store != NO_STORE)
            memory[i] = simulator->stores[compiled->places[i].store] + compiled->places[i].offset;
    return memory;
}

static bool create_cpu(Simulator *simulator, Error *error) {
    const Image *compiled = simulator->compiled;
    if (!compiled->create_cpu)
        return true;
    void *const **memories = NEW_ARRAY(&simulator->arena, void *const *, compiled->subgraph_count);
    for (int g = 0; g < compiled->subgraph_count; g++)
        memories[g] = map_tensors(simulator, compiled_subgraph(compiled, g));
    ReferenceHost host = {compiled->subgraph, memories, simulator_run_called_stream, simulator};
    simulator->cpu = compiled->create_cpu(&simulator->arena, compiled, &host, error);
    return simulator->cpu != NULL;
}

static void *tensor_memory(const Simulator *simulator, int tensor) {
    if (simulator->cpu)
        return reference_tensor(simulator->cpu, tensor);
    Place place = simulator->compiled->places[tensor];
    return place.store == NO_STORE ? NULL : simulator->stores[place.store] + place.offset;
}

// Gives the writable stores their contents: those that are state, or the others.
static void fill_stores(Simulator *simulator, bool state) {
    for (int i = 0; i < simulator->compiled->stores.count; i++) {
        const Store *store = &simulator->compiled->stores.items[i];
        if (store->contents && !store->read_only && store->is_state == state)
            memcpy(simulator->stores[i], store->contents, store->size);
    }
}

static bool create_values(Simulator *simulator, Error *error) {
    const Image *compiled = simulator->compiled;
    if (!create_stores(simulator, error) || !create_cpu(simulator, error))
        return false;
    simulator->inputs = NEW_ARRAY(&simulator->arena, void *, compiled->inputs.count);
    for (int i = 0; i < compiled->inputs.count; i++)
        if (!allocate(simulator, tensor_bytes(&compiled->tensors.items[compiled->inputs.items[i]]), "input",
                      &simulator->inputs[i], error))
            return false;
    simulator_reset(simulator);
    return true;
}

static bool create_runner(Simulator *simulator, Error *error) {
    const SimulatorOptions *given = &simulator->options;
    StreamRunnerOptions options = {given->platform,    given->skip_values,        given->skip_timing,
                                   given->skip_checks, .kernels = given->kernels, .work_limit = given->work_limit};
    simulator->runner = stream_runner_create(simulator->compiled->npu, &options, error);
    return simulator->runner != NULL;
}

static void start_run_marks(Arena *arena, const Image *compiled, RunResult *result) {
    result->has_run = NEW_ARRAY(arena, bool *, compiled->subgraph_count);
    result->has_executed = NEW_ARRAY(arena, bool **, compiled->subgraph_count);
    for (int g = 0; g < compiled->subgraph_count; g++) {
        const Image *image = compiled_subgraph(compiled, g);
        result->has_run[g] = NEW_ARRAY(arena, bool, image->streams.count);
        result->has_executed[g] = NEW_ARRAY(arena, bool *, image->streams.count);
        for (int i = 0; i < image->streams.count; i++)
            if (image->streams.items[i].has_branches)
                result->has_executed[g][i] = NEW_ARRAY(arena, bool, image->streams.items[i].operations.count);
    }
}

Simulator *simulator_create(const Image *compiled, const SimulatorOptions *options, Error *error) {
    Arena arena = {0};
    Simulator *simulator = NEW(&arena, Simulator);
    *simulator =
        (Simulator){.arena = arena, .compiled = compiled, .options = options ? *options : (SimulatorOptions){0}};
    options = &simulator->options;
    simulator->next.operator_index = compiled->operators.count;
    simulator->result.streams = NEW_ARRAY(&simulator->arena, StreamTiming, compiled->streams.count);
    for (int i = 0; i < compiled->streams.count && options->record_operations; i++)
        simulator->result.streams[i].operations =
            NEW_ARRAY(&simulator->arena, OperationTiming, compiled->streams.items[i].operations.count);
    simulator->subgraphs = NEW_ARRAY(&simulator->arena, Subgraph, compiled->subgraph_count);
    start_run_marks(&simulator->arena, compiled, &simulator->result);
    simulator->calls_streams = compiled_calls_streams(compiled);
    simulator->has_branches = compiled_branches(compiled);
    simulator->may_jump = image_may_jump(compiled) || simulator->has_branches;
    if (!create_runner(simulator, error) ||
        (!options->skip_checks && !(simulator->checker = checker_create(&simulator->arena, compiled, error))) ||
        (!options->skip_values && !create_values(simulator, error))) {
        simulator_destroy(simulator);
        return NULL;
    }
    return simulator;
}

void simulator_destroy(Simulator *simulator) {
    if (!simulator)
        return;
    stream_runner_destroy(simulator->runner);
    arena_free(&simulator->run_arena);
    arena_free(&simulator->path_arena);
    arena_free(&simulator->findings_arena);
    Arena arena = simulator->arena;
    arena_free(&arena);
}

void *simulator_input(Simulator *simulator, int index) {
    return simulator->inputs ? simulator->inputs[index] : NULL;
}

const void *simulator_output(const Simulator *simulator, int index) {
    return simulator_tensor(simulator, simulator->compiled->outputs.items[index]);
}

const void *simulator_tensor(const Simulator *simulator, int tensor) {
    return simulator->stores ? tensor_memory(simulator, tensor) : NULL;
}

Memory *simulator_memory(Simulator *simulator, int stream) {
    return simulator->stores ? &simulator->subgraphs[simulator->compiled->subgraph].memories[stream] : NULL;
}

uint8_t *simulator_store(Simulator *simulator, int store) {
    return simulator->stores ? simulator->stores[store] : NULL;
}

const RunResult *simulator_result(const Simulator *simulator) {
    return &simulator->result;
}

void simulator_reset(Simulator *simulator) {
    const Image *compiled = simulator->compiled;
    if (!simulator->stores)
        return;
    fill_stores(simulator, true);
    if (simulator->cpu)
        reference_reset(simulator->cpu);
    for (int i = 0; !simulator->cpu && i < compiled->tensors.count; i++)
        if (compiled->tensors.items[i].is_variable)
            fill_with_zero_point(&compiled->tensors.items[i], tensor_memory(simulator, i));
}

void simulator_load_inputs(Simulator *simulator) {
    const Image *compiled = simulator->compiled;
    fill_stores(simulator, false);
    for (int i = 0; i < compiled->inputs.count; i++) {
        const Tensor *tensor = &compiled->tensors.items[compiled->inputs.items[i]];
        void *memory = tensor_memory(simulator, compiled->inputs.items[i]);
        if (memory && !tensor->data)
            memcpy(memory, simulator->inputs[i], tensor_bytes(tensor));
    }
}
