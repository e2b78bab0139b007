// The weight decoders: up to four standard ones that work side by side, or the fast one.
#include "sim/timing/u85/units.h"

enum { LONGEST_BURST = 256 };

static double standard_cycles(const TimingMachine *machine, const KernelPlan *plan, double weights) {
    return standard_decoder_cycles(machine, plan, weights, plan->operation->u85.sparse_weights,
                                   parameter(machine, PARAMETER_DECODER_RATE)) /
           machine->npu->decoders;
}

// A weight from a palette takes half a byte or less, and two of them go at the pace of a raw one.
static double fast_cycles(const TimingMachine *machine, const KernelPlan *plan) {
    return smaller(larger(plan->bytes_per_weight, 0.5), 1) / parameter(machine, PARAMETER_FAST_DECODER_RATE);
}

// Each stream has an equal share of the buffer, and can use only the whole bursts of that.
static int64_t usable_buffer(const TimingMachine *machine, bool is_fast) {
    int64_t bytes = (int64_t)parameter(machine, is_fast ? PARAMETER_FAST_WEIGHT_BUFFER : PARAMETER_WEIGHT_BUFFER);
    int64_t unit = (int64_t)LONGEST_BURST * (is_fast ? 1 : machine->npu->decoders);
    return bytes < unit ? bytes : bytes - bytes % unit;
}

void u85_plan_decoder(const TimingMachine *machine, KernelPlan *plan) {
    bool is_fast = plan->operation->u85.fast_weights;
    plan->constants_follow_input = true;
    plan->weight_buffer = usable_buffer(machine, is_fast);
    plan->decoder_buffer = (int64_t)parameter(machine, PARAMETER_DECODER_BUFFER) * machine->npu->decoders;
    if (!has_weights(plan->operation->kind))
        return;
    double weights = (double)weights_of_pass(plan);
    plan->bytes_per_weight = (double)plan->weights.pass_bytes / weights;
    plan->cycles_per_weight = is_fast ? fast_cycles(machine, plan) : standard_cycles(machine, plan, weights);
}
