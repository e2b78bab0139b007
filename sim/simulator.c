#include "sim/simulator.h"

#include "common/ref/interpreter.h"
#include "sim/check/checker.h"
#include "sim/timing/timing.h"

#include <inttypes.h>
#include <string.h>

struct Simulator {
    Arena arena;     // holds the simulator itself
    Arena run_arena; // holds the latest run's findings
    const CompiledModel *compiled;
    SimulatorOptions options;
    Platform platform;
    Checker *checker;
    bool has_started;
    Timing *timing;
    int timed_stream;
    RunResult result;
    Step next;

    // With values
    Interpreter *interpreter;
    Datapath *datapath;
    uint8_t **stores;
    Memory *memories; // one for each stream
    void **inputs;
};

static bool allocate(Simulator *simulator, int64_t size, const char *what, void **memory, Error *error) {
    *memory = arena_try_alloc(&simulator->arena, (size_t)size);
    return *memory || FAIL(error, "there is not enough memory for the %" PRId64 " bytes of its %s", size, what);
}

static bool create_stores(Simulator *simulator, Error *error) {
    const CompiledModel *compiled = simulator->compiled;
    simulator->stores = NEW_ARRAY(&simulator->arena, uint8_t *, compiled->stores.count);
    for (int i = 0; i < compiled->stores.count; i++) {
        const Store *store = &compiled->stores.items[i];
        void *memory = (void *)store->contents;
        if (!store->read_only && !allocate(simulator, store->size, store->name, &memory, error))
            return false;
        simulator->stores[i] = memory;
    }
    simulator->memories = NEW_ARRAY(&simulator->arena, Memory, compiled->streams.count);
    for (int i = 0; i < compiled->streams.count; i++)
        for (int region = 0; region < REGION_COUNT; region++) {
            Place place = compiled->streams.items[i].regions[region];
            if (place.size > 0)
                simulator->memories[i].regions[region] =
                    (Region){simulator->stores[place.store] + place.offset, place.size,
                             compiled->stores.items[place.store].read_only};
        }
    return true;
}

// CPU operators work in the arena at their planned offsets, as on the device, so a faulty plan shows in the values.
static bool create_interpreter(Simulator *simulator, Error *error) {
    const CompiledModel *compiled = simulator->compiled;
    const Graph *graph = compiled->graph;
    void **memory = NEW_ARRAY(&simulator->arena, void *, graph->tensors.count);
    for (int i = 0; i < graph->tensors.count; i++)
        if (compiled->places[i].store != NO_STORE)
            memory[i] = simulator->stores[compiled->places[i].store] + compiled->places[i].offset;
    void *const **memories = NEW_ARRAY(&simulator->arena, void *const *, compiled->model->graphs.count);
    memories[0] = memory;
    InterpreterSetup setup = {.memory = memories, .external_code = NPU_CUSTOM_CODE};
    simulator->interpreter = interpreter_create(&simulator->arena, compiled->model, &setup, error);
    if (!simulator->interpreter)
        return false;
    simulator->inputs = NEW_ARRAY(&simulator->arena, void *, graph->inputs.count);
    for (int i = 0; i < graph->inputs.count; i++)
        if (!allocate(simulator, tensor_bytes(&graph->tensors.items[graph->inputs.items[i]]), "input",
                      &simulator->inputs[i], error))
            return false;
    return true;
}

static bool create_values(Simulator *simulator, Error *error) {
    KernelChoice kernels = simulator->options.kernels;
    if (!kernels_available(kernels))
        return FAIL(error, "this processor cannot run the %s kernels", kernels_name(kernels));
    simulator->datapath = datapath_create(simulator->compiled->npu, kernels);
    return create_stores(simulator, error) && create_interpreter(simulator, error);
}

Simulator *simulator_create(const CompiledModel *compiled, const SimulatorOptions *options, Error *error) {
    Arena arena = {0};
    Simulator *simulator = NEW(&arena, Simulator);
    *simulator =
        (Simulator){.arena = arena, .compiled = compiled, .options = options ? *options : (SimulatorOptions){0}};
    options = &simulator->options;
    simulator->platform = options->platform ? *options->platform : platform_default(compiled->npu);
    simulator->next.operator_index = compiled->graph->operators.count;
    simulator->timing = NEW(&simulator->arena, Timing);
    simulator->result.streams = NEW_ARRAY(&simulator->arena, StreamTiming, compiled->streams.count);
    for (int i = 0; i < compiled->streams.count && options->record_operations; i++)
        simulator->result.streams[i].operations =
            NEW_ARRAY(&simulator->arena, OperationTiming, compiled->streams.items[i].operations.count);
    if ((!options->skip_checks && !(simulator->checker = checker_create(&simulator->arena, compiled, error))) ||
        (!options->skip_values && !create_values(simulator, error))) {
        simulator_destroy(simulator);
        return NULL;
    }
    return simulator;
}

void simulator_destroy(Simulator *simulator) {
    if (!simulator)
        return;
    if (simulator->datapath)
        datapath_destroy(simulator->datapath);
    arena_free(&simulator->run_arena);
    Arena arena = simulator->arena;
    arena_free(&arena);
}

void *simulator_input(Simulator *simulator, int index) {
    return simulator->inputs ? simulator->inputs[index] : NULL;
}

const void *simulator_output(const Simulator *simulator, int index) {
    return simulator_tensor(simulator, simulator->compiled->graph->outputs.items[index]);
}

const void *simulator_tensor(const Simulator *simulator, int tensor) {
    return simulator->interpreter ? interpreter_tensor(simulator->interpreter, tensor) : NULL;
}

Memory *simulator_memory(Simulator *simulator, int stream) {
    return simulator->memories ? &simulator->memories[stream] : NULL;
}

uint8_t *simulator_store(Simulator *simulator, int store) {
    return simulator->stores ? simulator->stores[store] : NULL;
}

const RunResult *simulator_result(const Simulator *simulator) {
    return &simulator->result;
}

void simulator_reset(Simulator *simulator) {
    if (simulator->interpreter)
        interpreter_reset(simulator->interpreter);
}

static void forward_event(void *context, const TimingEvent *event) {
    Simulator *simulator = context;
    simulator->options.observer(simulator->options.context, simulator->timed_stream, event);
}

static void time_streams(Simulator *simulator) {
    const CompiledModel *compiled = simulator->compiled;
    RunResult *result = &simulator->result;
    Timing *timing = simulator->timing;
    for (int i = 0; i < compiled->streams.count; i++) {
        const OperationList *operations = &compiled->streams.items[i].operations;
        timing_start(timing, compiled->npu, &simulator->platform, operations->items, operations->count);
        timing->records = result->streams[i].operations;
        timing->observer = simulator->options.observer ? forward_event : NULL;
        timing->observer_context = simulator;
        simulator->timed_stream = i;
        timing_run(timing, TIMING_FOREVER);
        result->streams[i].start = result->counters.cycles;
        result->streams[i].counters = timing_counters(timing);
        timing_counters_add(&result->counters, &result->streams[i].counters);
    }
}

static void load_inputs(Simulator *simulator) {
    const CompiledModel *compiled = simulator->compiled;
    for (int i = 0; i < compiled->stores.count; i++) {
        const Store *store = &compiled->stores.items[i];
        if (store->contents && !store->read_only)
            memcpy(simulator->stores[i], store->contents, store->size);
    }
    for (int i = 0; i < compiled->graph->inputs.count; i++) {
        int index = compiled->graph->inputs.items[i];
        const Tensor *tensor = &compiled->graph->tensors.items[index];
        void *memory = interpreter_tensor(simulator->interpreter, index);
        if (memory && !tensor->data)
            memcpy(memory, simulator->inputs[i], tensor_bytes(tensor));
    }
}

static Step first_step_of(const CompiledModel *compiled, int operator_index) {
    int stream =
        operator_index < compiled->graph->operators.count ? compiled->operator_streams[operator_index] : NO_STREAM;
    return (Step){operator_index, stream, stream == NO_STREAM ? NO_OPERATION : 0};
}

static Reporter reporter_for(Simulator *simulator, int stream) {
    return (Reporter){&simulator->run_arena, simulator->compiled, stream, &simulator->result.findings};
}

bool simulator_start(Simulator *simulator, Error *error) {
    const CompiledModel *compiled = simulator->compiled;
    const SimulatorOptions *options = &simulator->options;
    arena_free(&simulator->run_arena);
    simulator->result = (RunResult){.streams = simulator->result.streams};
    simulator->next = first_step_of(compiled, compiled->graph->operators.count);

    Reporter reporter = reporter_for(simulator, 0);
    if (!guard_streams(&reporter, options->work_limit > 0 ? options->work_limit : MAX_STREAM_WORK, error))
        return false;
    if (!options->skip_timing)
        time_streams(simulator);
    // The compiler's check serves the first inference. Later ones repeat it, so that a benchmark times a whole run.
    if (!options->skip_checks && compiled->findings && !simulator->has_started)
        simulator->result.findings = findings_copy(&simulator->run_arena, compiled->findings);
    else if (!options->skip_checks)
        check_streams(simulator->checker, &reporter, &simulator->platform);
    simulator->has_started = true;
    if (!options->skip_values)
        load_inputs(simulator);
    simulator->next = first_step_of(compiled, 0);
    return true;
}

bool simulator_check(Arena *arena, const CompiledModel *compiled, const Platform *platform, Findings *findings,
                     Error *error) {
    SimulatorOptions options = {.platform = platform, .skip_values = true, .skip_timing = true};
    Simulator *simulator = simulator_create(compiled, &options, error);
    bool checked = simulator && simulator_start(simulator, error);
    if (checked)
        *findings = findings_copy(arena, &simulator->result.findings);
    simulator_destroy(simulator);
    return checked;
}

bool simulator_finished(const Simulator *simulator) {
    return simulator->next.operator_index >= simulator->compiled->graph->operators.count;
}

Step simulator_next_step(const Simulator *simulator) {
    return simulator->next;
}

static bool run_operation(Simulator *simulator, Step step, Error *error) {
    const Operation *operation = &simulator->compiled->streams.items[step.stream].operations.items[step.operation];
    Reporter reporter = reporter_for(simulator, step.stream);
    bool overflowed = false;
    if (!datapath_run(simulator->datapath, operation, &simulator->memories[step.stream], &overflowed, error)) {
        if (error->kind != ERROR_CHECK)
            return false;
        report(&reporter, HAZARD, about(FINDING_ILLEGAL, step.operation), "%s", error->message);
        return FAIL_IN(error, "%s", operation_label(reporter.arena, reporter.compiled, step.stream, step.operation));
    }
    if (overflowed && !simulator->options.skip_checks)
        report(&reporter, WARNING, about(FINDING_UNSPECIFIED, step.operation),
               "a sum overflows the accumulator on this input, and what the hardware then does is not known; split the "
               "sum or use 40-bit accumulators");
    return true;
}

// Returns false on failure, and sets `*stop` if the hook asks for it.
static bool take_step(Simulator *simulator, bool *stop, Error *error) {
    const CompiledModel *compiled = simulator->compiled;
    Step step = simulator->next;
    if (!simulator->options.skip_values &&
        !(step.stream == NO_STREAM ? interpreter_run_operator(simulator->interpreter, step.operator_index, error)
                                   : run_operation(simulator, step, error)))
        return false;
    if (step.stream == NO_STREAM ||
        ++simulator->next.operation == compiled->streams.items[step.stream].operations.count)
        simulator->next = first_step_of(compiled, step.operator_index + 1);
    if (simulator->options.after_step)
        *stop = !simulator->options.after_step(simulator->options.context, simulator, step);
    return true;
}

bool simulator_step(Simulator *simulator, Error *error) {
    bool stop;
    return simulator_finished(simulator) || take_step(simulator, &stop, error);
}

bool simulator_run(Simulator *simulator, Error *error) {
    if (!simulator_start(simulator, error))
        return false;
    for (bool stop = false; !stop && !simulator_finished(simulator);)
        if (!take_step(simulator, &stop, error))
            return false;
    return true;
}
