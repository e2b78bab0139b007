// The weight decoder. It works in step with the MAC array, so a job lasts as long as the slower of the two needs.
// The stream is taken to be evenly compressed: a job's share of its bytes is the job's share of its weights.
#include "sim/timing/pipeline/units.h"

int64_t weights_of_pass(const KernelPlan *plan) {
    const Operation *operation = plan->operation;
    Cut depths = cut(operation->ofm.extent.depth, operation->block.depth);
    Cut slices = cut(reads_all_channels(operation->kind) ? operation->ifm.extent.depth : 1, plan->grid.slice_depth);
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
                    weights += (double)job_work(plan, &job).weights * depths.counts[d] * slices.counts[s] *
                               rows.counts[r] * columns.counts[c];
                }
    return (int64_t)smaller(weights, 0x1p60);
}

// Runs of zeros speed a decoder up, from where they are half of the stream to where they are nine tenths.
#define FEW_ZEROS 0.5
#define MANY_ZEROS 0.9
enum { MOST_SPEEDUP = 4 };

// Only the zeros that pad the stream, and those that make it sparse, are known without decoding it.
static double share_of_zeros(const Operation *operation, double weights, bool is_sparse) {
    double real = (double)operation->ofm.extent.depth * operation->arithmetic.y.taps * operation->arithmetic.x.taps *
                  (operation->kind == OPERATION_CONV ? operation->ifm.extent.depth : 1);
    return 1 - real / (is_sparse ? 2 * weights : weights);
}

double standard_decoder_cycles(const TimingMachine *machine, const KernelPlan *plan, double weights, bool is_sparse,
                               double rate) {
    double zeros = smaller(larger(share_of_zeros(plan->operation, weights, is_sparse), FEW_ZEROS), MANY_ZEROS);
    double speedup = 1 + (zeros - FEW_ZEROS) * ((MOST_SPEEDUP - 1) / (MANY_ZEROS - FEW_ZEROS));
    return larger(1 / (rate * speedup), plan->bytes_per_weight / parameter(machine, PARAMETER_DECODER_INPUT_RATE));
}

static bool is_last_in_depth(const Operation *operation, const Job *job) {
    return job->ends_block && job->block.c + job->block.extent.depth == operation->ofm.extent.depth;
}

int64_t decoder_start(Pipeline *timing, const KernelPlan *plan, const Job *job, int64_t weights) {
    MacUnit *mac = &timing->mac;
    if (job->index == 0 && job->block.c == 0)
        mac->pass_start = plan->weights.start;
    mac->pass_weights += weights;
    int64_t position = mac->pass_start + (int64_t)(mac->pass_weights * plan->bytes_per_weight);
    if (is_last_in_depth(plan->operation, job)) {
        position = mac->pass_start += plan->weights.pass_bytes;
        mac->pass_weights = 0;
    }
    prefetch_up_to(timing, CHANNEL_WEIGHTS, min64(position, plan->weights.end));
    return whole_cycles(weights * plan->cycles_per_weight);
}
