// The U55's and U65's row for timing_model.
#include "sim/timing/u55/units.h"

static void plan_units(const TimingMachine *machine, KernelPlan *plan) {
    u55_plan_shram(plan);
    u55_plan_mac(machine, plan);
    u55_plan_decoder(machine, plan);
    u55_plan_output(machine, plan);
}

const TimingModel u55_timing_model = {
    .unit_names = {"control", "input DMA", "copy DMA", "weight decoder", "MAC array", "output unit", "AXI0", "AXI1"},
    .cause_names = {"idle", "MAC array", "weight decoder", "output unit", "control", "command reads", "IFM reads",
                    "weight reads", "scale reads", "OFM writes", "DMA", "earlier operation", "BLOCKDEP",
                    "SHRAM layout"},
    .pmu_counters = u55_pmu_counters,
    .plan = plan_units,
};
