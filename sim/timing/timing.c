// The event loop.
#include "sim/timing/timing.h"

#include "sim/timing/units.h"

void timing_start(Timing *timing, const NpuConfig *npu, const Platform *platform, const Operation *operations,
                  int count) {
    *timing = (Timing){.operations = operations, .count = count};
    machine_init(&timing->machine, timing->ports, npu, platform);
    for (int port = 0; port < PORT_COUNT; port++)
        for (int writes = 0; writes < 2; writes++)
            timing->latencies[port][writes] =
                whole_cycles(timing->ports[port].directions[writes].latency +
                             parameter(&timing->machine, writes ? PARAMETER_WRITE_PIPELINE : PARAMETER_READ_PIPELINE));
    for (int actor = 0; actor < ACTOR_COUNT; actor++)
        timing->wake[actor] = TIMING_FOREVER;
    prefetch_init(timing);
    control_init(timing);
}

int64_t timing_next_event(const Timing *timing) {
    if (timing->control.phase == CONTROL_ENDED)
        return TIMING_FOREVER;
    int64_t next = TIMING_FOREVER;
    for (int actor = 0; actor < ACTOR_COUNT; actor++)
        next = min64(next, timing->wake[actor]);
    return next;
}

static bool is_due(Timing *timing, Actor actor) {
    if (timing->wake[actor] > timing->now)
        return false;
    timing->wake[actor] = TIMING_FOREVER;
    return true;
}

static void step_due_actors(Timing *timing) {
    for (int port = 0; port < PORT_COUNT; port++)
        if (is_due(timing, ACTOR_AXI0 + port))
            dma_step_port(timing, port);
    if (is_due(timing, ACTOR_OUTPUT))
        output_step(timing);
    if (is_due(timing, ACTOR_MAC))
        mac_step(timing);
    if (is_due(timing, ACTOR_INPUT))
        input_step(timing);
    if (is_due(timing, ACTOR_COPY))
        copy_step(timing);
    if (is_due(timing, ACTOR_CONTROL))
        control_step(timing);
    for (int port = 0; port < PORT_COUNT; port++)
        if (timing->unplanned_ports >> port & 1)
            dma_plan_port(timing, port);
    timing->unplanned_ports = 0;
}

bool timing_run(Timing *timing, int64_t until) {
    for (int64_t next; (next = timing_next_event(timing)) <= until && next != TIMING_FOREVER;) {
        if (timing->records)
            accounts_charge(timing, next - timing->now);
        timing->now = next;
        step_due_actors(timing);
    }
    bool has_ended = timing->control.phase == CONTROL_ENDED;
    timing->paused_at = has_ended ? timing->now : max64(timing->paused_at, until);
    return has_ended;
}

int64_t timing_now(const Timing *timing) {
    return timing->paused_at;
}

TimingCounters timing_counters(const Timing *timing) {
    TimingCounters counters = timing->counters;
    counters.cycles = timing->paused_at;
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        counters.unit_cycles[unit][timing->units[unit].cause] += timing->paused_at - timing->units[unit].since;
    return counters;
}

int64_t timing_cycles(const NpuConfig *npu, const Platform *platform, const Operation *operations, int count,
                      int64_t limit) {
    Timing timing;
    timing_start(&timing, npu, platform, operations, count);
    return timing_run(&timing, limit) ? timing.now : timing_next_event(&timing);
}
