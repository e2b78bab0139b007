// The event loop.
#include "sim/timing/pipeline/laps.h"
#include "sim/timing/pipeline/units.h"

#include <string.h>

void pipeline_start(Pipeline *timing, const TimingModel *model, const NpuConfig *npu, const Platform *platform,
                    const Operation *operations, int count) {
    *timing = (Pipeline){.core = {.operations = operations, .count = count}, .model = model};
    engine_start(&timing->core, model->dma, npu, platform);
    control_init(timing);
}

static OperationTiming *record_of_train(Pipeline *timing, Channel channel) {
    switch (channel) {
    case CHANNEL_COMMANDS:
        return &timing->control.record;
    case CHANNEL_IFM:
        return &kernel_at(timing, timing->input.kernel)->record;
    case CHANNEL_OFM:
        return &kernel_at(timing, timing->output.kernel)->record;
    case CHANNEL_WEIGHTS:
    case CHANNEL_SCALES:
        return &kernel_at(timing, timing->streams[channel].kernel)->record;
    default:
        return &timing->copy.queue[timing->copy.started % COPY_QUEUE].record;
    }
}

// Frees the channel, and returns when its train takes effect.
EVENT_STEP int64_t end_train(Pipeline *timing, Channel channel, int port, bool is_recorded) {
    TimingCore *core = &timing->core;
    int64_t arrival = core->now + core->latencies[port][channel_writes(channel)];
    core->sending[channel].active = false;
    count_train(core, channel, port);
    if (is_recorded)
        accounts_record_train(core, channel, record_of_train(timing, channel), arrival);
    return arrival;
}

// Tells each of the DMA controller's channels when the port has sent its train.
EVENT_STEP void step_port(Pipeline *timing, int port, bool is_recorded) {
    if (timing->core.wake[port] > timing->core.now)
        return;
    FOR_EACH_BIT (channel, port_take_sent(&timing->core.ports[port], timing->core.now)) {
        if (channel == CHANNEL_IFM) {
            input_sent(timing, end_train(timing, CHANNEL_IFM, port, is_recorded));
        } else if (channel <= CHANNEL_SCALES) {
            prefetch_sent(timing, channel, end_train(timing, channel, port, is_recorded));
        } else if (channel == CHANNEL_OFM) {
            end_train(timing, CHANNEL_OFM, port, is_recorded);
            output_step(timing);
        } else {
            copy_sent(timing, channel, end_train(timing, channel, port, is_recorded));
        }
    }
}

EVENT_STEP void step_units(Pipeline *timing) {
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

// Does all that happens at `now`. `*next_unit_event` is when a unit is next to be woken, before and after.
EVENT_STEP void step_cycle(Pipeline *timing, int64_t now, int64_t *next_unit_event, bool is_recorded) {
    TimingCore *core = &timing->core;
    core->now = now;
    if (engine_next_port_event(core) <= now) {
        step_port(timing, 0, is_recorded);
        step_port(timing, 1, is_recorded);
        *next_unit_event = engine_next_unit_event(core);
    }
    while (*next_unit_event <= now && !core->has_ended) {
        step_units(timing);
        *next_unit_event = engine_next_unit_event(core);
    }
    dma_plan_port(core, 0);
    dma_plan_port(core, 1);
}

static void step_recorded_cycle(Pipeline *timing, int64_t now, int64_t *next_unit_event) {
    TimingCore *core = &timing->core;
    UnitState before[UNIT_COUNT];
    if (core->records)
        charge_cycles(timing, now - core->now);
    bool is_observed = core->observer;
    if (is_observed)
        memcpy(before, core->units, sizeof before);
    step_cycle(timing, now, next_unit_event, true);
    if (is_observed)
        accounts_tell_states(core, before);
}

// The loop is compiled twice, so that a run without records never asks for them.
EVENT_STEP void run_events(Pipeline *timing, LapWatch *watch, int64_t until, bool is_recorded) {
    TimingCore *core = &timing->core;
    int64_t next_unit_event = engine_next_unit_event(core), now;
    while (!core->has_ended && (now = min64(next_unit_event, engine_next_port_event(core))) <= until) {
        if (is_recorded)
            step_recorded_cycle(timing, now, &next_unit_event);
        else
            step_cycle(timing, now, &next_unit_event, false);
        if (watch->is_on)
            watch->is_on = log_beats(&watch->log, core);
        if (timing->input.is_at_new_position) {
            timing->input.is_at_new_position = false;
            watch_for_laps(watch, timing, until);
            next_unit_event = engine_next_unit_event(core);
        }
    }
}

void pipeline_run(Pipeline *timing, int64_t until) {
    LapWatch watch;
    watch.is_on = false;
    until = min64(until, TIMING_FOREVER - 1);
    if (keeps_records(&timing->core))
        run_events(timing, &watch, until, true);
    else
        run_events(timing, &watch, until, false);
}
