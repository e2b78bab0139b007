#include "compiler/verify/staging.h"

#include "common/graph/values.h"
#include "common/image/load.h"
#include "common/image/source_map.h"

#include <string.h>

static bool is_before(const PlantedByte *byte, Step step) {
    return byte->operator_index < step.operator_index ||
           (byte->operator_index == step.operator_index && byte->operation < step.operation);
}

void staging_plant(const StagedDifference *staged, Simulator *simulator, Step step) {
    const PlantedByte *bytes = staged->scene.bytes.items;
    int first = 0, count = staged->scene.bytes.count;
    for (int end = count; first < end;) {
        int middle = first + (end - first) / 2;
        if (is_before(&bytes[middle], step))
            first = middle + 1;
        else
            end = middle;
    }
    for (int i = first;
         i < count && bytes[i].operator_index == step.operator_index && bytes[i].operation == step.operation; i++)
        simulator_store(simulator, bytes[i].store)[bytes[i].offset] = bytes[i].value;
}

static void overwrite(Reference *reference, const IntList *tensors, const void *const *values) {
    for (int i = 0; i < tensors->count; i++) {
        const Tensor *tensor = values[i] ? &reference->tensors.items[tensors->items[i]] : NULL;
        if (tensor && !tensor->data)
            memcpy(reference_tensor(reference, tensors->items[i]), values[i], (size_t)tensor_bytes(tensor));
    }
}

static bool run_reference(const OperatorDifference *difference, const Graph *graph, Reference *reference,
                          Error *error) {
    overwrite(reference, &graph->inputs, difference->network_inputs);
    for (int index = 0; index <= difference->last_operator;) {
        if (index == difference->operator_index)
            overwrite(reference, &graph->operators.items[index].inputs, difference->inputs);
        if (!reference_run_operator(reference, index, &index, error))
            return false;
    }
    return true;
}

static bool simulate(const OperatorDifference *difference, Simulator *simulator, Error *error) {
    for (Step step = {.stream = NO_STREAM};
         step.stream != difference->stream || step.operation != difference->operation;) {
        if (simulator_finished(simulator))
            return FAIL(error, "the operation that differs does not run");
        step = simulator_next_step(simulator);
        if (!simulator_step(simulator, error))
            return false;
    }
    return true;
}

bool staging_run(const StagedDifference *staged, const Model *source, const Image *compiled, Reference *reference,
                 Simulator *simulator, Mismatch *outcome, Error *error) {
    const OperatorDifference *difference = &staged->difference;
    const Graph *graph = model_entry(source);
    if (!run_reference(difference, graph, reference, error) || !simulate(difference, simulator, error))
        return false;
    const FeatureMap *ofm = &compiled->streams.items[difference->stream].operations.items[difference->operation].ofm;
    int32_t actual;
    if (!datapath_read_element(ofm, simulator_memory(simulator, difference->stream), staged->scene.y, staged->scene.x,
                               staged->scene.c, &actual))
        return FAIL(error, "the result that differs lies outside its region");
    const Tensor stored = {.type = graph->tensors.items[difference->tensor].type};
    *outcome =
        (Mismatch){difference->tensor,
                   difference->last_operator,
                   difference->element,
                   tensor_real_value(&stored, reference_tensor(reference, difference->tensor), difference->element),
                   actual,
                   difference->stream,
                   .operation = difference->operation};
    return true;
}

static bool plant_after_step(void *context, Simulator *simulator, Step step) {
    staging_plant(context, simulator, step);
    return true;
}

bool staging_refutes(const StagedDifference *staged, const Model *source, const Image *compiled,
                     const Platform *platform) {
    Arena arena = {0};
    Error error;
    SimulatorOptions options = {platform, .skip_timing = true, .after_step = plant_after_step,
                                .context = (void *)staged};
    Reference *reference = network_reference(&arena, source, &error);
    Simulator *simulator = reference ? simulator_create(compiled, &options, &error) : NULL;
    for (int i = 0; simulator && i < reference->inputs.count; i++)
        memcpy(simulator_input(simulator, i), staged->difference.network_inputs[i],
               (size_t)tensor_bytes(&reference->tensors.items[reference->inputs.items[i]]));
    Mismatch outcome;
    bool are_equal = simulator && simulator_start(simulator, &error) &&
                     staging_run(staged, source, compiled, reference, simulator, &outcome, &error) &&
                     outcome.actual == outcome.expected;
    if (simulator)
        simulator_destroy(simulator);
    arena_free(&arena);
    return are_equal;
}
