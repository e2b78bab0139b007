// Sending trains on a port. This runs several times for each job, so its usual cases are inline.
#pragma once

#include "sim/timing/core/arithmetic.h"
#include "sim/timing/core/port.h"

#include <math.h>

enum { READ_CHANNELS = (1 << CHANNEL_OFM) - 1, WRITE_CHANNELS = (1 << CHANNEL_COUNT) - 1 - READ_CHANNELS };

// The usual case, and a short cut only.
EVENT_STEP bool gate_stays_open(const Port *port, double cycles) {
    return cycles < port->window_left && port->period_beats + cycles * port->beat_rate <= port->cap;
}

// Moves the trains and the gate on to `now`.
EVENT_STEP void port_catch_up(Port *port, int64_t now) {
    if (now == port->updated)
        return;
    double open = (double)(now - port->updated);
    if (!gate_stays_open(port, open)) {
        port_pass_gate(port, now);
        return;
    }
    port->period_beats += open * port->beat_rate;
    port->window_left -= open;
    port->open_time += open;
    port->updated = now;
}

// A burst holds its slot for the latency and its own beats. Where that makes slots scarcer than beats, this is by how
// much. Otherwise it is not positive.
EVENT_STEP double slot_wait(const Direction *direction, double beats, double bursts, double open_bursts) {
    return (bursts * direction->latency + beats) / open_bursts - beats * direction->beat_cycles;
}

// After a pause the first round of bursts, which is this `share` of all, finds its slots free. Returns what is left of
// the wait.
EVENT_STEP double spend_slack(Slack *slack, int64_t now, double wait, double share) {
    double cycles = smaller(slack->cycles + (double)(now - slack->idle_since), wait * share);
    double saved = smaller(cycles, wait);
    slack->cycles = cycles - saved;
    return wait - saved;
}

// This and port_take_sent change the set of trains, so port_plan must follow before time moves on.
EVENT_STEP void port_send(Port *port, int64_t now, Channel channel, const Request *request) {
    port_catch_up(port, now);
    Direction *direction = &port->directions[channel_writes(channel)];
    double beats = (double)request->traffic.beats, bursts = (double)request->traffic.bursts, each_burst = 1 / bursts;
    double open_bursts = smaller(direction->open_bursts, request->open_bursts);
    double port_wait = slot_wait(direction, beats, bursts, direction->open_bursts);
    double wait = slot_wait(direction, beats, bursts, open_bursts);
    double port_cycles = beats * direction->beat_cycles, cycles = port_cycles;
    unsigned same_direction = channel_writes(channel) ? WRITE_CHANNELS : READ_CHANNELS;
    bool is_alone = !(port->active & same_direction);
    if (wait > 0) {
        port_wait = larger(port_wait, 0);
        if (port->has_channel_slots) {
            wait = open_bursts < direction->open_bursts
                       ? spend_slack(&port->channel_slack[channel], now, wait, open_bursts * each_burst)
                       : 0;
            if (is_alone && port_wait > 0)
                port_wait = spend_slack(&direction->slack, now, port_wait, direction->open_bursts * each_burst);
            wait = larger(wait, port_wait);
        } else if (is_alone) {
            wait = spend_slack(&direction->slack, now, wait, open_bursts * each_burst);
        }
        port_cycles += smaller(port_wait, wait);
        cycles += wait;
    }
    cycles = larger(cycles, request->min_cycles);
    if (!port->active) // small times are the most precise
        port->open_time = 0;
    port->trains[channel] = (Train){.beats = beats,
                                    .bursts = bursts,
                                    .port_cycles = port_cycles,
                                    .lone_cycles = cycles,
                                    .cycles = cycles,
                                    .rate = 1 / cycles,
                                    .turn_cycles = port_cycles * each_burst,
                                    .finish = port->open_time + cycles};
    port->active |= 1U << channel;
    if (is_alone) { // which saves port_plan from sharing the direction out
        direction->soonest = port->trains[channel].finish;
        direction->beat_rate = beats * port->trains[channel].rate;
        port->changed = (port->changed & ~same_direction) | PLAN_IS_DUE;
    } else {
        port->changed |= 1U << channel;
    }
}

// The channels whose last burst has been accepted.
EVENT_STEP unsigned port_take_sent(Port *port, int64_t now) {
    port_catch_up(port, now);
    unsigned sent = 0;
    double due = port->open_time + 4 * ROUNDING_NOISE;
    FOR_EACH_BIT (channel, port->active)
        if (port->trains[channel].finish <= due) {
            sent |= 1U << channel;
            port->channel_slack[channel].idle_since = now;
        }
    if (sent & READ_CHANNELS)
        port->directions[0].slack.idle_since = now;
    if (sent & WRITE_CHANNELS)
        port->directions[1].slack.idle_since = now;
    port->active &= ~sent;
    port->changed |= sent | PLAN_IS_DUE;
    return sent;
}

// From now on the train moves at the pace at which all of it would take so long.
EVENT_STEP void set_pace(const Port *port, Train *train, double cycles) {
    if (cycles == train->cycles)
        return;
    train->finish = port->open_time + (train->finish - port->open_time) * train->rate * cycles;
    train->cycles = cycles;
    train->rate = 1 / cycles;
}

EVENT_STEP void share_out(Port *port, Direction *direction, unsigned channels) {
    if (!channels) {
        direction->soonest = INFINITY;
        direction->beat_rate = 0;
    } else if (channels & (channels - 1)) {
        port_take_turns(port, direction, channels);
    } else {
        Train *train = &port->trains[__builtin_ctz(channels)];
        set_pace(port, train, train->lone_cycles);
        direction->soonest = train->finish;
        direction->beat_rate = train->beats * train->rate;
    }
}

// Shares the port out, and returns the cycle at which the next train will have been sent.
EVENT_STEP int64_t port_plan(Port *port) {
    Direction *reads = &port->directions[0], *writes = &port->directions[1];
    if (port->shared_bursts) {
        port_share_coupled(port);
    } else {
        if (port->changed & READ_CHANNELS)
            share_out(port, reads, port->active & READ_CHANNELS);
        if (port->changed & WRITE_CHANNELS)
            share_out(port, writes, port->active & WRITE_CHANNELS);
    }
    port->changed = 0;
    port->beat_rate = reads->beat_rate + writes->beat_rate;
    if (!port->active)
        return TIMING_FOREVER;
    double cycles = smaller(reads->soonest, writes->soonest) - port->open_time;
    return gate_stays_open(port, cycles) ? port->updated + max64(whole_cycles(cycles), 1)
                                         : max64(port_time_when_open_for(port, cycles), port->updated + 1);
}
