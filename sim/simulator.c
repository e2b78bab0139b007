#include "sim/simulator.h"

#include "common/graph/calls.h"
#include "common/ref/tflite/interpreter.h"
#include "sim/check/calls.h"
#include "sim/check/checker.h"
#include "sim/timing/timing.h"

#include <inttypes.h>
#include <string.h>

// What the streams of one subgraph need.
typedef struct {
    Memory *memories;         // one for each stream, with values
    TimingCounters *counters; // of one run of each stream, unless the subgraph is the entry
} Subgraph;

struct Simulator {
    Arena arena;     // holds the simulator itself
    Arena run_arena; // holds the latest run's findings
    const Image *compiled;
    SimulatorOptions options;
    Platform platform;
    Checker *checker;
    bool has_started;
    Timing *timing;
    int timed_stream;
    RunResult result;
    Step next;
    Subgraph *subgraphs;
    bool calls_streams;
    double called_macs; // in this inference

    // With values
    Interpreter *interpreter;
    Datapath *datapath;
    uint8_t **stores;
    void **inputs;
};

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
    for (int g = 0; g < compiled->model->graphs.count; g++)
        simulator->subgraphs[g].memories = map_regions(simulator, compiled_subgraph(compiled, g));
    return true;
}

// CPU operators work in the arena at their planned offsets, as on the device, so a faulty plan shows in the values.
static void *const *map_tensors(Simulator *simulator, const Image *compiled) {
    void **memory = NEW_ARRAY(&simulator->arena, void *, compiled->graph->tensors.count);
    for (int i = 0; i < compiled->graph->tensors.count; i++)
        if (compiled->places[i].store != NO_STORE)
            memory[i] = simulator->stores[compiled->places[i].store] + compiled->places[i].offset;
    return memory;
}

static OperatorHook run_called_stream;

static bool create_interpreter(Simulator *simulator, Error *error) {
    const Image *compiled = simulator->compiled;
    const Graph *graph = compiled->graph;
    void *const **memories = NEW_ARRAY(&simulator->arena, void *const *, compiled->model->graphs.count);
    for (int g = 0; g < compiled->model->graphs.count; g++)
        memories[g] = map_tensors(simulator, compiled_subgraph(compiled, g));
    InterpreterSetup setup = {.entry = compiled->subgraph,
                              .memory = memories,
                              .external_code = NPU_CUSTOM_CODE,
                              .run_external = run_called_stream,
                              .context = simulator};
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

Simulator *simulator_create(const Image *compiled, const SimulatorOptions *options, Error *error) {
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
    simulator->subgraphs = NEW_ARRAY(&simulator->arena, Subgraph, compiled->model->graphs.count);
    simulator->calls_streams = compiled_calls_streams(compiled);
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
    return simulator->stores ? &simulator->subgraphs[simulator->compiled->subgraph].memories[stream] : NULL;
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

static int64_t stream_macs(const Stream *stream) {
    int64_t macs = 0;
    FOR_EACH (operation, &stream->operations)
        macs += operation_macs(operation);
    return macs;
}

// A stream starts on an idle NPU, so it takes the same time whenever it is called.
static const TimingCounters *time_called_stream(Simulator *simulator, int subgraph, int index) {
    const Image *compiled = compiled_subgraph(simulator->compiled, subgraph);
    const Stream *stream = &compiled->streams.items[index];
    TimingCounters **all = &simulator->subgraphs[subgraph].counters;
    if (!*all)
        *all = NEW_ARRAY(&simulator->run_arena, TimingCounters, compiled->streams.count);
    TimingCounters *counters = &(*all)[index];
    if (counters->cycles == 0 && !simulator->options.skip_timing) {
        Timing *timing = simulator->timing;
        timing_start(timing, compiled->npu, &simulator->platform, stream->operations.items, stream->operations.count);
        timing_run(timing, TIMING_FOREVER);
        *counters = timing_counters(timing);
    }
    counters->macs = stream_macs(stream);
    return counters;
}

// Counts streams that an operator of the entry has called. The entry's own streams after it start that much later.
static void count_call(Simulator *simulator, int operator_index, const TimingCounters *counters) {
    RunResult *result = &simulator->result;
    if (!result->calls.count || result->calls.items[result->calls.count - 1].operator_index != operator_index)
        PUSH(&simulator->run_arena, &result->calls, (CallTiming){.operator_index = operator_index});
    timing_counters_add(&result->calls.items[result->calls.count - 1].counters, counters);
    timing_counters_add(&result->counters, counters);
    for (int i = 0; i < simulator->compiled->streams.count; i++)
        if (simulator->compiled->streams.items[i].operator_index > operator_index)
            result->streams[i].start += counters->cycles;
}

static void count_each_callee_once(Simulator *simulator, int operator_index) {
    const Image *compiled = simulator->compiled;
    Callees callees = operator_callees(&compiled->graph->operators.items[operator_index]);
    if (!callees.count)
        return;
    bool *called = NEW_ARRAY(&simulator->run_arena, bool, compiled->model->graphs.count);
    for (int i = 0; i < callees.count; i++)
        mark_called_graphs(compiled->model, callees.graphs[i], called);
    for (int g = 0; g < compiled->model->graphs.count; g++)
        for (int i = 0; called[g] && i < compiled->subgraphs[g].streams.count; i++)
            count_call(simulator, operator_index, time_called_stream(simulator, g, i));
}

// Only values tell which branch is taken and how often a loop turns. So without any, zeros are run.
static void count_calls_on_zeros(Simulator *simulator) {
    SimulatorOptions options = {
        .platform = &simulator->platform, .skip_checks = true, .work_limit = simulator->options.work_limit};
    Error cause;
    Simulator *with_values = simulator_create(simulator->compiled, &options, &cause);
    if (with_values && simulator_run(with_values, &cause)) {
        FOR_EACH (call, &with_values->result.calls)
            count_call(simulator, call->operator_index, &call->counters);
    } else {
        for (int i = 0; i < simulator->compiled->graph->operators.count; i++)
            count_each_callee_once(simulator, i);
        const char *message = arena_printf(&simulator->run_arena,
                                           "the cycles count each branch and each loop's body once, since the model "
                                           "cannot be run on zeros to see which are taken: %s",
                                           cause.message);
        PUSH(&simulator->run_arena, &simulator->result.findings.warnings,
             (Finding){FINDING_UNSPECIFIED, NO_STREAM, NO_OPERATION, NO_OPERATION, .message = message});
    }
    simulator_destroy(with_values);
}

static void time_streams(Simulator *simulator) {
    const Image *compiled = simulator->compiled;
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
    const Image *compiled = simulator->compiled;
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

static Step first_step_of(const Image *compiled, int operator_index) {
    int stream =
        operator_index < compiled->graph->operators.count ? compiled->operator_streams[operator_index] : NO_STREAM;
    return (Step){operator_index, stream, stream == NO_STREAM ? NO_OPERATION : 0};
}

static Reporter reporter_for(Simulator *simulator, int subgraph, int stream) {
    return (Reporter){&simulator->run_arena, compiled_subgraph(simulator->compiled, subgraph), stream,
                      &simulator->result.findings, subgraph != simulator->compiled->subgraph};
}

static double work_limit(const Simulator *simulator) {
    return simulator->options.work_limit > 0 ? simulator->options.work_limit : MAX_STREAM_WORK;
}

// Firmware gets the whole file, so every subgraph is checked, whichever is the entry.
static bool check_subgraphs(Simulator *simulator, Error *error) {
    for (int g = 0; g < simulator->compiled->model->graphs.count; g++) {
        Reporter reporter = reporter_for(simulator, g, 0);
        check_calls(&reporter);
        if (!reporter.compiled->streams.count)
            continue;
        Arena scratch = {0};
        Checker *checker =
            reporter.is_elsewhere ? checker_create(&scratch, reporter.compiled, error) : simulator->checker;
        if (checker)
            check_streams(checker, &reporter, &simulator->platform);
        arena_free(&scratch);
        if (!checker)
            return false;
    }
    return true;
}

bool simulator_start(Simulator *simulator, Error *error) {
    const Image *compiled = simulator->compiled;
    const SimulatorOptions *options = &simulator->options;
    arena_free(&simulator->run_arena);
    simulator->result = (RunResult){.streams = simulator->result.streams};
    simulator->next = first_step_of(compiled, compiled->graph->operators.count);

    simulator->called_macs = 0;
    for (int g = 0; g < compiled->model->graphs.count; g++) {
        simulator->subgraphs[g].counters = NULL;
        Reporter reporter = reporter_for(simulator, g, 0);
        if (!guard_streams(&reporter, work_limit(simulator), error))
            return false;
    }
    FOR_EACH (stream, &compiled->streams)
        simulator->result.counters.macs += stream_macs(stream);
    if (!options->skip_timing)
        time_streams(simulator);
    // The compiler's check serves the first inference. Later ones repeat it, so that a benchmark times a whole run.
    if (!options->skip_checks && compiled->findings && !simulator->has_started)
        simulator->result.findings = findings_copy(&simulator->run_arena, compiled->findings);
    else if (!options->skip_checks && !check_subgraphs(simulator, error))
        return false;
    if (simulator->calls_streams && options->skip_values && !options->skip_timing)
        count_calls_on_zeros(simulator);
    simulator->has_started = true;
    if (!options->skip_values)
        load_inputs(simulator);
    simulator->next = first_step_of(compiled, 0);
    return true;
}

bool simulator_check(Arena *arena, const Image *compiled, const Platform *platform, Findings *findings, Error *error) {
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

static bool run_operation(Simulator *simulator, int subgraph, Step step, Error *error) {
    Reporter reporter = reporter_for(simulator, subgraph, step.stream);
    const Operation *operation = &reporter.compiled->streams.items[step.stream].operations.items[step.operation];
    Memory *memory = &simulator->subgraphs[subgraph].memories[step.stream];
    bool overflowed = false;
    if (!datapath_run(simulator->datapath, operation, memory, &overflowed, error)) {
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

static bool run_called_stream(void *context, int subgraph, int operator_index, Error *error) {
    Simulator *simulator = context;
    const Image *compiled = compiled_subgraph(simulator->compiled, subgraph);
    Step step = first_step_of(compiled, operator_index);
    const Stream *stream = &compiled->streams.items[step.stream];
    if ((simulator->called_macs += (double)stream_macs(stream)) > work_limit(simulator))
        return FAIL(error, "the loops ask for more than the %.3g multiply-accumulates that npusim simulates",
                    work_limit(simulator));
    for (; step.operation < stream->operations.count; step.operation++)
        if (!run_operation(simulator, subgraph, step, error))
            return false;
    count_call(simulator, simulator->next.operator_index, time_called_stream(simulator, subgraph, step.stream));
    return true;
}

// Returns false on failure, and sets `*stop` if the hook asks for it.
static bool take_step(Simulator *simulator, bool *stop, Error *error) {
    const Image *compiled = simulator->compiled;
    Step step = simulator->next;
    if (!simulator->options.skip_values &&
        !(step.stream == NO_STREAM ? interpreter_run_operator(simulator->interpreter, step.operator_index, error)
                                   : run_operation(simulator, compiled->subgraph, step, error)))
        return false;
    if (step.stream == NO_STREAM ||
        ++simulator->next.operation == compiled->streams.items[step.stream].operations.count)
        simulator->next = first_step_of(compiled, step.operator_index + 1);
    if (step.stream == NO_STREAM && simulator->interpreter && interpreter_ended_early(simulator->interpreter))
        simulator->next = first_step_of(compiled, compiled->graph->operators.count);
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
