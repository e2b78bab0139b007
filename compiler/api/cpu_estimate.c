// The CPU's share of an inference.
#include "common/ref/tflite/micro_cost.h"
#include "compiler/api/handles.h"

#include <math.h>

CpuEstimate model_cpu_estimate(const NpusimModel *model) {
    const Image *compiled = &model->compiled;
    const Graph *graph = compiled->graph;
    double total = MICRO_INVOKE_INSTRUCTIONS + (double)MICRO_DRIVER_INSTRUCTIONS * compiled->streams.count, each;
    // Only a .tflite has a graph of its operators.
    int left_out = compiled->model->graphs.count ? 0 : compiled_cpu_operators(compiled);
    for (int i = 0; i < graph->operators.count; i++) {
        if (compiled->operators.items[i].stream != NO_STREAM || compiled->operators.items[i].runs_once)
            continue;
        if (micro_instructions(graph, &graph->operators.items[i], &each))
            total += each;
        else
            left_out++;
    }
    return (CpuEstimate){(int64_t)fmin(total, 0x1p53), left_out};
}

void report_add_cpu_estimate(cJSON *report, const NpusimModel *model, const TimingCounters *counters) {
    CpuEstimate estimate = model_cpu_estimate(model);
    cJSON *object = json_add_object(report, "cpu_estimate");
    json_add_integer(object, "instructions", estimate.instructions);
    json_add_integer(object, "operators_left_out", estimate.left_out);
    json_add_real(object, "end_to_end_seconds",
                  target_seconds(&model->target, counters->cycles + estimate.instructions));
}
