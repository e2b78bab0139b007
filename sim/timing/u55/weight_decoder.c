// The weight decoder. It works in step with the MAC array, so a job lasts as long as the slower of the two needs.
// The stream is taken to be evenly compressed: a job's share of its bytes is the job's share of its weights.
#include "sim/timing/u55/units.h"

// For one core, with the zeros that pad the stream.
int64_t weight_decoder_job_weights(const TimingMachine *machine, const KernelPlan *plan, const Job *job) {
    const Operation *operation = plan->operation;
    int micro_depth = machine->npu->micro_block.depth;
    int64_t outputs = pieces_of(job->block.extent.depth, micro_depth * plan->cores) * micro_depth;
    int64_t taps = job->taps_y.count * job->taps_x.count;
    if (operation->kind == OPERATION_DEPTHWISE)
        return outputs * round_up(taps, 4);
    if (!operation->part_kernel_first)
        return outputs * taps * plan->grid.slice_depth;
    taps = operation->ifm.element_bytes == 1 ? round_up(taps, 4) : round_up(taps, 2);
    return outputs * taps * round_up(job->channels.count, 8);
}

int64_t weight_decoder_pass_weights(const TimingMachine *machine, const KernelPlan *plan) {
    const Operation *operation = plan->operation;
    Cut depths = cut(operation->ofm.extent.depth, operation->block.depth);
    Cut slices = cut(operation->kind == OPERATION_CONV ? operation->ifm.extent.depth : 1, plan->grid.slice_depth);
    Cut rows = cut(operation->arithmetic.y.taps, plan->grid.sub_taps_y);
    Cut columns = cut(operation->arithmetic.x.taps, plan->grid.sub_taps_x);
    double weights = 0;
    for (int d = 0; d < depths.kinds; d++)
        for (int s = 0; s < slices.kinds; s++)
            for (int r = 0; r < rows.kinds; r++)
                for (int c = 0; c < columns.kinds; c++) {
                    Job job = {.block.extent.depth = depths.ranges[d].count,
                               .channels = slices.ranges[s],
                               .taps_y = rows.ranges[r],
                               .taps_x = columns.ranges[c]};
                    weights += (double)weight_decoder_job_weights(machine, plan, &job) * depths.counts[d] *
                               slices.counts[s] * rows.counts[r] * columns.counts[c];
                }
    return (int64_t)smaller(weights, 0x1p60);
}

double weight_decoder_cycles_per_weight(const TimingMachine *machine, const KernelPlan *plan) {
    Parameter rate = plan->operation->kind == OPERATION_DEPTHWISE ? PARAMETER_DEPTHWISE_RATE : PARAMETER_DECODER_RATE;
    return larger(1 / parameter(machine, rate),
                  plan->bytes_per_weight / (parameter(machine, PARAMETER_DECODER_INPUT_RATE) * plan->cores));
}
