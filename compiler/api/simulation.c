// Inferences, on the simulated NPU or on the reference interpreter.
#include "common/image/load.h"
#include "common/ref/tflite/blocked.h"
#include "compiler/api/handles.h"
#include "sim/check/checker.h"
#include "sim/timing/timing.h"

#include <string.h>

typedef struct {
    const NpusimModel *model;
    NpusimMode mode;
} SimulationRequest;

static bool fill_simulation(void *handle, const void *context, Error *error) {
    NpusimSimulation *simulation = handle;
    const SimulationRequest *request = context;
    const NpusimModel *model = simulation->model = request->model;
    simulation->mode = request->mode;
    if (!model_must_be_compiled(model, error))
        return false;
    SimulatorOptions options = {.platform = &model->target.platform,
                                .skip_values = request->mode == NPUSIM_TIMING_ONLY,
                                .skip_timing = request->mode == NPUSIM_NO_TIMING,
                                .record_operations = request->mode != NPUSIM_NO_TIMING,
                                .kernels = model->kernels,
                                .known_findings = model->findings};
    simulation->blockers = image_blocked_outputs(&simulation->handle.arena, &model->compiled);
    simulation->simulator = simulator_create(&model->compiled, &options, error);
    return simulation->simulator || model_fail_in(model, error);
}

NpusimSimulation *npusim_simulate(const NpusimModel *model, NpusimMode mode, NpusimError *error) {
    return handle_create(sizeof(NpusimSimulation), fill_simulation, &(SimulationRequest){model, mode}, error);
}

static bool fill_reference(void *handle, const void *source, Error *error) {
    NpusimSimulation *simulation = handle;
    Arena *arena = &simulation->handle.arena;
    const NpusimModel *model = simulation->model = source;
    simulation->mode = NPUSIM_NO_TIMING;
    if (!model_must_be_source(model, error))
        return false;
    simulation->blockers = blocked_tensors(arena, &model->file.model, model->file.model.entry, NULL);
    simulation->reference = network_reference(arena, &model->file.model, error);
    return simulation->reference || model_fail_in(model, error);
}

NpusimSimulation *npusim_reference(const NpusimModel *source, NpusimError *error) {
    return handle_create(sizeof(NpusimSimulation), fill_reference, source, error);
}

void npusim_simulation_free(NpusimSimulation *simulation) {
    if (simulation && !heap_is_exhausted(simulation->handle.heap)) {
        simulator_destroy(simulation->simulator);
        arena_free(&simulation->label);
    }
    handle_free(simulation);
}

static void *unblocked_tensor(const NpusimSimulation *simulation, int tensor) {
    return simulation->blockers[tensor] ? NULL : reference_tensor(simulation->reference, tensor);
}

void *npusim_input(NpusimSimulation *simulation, int index) {
    const IntList *inputs = &model_graph(simulation->model)->inputs;
    if (!within(index, inputs->count))
        return NULL;
    return simulation->reference ? reference_tensor(simulation->reference, inputs->items[index])
                                 : simulator_input(simulation->simulator, index);
}

const void *npusim_output(const NpusimSimulation *simulation, int index) {
    const IntList *outputs = &model_graph(simulation->model)->outputs;
    if (!within(index, outputs->count))
        return NULL;
    if (simulation->reference)
        return unblocked_tensor(simulation, outputs->items[index]);
    return simulation->blockers[index] ? NULL : simulator_output(simulation->simulator, index);
}

const void *npusim_tensor(NpusimSimulation *simulation, const char *name) {
    return npusim_tensor_at(simulation, model_find_tensor(simulation->model, name));
}

const void *npusim_tensor_at(NpusimSimulation *simulation, int index) {
    const Graph *graph = model_graph(simulation->model);
    if (within(index, graph->tensors.count) && simulation->reference)
        return unblocked_tensor(simulation, index);
    for (int i = 0; i < graph->outputs.count; i++)
        if (graph->outputs.items[i] == index)
            return npusim_output(simulation, i);
    for (int i = 0; i < graph->inputs.count; i++)
        if (graph->inputs.items[i] == index)
            return npusim_input(simulation, i);
    return NULL;
}

const void *npusim_region(NpusimSimulation *simulation, int region, size_t *size) {
    bool exists = simulation->model->compiled.format == FILE_PAYLOAD && within(region, REGION_COUNT);
    const Memory *memory = exists ? simulator_memory(simulation->simulator, 0) : NULL;
    *size = memory ? memory->regions[region].size : 0;
    return memory ? memory->regions[region].data : NULL;
}

// Only steps tell of each operation's cycles.
static bool ensure_started(NpusimSimulation *simulation, bool by_steps, Error *error) {
    if (simulation->under_way)
        return true;
    simulator_keep_records(simulation->simulator, by_steps);
    return simulator_start(simulation->simulator, error);
}

static bool finish_inference(void *context, Error *error) {
    NpusimSimulation *simulation = context;
    bool ran =
        simulation->reference ? reference_run(simulation->reference, error) : ensure_started(simulation, false, error);
    simulation->under_way = false;
    simulation->has_result = true;
    ran = ran && (!simulation->simulator || simulator_finish(simulation->simulator, error));
    return ran || model_fail_in(simulation->model, error);
}

bool npusim_run(NpusimSimulation *simulation, NpusimError *error) {
    return handle_run(&simulation->handle, finish_inference, simulation, error);
}

static bool reset(void *context, Error *error) {
    (void)error;
    NpusimSimulation *simulation = context;
    simulation->under_way = false;
    if (simulation->reference)
        reference_reset(simulation->reference);
    else
        simulator_reset(simulation->simulator);
    return true;
}

// Should it run out of memory, the next inference says so.
void npusim_reset(NpusimSimulation *simulation) {
    handle_run(&simulation->handle, reset, simulation, NULL);
}

void npusim_forget(NpusimSimulation *simulation) {
    if (simulation->simulator)
        simulator_forget(simulation->simulator);
}

static NpusimStep describe_step(NpusimSimulation *simulation, Step next) {
    const Image *compiled = &simulation->model->compiled;
    arena_free(&simulation->label);
    if (next.stream == NO_STREAM) {
        const char *name = compiled->operators.items[next.operator_index].kind;
        return (NpusimStep){.label = arena_printf(&simulation->label, "%s on the CPU", name)};
    }
    NpusimStep step = {.label = operation_label(&simulation->label, compiled, next.stream, next.operation)};
    const StreamTiming *streams = simulator_result(simulation->simulator)->streams;
    if (streams && streams[next.stream].operations) {
        const OperationTiming *record = &streams[next.stream].operations[next.operation];
        int64_t start = record->start > record->issue ? record->start : record->issue;
        step.start_cycle = streams[next.stream].start + start;
        step.end_cycle = streams[next.stream].start + (record->end > start ? record->end : start);
    }
    return step;
}

typedef struct {
    NpusimSimulation *simulation;
    NpusimStep *step;
} StepRequest;

static bool take_step(void *context, Error *error) {
    NpusimSimulation *simulation = ((StepRequest *)context)->simulation;
    NpusimStep *step = ((StepRequest *)context)->step;
    Simulator *simulator = simulation->simulator;
    if (!simulator) {
        step->label = "the reference interpreter";
        return finish_inference(simulation, error);
    }
    bool ran = ensure_started(simulation, true, error);
    simulation->has_result = true;
    if (ran && !simulator_finished(simulator)) {
        *step = describe_step(simulation, simulator_next_step(simulator));
        ran = simulator_step(simulator, error);
    }
    simulation->under_way = ran && !simulator_finished(simulator);
    return ran || model_fail_in(simulation->model, error);
}

bool npusim_step(NpusimSimulation *simulation, NpusimStep *step, NpusimError *error) {
    *step = (NpusimStep){.label = ""};
    bool ran = handle_run(&simulation->handle, take_step, &(StepRequest){simulation, step}, error);
    step->last = !ran || !simulation->under_way;
    return ran;
}

const RunResult *simulation_latest_result(const NpusimSimulation *simulation) {
    static const RunResult nothing_yet;
    bool ran = simulation && simulation->simulator && simulation->has_result;
    return ran && !heap_is_exhausted(simulation->handle.heap) ? simulator_result(simulation->simulator) : &nothing_yet;
}

int64_t npusim_counter(const NpusimSimulation *simulation, const char *name) {
    const TimingCounters *totals = &simulation_latest_result(simulation)->counters;
    PmuCounter counters[PMU_COUNTER_COUNT];
    // Every generation's names serve on any NPU, so all that npusim_counter_name lists are known.
    for (int generation = 0; generation < GENERATION_COUNT; generation++) {
        timing_model(&(NpuConfig){.generation = generation})->pmu_counters(totals, counters);
        for (int i = 0; i < PMU_COUNTER_COUNT; i++)
            if (strcmp(counters[i].key, name) == 0)
                return counters[i].value;
    }
    return strcmp(name, "cycles") == 0 ? totals->cycles : -1;
}

const char *npusim_counter_name(int index) {
    PmuCounter counters[PMU_COUNTER_COUNT];
    timing_model(npu_configs)->pmu_counters(&(TimingCounters){0}, counters);
    return index == 0 ? "cycles" : within(index, PMU_COUNTER_COUNT + 1) ? counters[index - 1].key : NULL;
}

const char *npusim_hazard(const NpusimSimulation *simulation, int index) {
    const FindingList *hazards = &simulation_latest_result(simulation)->findings.hazards;
    return within(index, hazards->count) ? hazards->items[index].message : NULL;
}

const char *npusim_warning(const NpusimSimulation *simulation, int index) {
    const FindingList *warnings = &simulation_latest_result(simulation)->findings.warnings;
    return within(index, warnings->count) ? warnings->items[index].message : NULL;
}

bool model_time(const NpusimModel *model, TimelineObserver *observer, void *context, TimingCounters *counters,
                Error *error) {
    SimulatorOptions options = {.platform = &model->target.platform,
                                .skip_values = true,
                                .skip_checks = true,
                                .observer = observer,
                                .context = context};
    Simulator *simulator = simulator_create(&model->compiled, &options, error);
    bool timed = simulator && simulator_run(simulator, error);
    if (timed)
        *counters = simulator_result(simulator)->counters;
    simulator_destroy(simulator);
    return timed || model_fail_in(model, error);
}

bool model_check(Arena *arena, const NpusimModel *model, Findings *findings, Error *error) {
    return simulator_check(arena, &model->compiled, &model->target.platform, findings, error) ||
           model_fail_in(model, error);
}

bool image_can_run(Arena *arena, const Image *compiled, Error *error) {
    Findings findings = {0};
    return guard_streams(&(ImageReporter){arena, compiled, .findings = &findings}, MAX_STREAM_WORK, error);
}
