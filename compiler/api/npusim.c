// The public face of the library: each function turns a request into calls to the layers, and their Error into its own.
#include "compiler/api/handles.h"

#include "common/base/file.h"
#include "common/ref/tflite/blocked.h"
#include "sim/timing/timing.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(COUNT_OF(((NpusimOptions *)0)->region_files) == REGION_COUNT, "one file for each region");

static const NpusimOptions default_options;

const char *npusim_version(void) {
    return NPUSIM_VERSION;
}

static bool hand_over(const Error *cause, NpusimError *error) {
    if (error) {
        error->status = (int)cause->kind;
        snprintf(error->message, sizeof error->message, "%s", cause->message);
    }
    return false;
}

static bool fail_in(const NpusimModel *model, Error *error) {
    return model->path ? FAIL_IN(error, "%s", model->path) : false;
}

static NpusimModel *model_create(const char *path) {
    Arena arena = {0};
    NpusimModel *model = NEW(&arena, NpusimModel);
    model->path = path ? arena_printf(&arena, "%s", path) : NULL;
    model->arena = arena;
    return model;
}

void npusim_model_free(NpusimModel *model) {
    Arena arena = model ? model->arena : (Arena){0};
    arena_free(&arena);
}

static NpusimModel *model_or_failure(NpusimModel *model, bool made, const Error *cause, NpusimError *error) {
    if (made)
        return model;
    hand_over(cause, error);
    npusim_model_free(model);
    return NULL;
}

static bool choose_kernels(NpusimModel *model, const char *name, Error *error) {
    for (KernelChoice choice = KERNELS_BEST; name && choice < KERNELS_COUNT; choice++) {
        if (strcmp(kernels_name(choice), name) == 0 && kernels_available(choice)) {
            model->kernels = choice;
            return true;
        }
    }
    return !name || FAIL(error, "this host cannot run the '%s' kernels; 'portable' runs anywhere", name);
}

static bool read_regions(NpusimModel *model, const NpusimOptions *options, Bytes *regions, Error *error) {
    for (int region = 0; region < REGION_COUNT; region++) {
        const char *path = options->region_files[region];
        if (path && model->file.kind != FILE_PAYLOAD) {
            error_set(error, ERROR_REQUEST, "it describes its own memory; regions are only for a bare driver payload");
            return fail_in(model, error);
        }
        if (path && !file_read(&model->arena, path, &regions[region], error))
            return false;
    }
    return true;
}

// NULL if there is none. A file still runs if its record is damaged, newer, or left over from another compilation.
static const TargetRecord *read_record(NpusimModel *model) {
    Bytes bytes = target_record_find(&model->arena, &model->file);
    TargetRecord *record = NEW(&model->arena, TargetRecord);
    Error unusable;
    if (!bytes.data)
        return NULL;
    if (target_record_read(&model->arena, bytes, record, &unusable))
        return record;
    model->record_fault = arena_printf(&model->arena, "%s", unusable.message);
    return NULL;
}

static bool set_up_target(NpusimModel *model, NpusimOptions options, Error *error) {
    const TargetRecord *record = read_record(model);
    // Without a stream, only the record knows the NPU.
    if (record && !options.accelerator_config && !model->compiled.command_bytes)
        model->compiled.npu = record->npu;
    if (record && !npu_same(record->npu, model->compiled.npu)) {
        model->record_fault = arena_printf(&model->arena, "it is for the %s", record->npu->name);
        record = NULL;
    }
    if (record)
        model->timing_origin = options_name_timing(&options) ? TIMING_REQUESTED : TIMING_RECORDED;
    else if (!options.platform && !(options.system_config && options.memory_mode))
        model->timing_origin = TIMING_ASSUMED;
    options.accelerator_config = model->compiled.npu->spec;
    return options_resolve_target(&model->arena, &options, record, &model->target, error);
}

static bool set_up_loaded(NpusimModel *model, const NpusimOptions *given, Error *error) {
    NpusimOptions options = given ? *given : default_options;
    ImageRequest request = {0};
    CompileOptions resolved;
    if (!read_regions(model, &options, request.regions, error))
        return false;
    if (options.signature && !model_choose_signature(&model->file.model, options.signature, error))
        return fail_in(model, error);
    model->is_compiled = file_is_compiled(&model->file);
    if (!model->is_compiled)
        return true;
    // Names of sections wait for the file's record, which may be what defines them.
    NpusimOptions npu_only = {.accelerator_config = options.accelerator_config,
                              .disabled_passes = options.disabled_passes,
                              .ignored_operators = options.ignored_operators};
    if (!options_resolve(&model->arena, &npu_only, &resolved, error))
        return false;
    request.npu = options.accelerator_config ? resolved.target.npu : NULL;
    if (!image_load(&model->arena, &model->file, &request, &model->compiled, error))
        return fail_in(model, error);
    return set_up_target(model, options, error) && choose_kernels(model, options.kernels, error);
}

NpusimModel *npusim_load(const char *path, const NpusimOptions *options, NpusimError *error) {
    NpusimModel *model = model_create(path);
    Error cause;
    bool made = load_file(&model->arena, path, &model->file, &cause) && set_up_loaded(model, options, &cause);
    return model_or_failure(model, made, &cause, error);
}

NpusimModel *npusim_load_memory(const void *data, size_t size, const NpusimOptions *options, NpusimError *error) {
    NpusimModel *model = model_create(NULL);
    Error cause;
    uint8_t *copy = size < SIZE_MAX ? arena_try_alloc(&model->arena, size + 1) : NULL;
    if (copy && size)
        memcpy(copy, data, size);
    bool made = (copy || FAIL(&cause, "there is not enough memory for %zu bytes", size)) &&
                load_bytes(&model->arena, (Bytes){copy, size}, &model->file, &cause) &&
                set_up_loaded(model, options, &cause);
    return model_or_failure(model, made, &cause, error);
}

// No compiled file leaves the library unchecked.
static bool refuse_hazards(NpusimModel *model, Error *error) {
    Findings *findings = NEW(&model->arena, Findings);
    if (!simulator_check(&model->arena, &model->compiled, &model->target.platform, findings, error))
        return false;
    model->compiled.findings = findings;
    return !findings->hazards.count ||
           FAIL_CHECK(error,
                      "npusim made a stream that is not safe to run, which is a fault of its own ('npusim verify "
                      "--each-pass' may name a pass to disable); the first hazard is '%s': %s",
                      finding_kind_name(findings->hazards.items[0].kind), findings->hazards.items[0].message);
}

// The result is read back from its bytes, so that what is simulated is what firmware would get.
static bool compile_into(NpusimModel *model, const NpusimModel *source, const CompileOptions *options, Error *error) {
    Arena *arena = &model->arena;
    Compilation *compilation = NEW(arena, Compilation);
    ImageRequest request = {.npu = options->target.npu};
    if (source->is_compiled) {
        error_set(error, ERROR_REQUEST, "it is compiled already, for the %s; give the source network",
                  source->compiled.npu->name);
        return fail_in(model, error);
    }
    model->is_compiled = true;
    model->target = options->target;
    model->compilation = compilation;
    if (!compile(arena, &source->file.model, options, compilation, error) ||
        !load_bytes(arena, compilation->file, &model->file, error))
        return fail_in(model, error);
    model->file.model.entry = source->file.model.entry;
    return (image_from_model(arena, &model->file.model, &request, &model->compiled, error) &&
            refuse_hazards(model, error)) ||
           fail_in(model, error);
}

NpusimModel *model_compile_within(const NpusimModel *source, const CompileOptions *options, int64_t *least_bytes,
                                  Error *error) {
    NpusimModel *model = model_create(source->path);
    bool made = compile_into(model, source, options, error);
    *least_bytes = model->compilation ? model->compilation->least_bytes : 0;
    return model_or_failure(model, made, error, NULL);
}

NpusimModel *model_compile(const NpusimModel *source, const CompileOptions *options, Error *error) {
    int64_t least_bytes;
    return model_compile_within(source, options, &least_bytes, error);
}

ModelDetails model_details(const NpusimModel *model) {
    return (ModelDetails){.path = model->path,
                          .file = model->file.bytes,
                          .network = &model->file.model,
                          .compiled = model->is_compiled ? &model->compiled : NULL,
                          .target = model->is_compiled ? &model->target : NULL,
                          .timing_origin = model->timing_origin,
                          .record_fault = model->record_fault,
                          .compilation = model->compilation};
}

NpusimModel *model_free_with(Arena *arena, NpusimModel *model) {
    if (model)
        arena_adopt(arena, &model->arena);
    return model;
}

int64_t model_sram_bytes(const NpusimModel *model) {
    const Target *target = &model->target;
    return model->compiled.cache_bytes +
           (target->memories[target->arena_port].kind == MEMORY_SRAM ? model->compiled.arena_bytes : 0) +
           (target_has_constants_in_sram(target) ? (int64_t)model->file.bytes.size : 0);
}

NpusimModel *npusim_compile(const NpusimModel *source, const NpusimOptions *options, NpusimError *error) {
    NpusimModel *model = model_create(source->path);
    CompileOptions resolved;
    Error cause;
    bool made = choose_kernels(model, options ? options->kernels : NULL, &cause) &&
                options_resolve(&model->arena, options, &resolved, &cause) &&
                compile_into(model, source, &resolved, &cause);
    return model_or_failure(model, made, &cause, error);
}

static const Graph *graph_of(const NpusimModel *model) {
    return model->is_compiled ? model->compiled.graph : model_entry(&model->file.model);
}

NpusimModelInfo npusim_model_info(const NpusimModel *model) {
    const Graph *graph = graph_of(model);
    NpusimModelInfo info = {.file = model->file.bytes.data,
                            .file_size = model->file.bytes.size,
                            .input_count = graph->inputs.count,
                            .output_count = graph->outputs.count,
                            .compiled = model->is_compiled};
    if (model->is_compiled) {
        info.npu = model->compiled.npu->name;
        info.platform = model->target.platform.name;
        info.clock_mhz = model->target.platform.clock_mhz;
        info.cpu_operators = compiled_cpu_operators(&model->compiled);
        info.arena_bytes = model->compiled.arena_bytes;
        info.cache_bytes = model->compiled.cache_bytes;
    }
    return info;
}

const char *npusim_signature_key(const NpusimModel *model, int index) {
    const Model *network = &model->file.model;
    return index >= 0 && index < network->signatures.count ? network->signatures.items[index].key : NULL;
}

static bool within(int index, int count) {
    return index >= 0 && index < count;
}

static NpusimTensor tensor_info(const Graph *graph, const IntList *tensors, int index) {
    if (!within(index, tensors->count))
        return (NpusimTensor){0};
    const Tensor *tensor = &graph->tensors.items[tensors->items[index]];
    return (NpusimTensor){tensor->name,
                          type_name(tensor->type),
                          tensor->shape.rank,
                          tensor->shape.dims,
                          (size_t)tensor_bytes(tensor),
                          tensor_scale(tensor),
                          tensor_zero_point(tensor)};
}

NpusimTensor npusim_input_info(const NpusimModel *model, int index) {
    return tensor_info(graph_of(model), &graph_of(model)->inputs, index);
}

NpusimTensor npusim_output_info(const NpusimModel *model, int index) {
    return tensor_info(graph_of(model), &graph_of(model)->outputs, index);
}

static bool simulation_failed(const NpusimModel *model, Error *cause, NpusimError *error) {
    fail_in(model, cause);
    return hand_over(cause, error);
}

NpusimSimulation *npusim_simulate(const NpusimModel *model, NpusimMode mode, NpusimError *error) {
    SimulatorOptions options = {.platform = &model->target.platform,
                                .skip_values = mode == NPUSIM_TIMING_ONLY,
                                .skip_timing = mode == NPUSIM_NO_TIMING,
                                .record_operations = mode != NPUSIM_NO_TIMING,
                                .kernels = model->kernels};
    Error cause = {ERROR_REQUEST, "it is a source network; call npusim_compile first"};
    Simulator *simulator = model->is_compiled ? simulator_create(&model->compiled, &options, &cause) : NULL;
    if (!simulator) {
        simulation_failed(model, &cause, error);
        return NULL;
    }
    NpusimSimulation *simulation = malloc(sizeof *simulation);
    if (!simulation)
        abort();
    *simulation = (NpusimSimulation){.model = model, .simulator = simulator};
    const Model *whole = model->compiled.model;
    simulation->blockers =
        blocked_outputs(&simulation->arena, whole, (int)(model->compiled.graph - whole->graphs.items));
    return simulation;
}

void npusim_simulation_free(NpusimSimulation *simulation) {
    if (!simulation)
        return;
    simulator_destroy(simulation->simulator);
    arena_free(&simulation->label);
    arena_free(&simulation->arena);
    free(simulation);
}

void *npusim_input(NpusimSimulation *simulation, int index) {
    int count = graph_of(simulation->model)->inputs.count;
    return within(index, count) ? simulator_input(simulation->simulator, index) : NULL;
}

const void *npusim_output(const NpusimSimulation *simulation, int index) {
    int count = graph_of(simulation->model)->outputs.count;
    return within(index, count) && !simulation->blockers[index] ? simulator_output(simulation->simulator, index) : NULL;
}

const void *npusim_region(NpusimSimulation *simulation, int region, size_t *size) {
    bool exists = simulation->model->compiled.format == COMPILED_PAYLOAD && within(region, REGION_COUNT);
    const Memory *memory = exists ? simulator_memory(simulation->simulator, 0) : NULL;
    *size = memory ? memory->regions[region].size : 0;
    return memory ? memory->regions[region].data : NULL;
}

bool npusim_run(NpusimSimulation *simulation, NpusimError *error) {
    Error cause;
    bool ran = simulation->under_way || simulator_start(simulation->simulator, &cause);
    simulation->under_way = false;
    simulation->has_result = true;
    while (ran && !simulator_finished(simulation->simulator))
        ran = simulator_step(simulation->simulator, &cause);
    return ran || simulation_failed(simulation->model, &cause, error);
}

void npusim_reset(NpusimSimulation *simulation) {
    simulation->under_way = false;
    simulator_reset(simulation->simulator);
}

static NpusimStep describe_step(NpusimSimulation *simulation, Step next) {
    const Image *compiled = &simulation->model->compiled;
    arena_free(&simulation->label);
    if (next.stream == NO_STREAM) {
        const char *name = op_code_name(compiled->graph->operators.items[next.operator_index].code);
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

bool npusim_step(NpusimSimulation *simulation, NpusimStep *step, NpusimError *error) {
    Simulator *simulator = simulation->simulator;
    Error cause;
    bool ran = simulation->under_way || simulator_start(simulator, &cause);
    simulation->has_result = true;
    *step = (NpusimStep){.label = ""};
    if (ran && !simulator_finished(simulator)) {
        *step = describe_step(simulation, simulator_next_step(simulator));
        ran = simulator_step(simulator, &cause);
    }
    step->last = !ran || simulator_finished(simulator);
    simulation->under_way = !step->last;
    return ran || simulation_failed(simulation->model, &cause, error);
}

const RunResult *simulation_latest_result(const NpusimSimulation *simulation) {
    static const RunResult nothing_yet;
    return simulation && simulation->has_result ? simulator_result(simulation->simulator) : &nothing_yet;
}

int64_t npusim_counter(const NpusimSimulation *simulation, const char *name) {
    const TimingCounters *totals = &simulation_latest_result(simulation)->counters;
    PmuCounter counters[PMU_COUNTER_COUNT];
    timing_model(simulation->model->compiled.npu)->pmu_counters(totals, counters);
    for (int i = 0; i < PMU_COUNTER_COUNT; i++)
        if (strcmp(counters[i].key, name) == 0)
            return counters[i].value;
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
