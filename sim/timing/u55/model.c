// The U55's and U65's event loop, and their row for timing_model.
#include "sim/timing/u55/units.h"

static void start(TimingCore *core, const NpuConfig *npu, const Platform *platform, const Operation *operations,
                  int count) {
    U55Timing *timing = (U55Timing *)core;
    *timing = (U55Timing){.core = {.operations = operations, .count = count}};
    engine_start(core, U55_PORTS, npu, platform);
    prefetch_init(timing);
    control_init(timing);
}

static void step_due_actors(U55Timing *timing) {
    for (int port = 0; port < PORT_COUNT; port++)
        if (is_due(&timing->core, ACTOR_AXI0 + port))
            dma_step_port(timing, port);
    if (is_due(&timing->core, ACTOR_OUTPUT))
        output_step(timing);
    if (is_due(&timing->core, ACTOR_MAC))
        mac_step(timing);
    if (is_due(&timing->core, ACTOR_INPUT))
        input_step(timing);
    if (is_due(&timing->core, ACTOR_COPY))
        copy_step(timing);
    if (is_due(&timing->core, ACTOR_CONTROL))
        control_step(timing);
    engine_plan_ports(&timing->core, PORT_COUNT);
}

static void run(TimingCore *core, int64_t until) {
    U55Timing *timing = (U55Timing *)core;
    for (int64_t next; (next = engine_next_event(core, ACTOR_COUNT)) <= until && next != TIMING_FOREVER;) {
        if (core->records)
            u55_charge_cycles(timing, next - core->now);
        core->now = next;
        step_due_actors(timing);
    }
}

const TimingModel u55_timing_model = {
    .unit_names = {"control", "input DMA", "copy DMA", "weight decoder", "MAC array", "output unit", "AXI0", "AXI1"},
    .cause_names = {"idle", "MAC array", "weight decoder", "output unit", "control", "command reads", "IFM reads",
                    "weight reads", "scale reads", "OFM writes", "DMA", "earlier operation", "BLOCKDEP",
                    "SHRAM layout"},
    .pmu_counters = u55_pmu_counters,
    .start = start,
    .run = run,
    .progress = u55_progress,
    .operation_demand = u55_operation_demand,
};
