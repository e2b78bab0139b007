// The U85's row for timing_model.
#include "sim/timing/u85/units.h"

static void plan_units(const TimingMachine *machine, KernelPlan *plan) {
    u85_plan_mac(machine, plan);
    u85_plan_buffers(machine, plan);
    u85_plan_decoder(machine, plan);
    u85_plan_output(machine, plan);
}

const TimingModel u85_timing_model = {
    .unit_names = {"control", "input DMA", "copy DMA", "weight decoder", "MAC array", "output unit", "SRAM", "EXT"},
    .cause_names = {"idle", "MAC array", "weight decoder", "output unit", "control", "command reads", "IFM reads",
                    "weight reads", "scale reads", "OFM writes", "DMA", "earlier operation", "BLOCKDEP",
                    "buffer layout"},
    .pmu_counters = u85_pmu_counters,
    .dma = {.has_read_buffers = true, .stripe_bytes = 64, .short_burst_bytes = 64},
    .plan = plan_units,
};
