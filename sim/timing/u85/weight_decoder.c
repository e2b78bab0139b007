// The weight decoders: up to four standard ones that work side by side, or the fast one.
#include "sim/timing/u85/units.h"

enum { FAST_RATE = 32, ZERO_RATE = 32 }; // weights a cycle

static double real_weights(const Operation *operation) {
    return (double)operation->ofm.extent.depth * operation->arithmetic.y.taps * operation->arithmetic.x.taps *
           (operation->kind == OPERATION_CONV ? operation->ifm.extent.depth : 1);
}

// Zeros come in runs, so those that pad the stream, and those of sparse weights, take next to no time.
static double standard_cycles(const TimingMachine *machine, const KernelPlan *plan, double weights) {
    double coded = real_weights(plan->operation) / (plan->operation->u85.sparse_weights ? 2 : 1);
    double parsing = (double)plan->weights.pass_bytes / parameter(machine, PARAMETER_DECODER_INPUT_RATE);
    return larger(larger(coded / parameter(machine, PARAMETER_DECODER_RATE), weights / ZERO_RATE), parsing) /
           machine->npu->decoders;
}

void u85_plan_decoder(const TimingMachine *machine, KernelPlan *plan) {
    plan->weight_buffer = (int64_t)parameter(machine, PARAMETER_WEIGHT_BUFFER);
    if (!has_weights(plan->operation->kind))
        return;
    double weights = (double)weights_of_pass(plan);
    plan->bytes_per_weight = (double)plan->weights.pass_bytes / weights;
    plan->cycles_per_weight =
        plan->operation->u85.fast_weights ? 1.0 / FAST_RATE : standard_cycles(machine, plan, weights) / weights;
}
