// The event loop.
#include "sim/timing/pipeline/laps.h"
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
    LapWatch watch;
    watch.is_on = false;
    until = min64(until, TIMING_FOREVER - 1);
    for (int64_t now = engine_next_event(core); now <= until && !core->has_ended;) {
        if (core->records)
            charge_cycles(timing, now - core->now);
        core->now = now;
        step_ports(timing);
        int64_t next;
        do
            step_units(timing);
        while ((next = engine_next_unit_event(core)) <= now && !core->has_ended);
        engine_plan_ports(core);
        if (watch.is_on)
            watch.is_on = log_beats(&watch.log, core);
        if (timing->input.is_at_new_position) {
            timing->input.is_at_new_position = false;
            watch_for_laps(&watch, timing, until);
            next = engine_next_unit_event(core);
        }
        now = min64(next, engine_next_port_event(core));
    }
}
