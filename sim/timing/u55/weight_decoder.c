// The weight decoders, one for each core.
#include "sim/timing/u55/units.h"

void u55_plan_decoder(const TimingMachine *machine, KernelPlan *plan) {
    plan->weight_buffer = (int64_t)(parameter(machine, PARAMETER_WEIGHT_BUFFER) * machine->npu->cores);
    if (!has_weights(plan->operation->kind))
        return;
    Parameter rate = plan->operation->kind == OPERATION_DEPTHWISE ? PARAMETER_DEPTHWISE_RATE : PARAMETER_DECODER_RATE;
    double weights = (double)weights_of_pass(plan);
    plan->bytes_per_weight = (double)plan->weights.pass_bytes / weights;
    plan->cycles_per_weight = standard_decoder_cycles(machine, plan, weights, false, parameter(machine, rate)) /
                              cores_of(machine, plan->operation);
}
