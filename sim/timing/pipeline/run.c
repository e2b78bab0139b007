// The event loop.
#include "sim/timing/pipeline/units.h"

void pipeline_start(Pipeline *timing, const TimingModel *model, const NpuConfig *npu, const Platform *platform,
                    const Operation *operations, int count) {
    *timing = (Pipeline){.core = {.operations = operations, .count = count}, .model = model};
    engine_start(&timing->core, model->dma, npu, platform);
    control_init(timing);
}

static void step_due_actors(Pipeline *timing) {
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
    engine_plan_ports(&timing->core);
}

void pipeline_run(Pipeline *timing, int64_t until) {
    TimingCore *core = &timing->core;
    for (int64_t next; (next = engine_next_event(core)) <= until && next != TIMING_FOREVER;) {
        if (core->records)
            charge_cycles(timing, next - core->now);
        core->now = next;
        step_due_actors(timing);
    }
}
