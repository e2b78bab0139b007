// What can be worked out before time starts to run: for each operation.
#include "sim/timing/u55/units.h"

static Stretch stretch_of_spans(const TimingMachine *machine, const Span spans[MAX_STREAMS], const JobGrid *grid,
                                int64_t start) {
    int64_t bytes = 0;
    for (int core = 0; core < MAX_STREAMS; core++)
        bytes += round_up(spans[core].length, ADDRESS_ALIGNMENT);
    int64_t positions = (int64_t)grid->blocks.height * grid->blocks.width;
    return machine_stretch(machine, machine->region_port[spans[0].region], start, bytes, positions);
}

KernelPlan machine_plan(const TimingMachine *machine, const Operation *operation, int64_t weights_start,
                        int64_t scales_start) {
    static const Span none[MAX_STREAMS];
    KernelPlan plan = {operation, job_grid(operation), .cores = clamp64(operation->u55.cores, 1, machine->npu->cores)};
    plan.weights =
        stretch_of_spans(machine, has_weights(operation->kind) ? operation->weights : none, &plan.grid, weights_start);
    plan.scales = stretch_of_spans(machine, operation->scales, &plan.grid, scales_start);
    if (has_weights(operation->kind)) {
        plan.bytes_per_weight = (double)plan.weights.pass_bytes / weight_decoder_pass_weights(machine, &plan);
        plan.cycles_per_weight = weight_decoder_cycles_per_weight(machine, &plan);
    }
    plan.output_cycles_per_element = output_cycles_per_element(machine, operation, plan.cores);
    return plan;
}
