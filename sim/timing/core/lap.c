#include "sim/timing/core/lap.h"

static bool was_used(const Port *port, const Port *then) {
    return port->updated != then->updated;
}

static void lap_slack(Lap *lap, Slack *slack, const Slack *then) {
    lap_require_near(lap, slack->cycles, then->cycles);
    lap_time(lap, &slack->idle_since, then->idle_since);
}

// A train that outlasts the lap, such as a transfer's, gets equally far in each.
static void lap_train(Lap *lap, Train *train, double left, double left_then, bool outlasts) {
    if (!outlasts)
        lap_require_near(lap, left, left_then);
    else if (lap->is_skipping)
        train->finish -= (double)lap->count * (left_then - left);
    else
        lap->count =
            (int64_t)larger(smaller((double)lap->count, (left - 1) / larger(left_then - left, ROUNDING_NOISE)), 0);
}

static void lap_port(Lap *lap, Port *port, const Port *then, unsigned outlasting) {
    lap_require(lap, port->active == then->active && port->updated - then->updated == lap_cycles(lap));
    for (int channel = 0; channel < CHANNEL_COUNT && lap->count > 0; channel++) {
        Train *train = &port->trains[channel];
        const Train *old = &then->trains[channel];
        lap_require(lap, train->beats == old->beats && train->bursts == old->bursts);
        lap_require_near(lap, train->port_cycles, old->port_cycles);
        lap_slack(lap, &port->channel_slack[channel], &then->channel_slack[channel]);
        if (!has_bit(port->active, channel))
            continue;
        lap_require_near(lap, train->lone_cycles, old->lone_cycles);
        lap_train(lap, train, train->finish - port->open_time, old->finish - then->open_time,
                  has_bit(outlasting, channel));
    }
    for (int writes = 0; writes < 2; writes++)
        lap_slack(lap, &port->directions[writes].slack, &then->directions[writes].slack);
}

static void lap_tallies(const Lap *lap, int64_t *now, const int64_t *then, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof *now && lap->is_skipping; i++)
        lap_tally(lap, &now[i], then[i]);
}

void lap_core(Lap *lap, TimingCore *core, const TimingCore *then) {
    for (int actor = PORT_COUNT; actor < MAX_ACTORS; actor++)
        lap_time(lap, &core->wake[actor], then->wake[actor]);
    unsigned outlasting = 0;
    for (int channel = 0; channel < CHANNEL_COUNT && lap->count > 0; channel++) {
        Sending *sending = &core->sending[channel];
        const Sending *old = &then->sending[channel];
        outlasting |= (unsigned)(sending->start == old->start) << channel;
        lap_require(lap, sending->active == old->active && sending->port == old->port);
        lap_time(lap, &sending->start, old->start);
        lap_tally(lap, &sending->index, old->index);
    }
    for (int port = 0; port < PORT_COUNT && lap->count > 0; port++)
        if (was_used(&core->ports[port], &then->ports[port]))
            lap_port(lap, &core->ports[port], &then->ports[port], outlasting);
        else
            lap_time(lap, &core->wake[port], then->wake[port]);
    for (int unit = 0; unit < UNIT_COUNT && lap->count > 0; unit++) {
        UnitState *state = &core->units[unit];
        lap_require(lap, state->cause == then->units[unit].cause);
        lap_time(lap, &state->since, then->units[unit].since);
        lap_tally(lap, &state->index, then->units[unit].index);
    }
    lap_tallies(lap, &core->counters.cycles, &then->counters.cycles, sizeof core->counters);
    lap_tally(lap, &core->now, then->now);
}

void lap_record(Lap *lap, OperationTiming *record, const OperationTiming *then) {
    Period *periods[] = {&record->input, &record->constants, &record->output};
    const Period *old[] = {&then->input, &then->constants, &then->output};
    for (int i = 0; i < COUNT_OF(periods); i++)
        lap_time(lap, &periods[i]->end, old[i]->end);
    lap_tally(lap, &record->cycles, then->cycles);
    lap_tallies(lap, record->by_cause, then->by_cause, sizeof record->by_cause);
    lap_tallies(lap, record->busy, then->busy, sizeof record->busy);
    lap_tallies(lap, &record->ports[0].read_beats, &then->ports[0].read_beats, sizeof record->ports);
}

void start_beat_log(BeatLog *log, const TimingCore *core) {
    log->count = 1;
    log->events[0].time = core->now;
    for (int port = 0; port < PORT_COUNT; port++) {
        log->events[0].beats[port] = 0;
        log->beat_rates[port] = core->ports[port].beat_rate;
    }
}

// Since the start of the lap, if every later lap goes like it and the gate never closes.
static double beats_until(const Lap *lap, const BeatLog *log, int port, int64_t time) {
    int64_t laps = (time - lap->start) / lap_cycles(lap);
    time -= laps * lap_cycles(lap);
    int before = 0, after = log->count - 1;
    while (after - before > 1) {
        int middle = (before + after) / 2;
        *(log->events[middle].time <= time ? &before : &after) = middle;
    }
    double share =
        (double)(time - log->events[before].time) / (double)(log->events[after].time - log->events[before].time);
    double first = log->events[before].beats[port], last = log->events[after].beats[port];
    return (double)laps * log->events[log->count - 1].beats[port] + first + share * (last - first);
}

// A gate that has no pause lets laps of any length repeat, for as long as no period reaches its cap.
static void lap_open_gate(Lap *lap, Port *port, const Port *then, const BeatLog *log, int index) {
    int64_t updated = port->updated + lap->count * lap_cycles(lap);
    int64_t end = lap->is_skipping ? updated : lap->end + lap->count * lap_cycles(lap);
    Port gate = *then;
    port_catch_up(&gate, lap->start);
    double before_period = -gate.period_beats;
    for (int64_t start = gate.period_start;; start += port->period) {
        double beats = beats_until(lap, log, index, min64(start + port->period, end));
        if (lap->is_skipping && start + port->period > end) {
            port->period_start = start;
            port->period_beats = beats - before_period;
        } else if (!lap->is_skipping && beats - before_period > port->cap - 1) {
            lap_limit(lap, start - lap->end, lap_cycles(lap));
            return;
        }
        if (start + port->period > end)
            return;
        before_period = beats;
    }
}

static bool keeps_step(const Lap *lap, const Port *port, const Port *then) {
    return port->period_start - then->period_start == lap_cycles(lap) &&
           fabs(port->period_beats - then->period_beats) < ROUNDING_NOISE * ROUNDING_NOISE;
}

void lap_gates(Lap *lap, TimingCore *core, const TimingCore *then, const BeatLog *log) {
    for (int index = 0; index < PORT_COUNT && lap->count > 0; index++) {
        Port *port = &core->ports[index];
        const Port *old = &then->ports[index];
        if (!was_used(port, old))
            continue;
        if (keeps_step(lap, port, old))
            lap_tally(lap, &port->period_start, old->period_start);
        else if (port->period > 0 && port->window >= (double)port->period)
            lap_open_gate(lap, port, old, log, index);
        else
            lap_require(lap, port->period == 0);
        if (lap->is_skipping) {
            lap_tally(lap, &port->updated, old->updated);
            port->window_left = port->window - (double)(port->updated - port->period_start);
            port->changed = (1U << CHANNEL_COUNT) - 1;
            core->wake[index] = port_plan(port);
        }
    }
}
