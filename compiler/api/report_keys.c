// The keys of the JSON reports, for the library's users and the command alike. docs/formats.md explains them.
#include "common/formats/pte/method.h"
#include "common/graph/calls.h"
#include "common/ref/tflite/blocked.h"
#include "compiler/api/handles.h"
#include "sim/timing/timing.h"

void report_add_heading(cJSON *report, const char *command, const char *path) {
    json_add_text(report, "npusim", npusim_version());
    json_add_text(report, "command", command);
    if (path)
        json_add_text(report, "file", path);
}

static CpuOperatorLine line_of(Arena *arena, const Model *model, int subgraph, int index, const char *reason) {
    const Graph *graph = &model->graphs.items[subgraph];
    const Operator *op = &graph->operators.items[index];
    const Tensor *output = operator_output(graph, op, 0);
    return (CpuOperatorLine){
        arena_printf(arena, "%s", op->code == OP_CUSTOM ? op->custom_code : op_code_name(op->code)),
        arena_printf(arena, "%s", output ? output->name : ""), reason ? arena_printf(arena, "%s", reason) : NULL,
        subgraph};
}

void model_remember_source(NpusimModel *model, const Model *source) {
    Arena *arena = &model->handle.arena;
    model->cpu_operator_count = compiled_cpu_operators(&model->compiled);
    FOR_EACH (left, &model->compilation->cpu_operators)
        PUSH(arena, &model->cpu_operators, line_of(arena, source, left->graph, left->source, left->reason));
    model->runtime_differences = micro_differences(arena, source, model->compiled.model);
    FOR_EACH (difference, &model->runtime_differences)
        difference->first_name = arena_printf(arena, "%s", difference->first_name);
}

static CpuOperatorLines program_cpu_operators(Arena *arena, const Image *image) {
    CpuOperatorLines lines = {0};
    FOR_EACH (op, &image->operators)
        if (op->stream == NO_STREAM && !op->is_bookkeeping)
            PUSH(arena, &lines,
                 (CpuOperatorLine){op->kind,
                                   .name = op->outputs.count ? image->tensors.items[op->outputs.items[0]].name : ""});
    return lines;
}

CpuOperatorLines model_cpu_operators(Arena *arena, const NpusimModel *model) {
    if (model->compilation)
        return model->cpu_operators;
    if (model->compiled.method)
        return program_cpu_operators(arena, &model->compiled);
    CpuOperatorLines lines = {0};
    const Model *network = model->compiled.model;
    const bool *used = graphs_in_use(arena, network);
    for (int g = 0; g < network->graphs.count; g++)
        for (int i = 0; used[g] && i < network->graphs.items[g].operators.count; i++)
            if (!is_npu_operator(&network->graphs.items[g].operators.items[i]))
                PUSH(arena, &lines, line_of(arena, network, g, i, NULL));
    return lines;
}

MicroDifferences model_runtime_differences(Arena *arena, const NpusimModel *model) {
    if (model->compilation)
        return model->runtime_differences;
    return model->is_compiled ? micro_differences(arena, NULL, model->compiled.model)
                              : micro_differences(arena, &model->file.model, NULL);
}

static void add_target(cJSON *report, const NpusimModel *model) {
    static const char *const origins[] = {
        [TIMING_REQUESTED] = "requested", [TIMING_RECORDED] = "recorded", [TIMING_ASSUMED] = "assumed"};
    json_add_text(report, "npu", model->compiled.npu->name);
    json_add_text(report, "system_config", model->target.system_config);
    json_add_text(report, "memory_mode", model->target.memory_mode);
    json_add_text(report, "platform", model->target.platform.name);
    json_add_text(report, "platform_checked", platform_checked_against(&model->target.platform));
    json_add_text(report, "timing", origins[model->timing_origin]);
    json_add_real(report, "clock_mhz", model->target.platform.clock_mhz);
}

static void add_memory(cJSON *memory, const NpusimModel *model) {
    json_add_integer(memory, "arena_bytes", model->compiled.arena_bytes);
    json_add_integer(memory, "cache_bytes", model->compiled.cache_bytes);
    json_add_integer(memory, "constant_bytes", model->compiled.constant_bytes);
    json_add_integer(memory, "command_bytes", model->compiled.command_bytes);
    json_add_integer(memory, "file_bytes", (int64_t)model->file.bytes.size);
    if (model->compiled.method) {
        PteMemory program = pte_memory(model->compiled.method);
        json_add_integer(memory, "planned_bytes", program.planned);
        json_add_integer(memory, "scratch_bytes", program.scratch);
        json_add_integer(memory, "state_bytes", program.state);
        json_add_integer(memory, "ram_bytes",
                         model->compiled.arena_bytes + model->compiled.cache_bytes + program.state);
        json_add_integer(memory, "external_bytes", (int64_t)model->file.external_data.size);
    }
    if (model->compilation && model->compilation->larger_arena.bytes) {
        cJSON *larger = json_add_object(memory, "larger_arena");
        json_add_integer(larger, "arena_bytes", model->compilation->larger_arena.bytes);
        json_add_real(larger, "estimated_saving", model->compilation->larger_arena.saving);
    }
}

static void add_cpu_operators(cJSON *array, const NpusimModel *model) {
    Arena arena = {0};
    CpuOperatorLines lines = model_cpu_operators(&arena, model);
    FOR_EACH (line, &lines) {
        cJSON *object = json_append_object(array);
        json_add_text(object, "operator", line->kind);
        json_add_text(object, "name", line->name);
        json_add_text(object, "reason", line->reason);
        json_add_integer(object, "subgraph", line->subgraph);
    }
    arena_free(&arena);
}

// Each is a name in the signature, and a position among its subgraph's inputs or outputs.
static void add_signature_entries(cJSON *array, const SignatureEntry *entries, int count, const IntList *tensors) {
    for (int i = 0; i < count; i++) {
        cJSON *object = json_append_object(array);
        json_add_text(object, "name", entries[i].name);
        int position = 0;
        while (position < tensors->count && tensors->items[position] != entries[i].tensor)
            position++;
        json_add(object, "index", position < tensors->count ? cJSON_CreateNumber(position) : cJSON_CreateNull());
    }
}

static void add_signatures(cJSON *array, const Model *network) {
    FOR_EACH (signature, &network->signatures) {
        const Graph *graph = &network->graphs.items[signature->graph];
        cJSON *object = json_append_object(array);
        json_add_text(object, "key", signature->key);
        json_add_integer(object, "subgraph", signature->graph);
        add_signature_entries(json_add_array(object, "inputs"), signature->inputs.items, signature->inputs.count,
                              &graph->inputs);
        add_signature_entries(json_add_array(object, "outputs"), signature->outputs.items, signature->outputs.count,
                              &graph->outputs);
    }
}

static const Model *network_of(const NpusimModel *model) {
    return model->is_compiled ? model->compiled.model : &model->file.model;
}

static int subgraph_of(const NpusimModel *model) {
    return model->is_compiled ? model->compiled.subgraph : model->file.model.entry;
}

void report_add_model(cJSON *report, const NpusimModel *model) {
    if (model->is_compiled) {
        add_target(report, model);
        add_memory(json_add_object(report, "memory"), model);
        report_add_capacity(report, model);
        add_cpu_operators(json_add_array(report, "cpu_operators"), model);
    }
    if (model->compiled.method)
        json_add_text(report, "method", model->compiled.method->name);
    json_add_integer(report, "subgraph", subgraph_of(model));
    add_signatures(json_add_array(report, "signatures"), network_of(model));
}

void report_add_differences(cJSON *report, const MicroDifferences *differences, bool compiled) {
    static const char *const outcomes[] = {
        [MICRO_MAY_DIFFER] = "may-differ", [MICRO_DIFFERS] = "differs", [MICRO_REFUSES] = "refuses"};
    cJSON *array = json_add_array(report, "runtime_differences");
    FOR_EACH (difference, differences) {
        cJSON *object = json_append_object(array);
        json_add_text(object, "runtime", "TFLite Micro");
        json_add_text(object, "outcome", outcomes[difference->verdict.outcome]);
        json_add_text(object, "operator", op_code_name(difference->code));
        json_add_text(object, "name", difference->first_name);
        json_add_text(object, "reason", difference->verdict.reason);
        json_add_integer(object, "count", difference->count);
        if (compiled)
            json_add_integer(object, "on_cpu", difference->left_to_runtime);
    }
}

void report_add_runtime(cJSON *report, const NpusimModel *model) {
    Arena arena = {0};
    MicroDifferences differences = model_runtime_differences(&arena, model);
    report_add_differences(report, &differences, model->is_compiled);
    arena_free(&arena);
}

void report_add_tensors(cJSON *report, const NpusimModel *model, bool listed) {
    const Graph *graph = model_graph(model);
    cJSON *inputs = json_add_array(report, "inputs"), *outputs = json_add_array(report, "outputs");
    if (!listed)
        return;
    FOR_EACH (index, &graph->inputs)
        json_append_tensor(inputs, &graph->tensors.items[*index]);
    Arena arena = {0};
    const char *const *blockers = model->is_compiled ? image_blocked_outputs(&arena, &model->compiled)
                                                     : blocked_outputs(&arena, network_of(model), subgraph_of(model));
    for (int i = 0; i < graph->outputs.count; i++) {
        cJSON *object = json_append_tensor(outputs, &graph->tensors.items[graph->outputs.items[i]]);
        if (blockers[i])
            json_add_text(object, "blocked_by", blockers[i]);
    }
    arena_free(&arena);
}

double target_seconds(const Target *target, int64_t cycles) {
    return (double)cycles / (target->platform.clock_mhz * 1e6);
}

double target_mac_use(const Target *target, const TimingCounters *counters) {
    return counters->cycles ? (double)counters->macs / ((double)counters->cycles * target->npu->macs) : 0;
}

void report_add_timing(cJSON *report, const Target *target, const TimingCounters *counters) {
    json_add_integer(report, "cycles", counters->cycles);
    json_add_real(report, "seconds", target_seconds(target, counters->cycles));
    if (target->platform.energy.given)
        json_add_real(report, "joules", target_joules(target, counters));
    json_add_integer(report, "macs", counters->macs);
    json_add_real(report, "mac_use", target_mac_use(target, counters));
    PmuCounter values[PMU_COUNTER_COUNT];
    timing_model(target->npu)->pmu_counters(counters, values);
    cJSON *object = json_add_object(report, "counters");
    for (int i = 0; i < PMU_COUNTER_COUNT; i++)
        json_add_integer(object, values[i].key, values[i].value);
}

static void add_finding_list(cJSON *array, const Stream *streams, const FindingList *findings) {
    FOR_EACH (finding, findings) {
        cJSON *object = json_append_object(array);
        json_add_text(object, "kind", finding_kind_name(finding->kind));
        json_add_text(object, "message", finding->message);
        if (finding->not_judged)
            json_add_bool(object, "not_judged", true);
        if (finding->stream == NO_STREAM || finding->operation == NO_OPERATION)
            continue;
        json_add_integer(object, "stream", finding->stream);
        json_add_integer(object, "word",
                         operation_word(&streams[finding->stream].operations.items[finding->operation]));
    }
}

void report_add_findings(cJSON *report, const Stream *streams, const Findings *findings) {
    add_finding_list(json_add_array(report, "hazards"), streams, &findings->hazards);
    add_finding_list(json_add_array(report, "warnings"), streams, &findings->warnings);
    json_add_integer(report, "findings_omitted", findings->omitted);
    json_add_integer(report, "findings_not_judged", findings->not_judged);
}

void report_add_run(cJSON *report, const NpusimModel *model, const NpusimSimulation *simulation, int samples,
                    const bool *exact) {
    const RunResult *result = simulation_latest_result(simulation);
    if (model->is_compiled)
        report_add_model(report, model);
    report_add_runtime(report, model);
    if (model->is_compiled) {
        json_add(report, "exact", exact ? cJSON_CreateBool(*exact) : cJSON_CreateNull());
        report_add_timing(report, &model->target, &result->counters);
        report_add_findings(report, model->compiled.streams.items, &result->findings);
    }
    json_add_integer(report, "samples", samples);
    report_add_tensors(report, model, !simulation || simulation->mode != NPUSIM_TIMING_ONLY);
}
