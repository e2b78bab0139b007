// The event loop.
#include "sim/timing/pipeline/units.h"

void pipeline_start(Pipeline *timing, const TimingModel *model, const NpuConfig *npu, const Platform *platform,
                    const Operation *operations, int count) {
    *timing = (Pipeline){.core = {.operations = operations, .count = count}, .model = model};
    engine_start(&timing->core, model->dma, npu, platform);
    control_init(timing);
}

static inline void step_ports(Pipeline *timing) {
    if (is_due(&timing->core, ACTOR_AXI0))
        dma_step_port(timing, 0);
    if (is_due(&timing->core, ACTOR_AXI1))
        dma_step_port(timing, 1);
}

static inline void step_units(Pipeline *timing) {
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
}

void pipeline_run(Pipeline *timing, int64_t until) {
    TimingCore *core = &timing->core;
    until = min64(until, TIMING_FOREVER - 1);
    for (int64_t now = engine_next_event(core); now <= until && !core->has_ended;) {
        if (core->records)
            charge_cycles(timing, now - core->now);
        core->now = now;
        step_ports(timing);
        int64_t next;
        while ((next = engine_next_unit_event(core)) <= now && !core->has_ended)
            step_units(timing);
        engine_plan_ports(core);
        now = min64(next, engine_next_port_event(core));
    }
}
