// The weight decoders: up to four standard ones that work side by side, or the fast one.
#include "sim/timing/u85/units.h"

// Runs of zeros speed a standard decoder up, from where they are half of the stream to where they are nine tenths.
#define FEW_ZEROS 0.5
#define MANY_ZEROS 0.9
enum { MOST_SPEEDUP = 4 };

// Only the zeros that pad the stream, and those that make it sparse, are known without decoding it.
static double share_of_zeros(const Operation *operation, double weights) {
    double real = (double)operation->ofm.extent.depth * operation->arithmetic.y.taps * operation->arithmetic.x.taps *
                  (operation->kind == OPERATION_CONV ? operation->ifm.extent.depth : 1);
    return 1 - real / (operation->u85.sparse_weights ? 2 : 1) / weights;
}

static double standard_cycles(const TimingMachine *machine, const KernelPlan *plan, double weights) {
    double zeros = smaller(larger(share_of_zeros(plan->operation, weights), FEW_ZEROS), MANY_ZEROS);
    double speedup = 1 + (MOST_SPEEDUP - 1) * (zeros - FEW_ZEROS) / (MANY_ZEROS - FEW_ZEROS);
    return larger(1 / (parameter(machine, PARAMETER_DECODER_RATE) * speedup),
                  plan->bytes_per_weight / parameter(machine, PARAMETER_DECODER_INPUT_RATE)) /
           machine->npu->decoders;
}

// A weight from a palette takes half a byte or less, and two of them go at the pace of a raw one.
static double fast_cycles(const TimingMachine *machine, const KernelPlan *plan) {
    return smaller(larger(plan->bytes_per_weight, 0.5), 1) / parameter(machine, PARAMETER_FAST_DECODER_RATE);
}

void u85_plan_decoder(const TimingMachine *machine, KernelPlan *plan) {
    bool is_fast = plan->operation->u85.fast_weights;
    plan->constants_follow_input = true;
    plan->weight_buffer = (int64_t)parameter(machine, is_fast ? PARAMETER_FAST_WEIGHT_BUFFER : PARAMETER_WEIGHT_BUFFER);
    plan->decoder_buffer = (int64_t)parameter(machine, PARAMETER_DECODER_BUFFER) * machine->npu->decoders;
    if (!has_weights(plan->operation->kind))
        return;
    double weights = (double)weights_of_pass(plan);
    plan->bytes_per_weight = (double)plan->weights.pass_bytes / weights;
    plan->cycles_per_weight = is_fast ? fast_cycles(machine, plan) : standard_cycles(machine, plan, weights);
}
