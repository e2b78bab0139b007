// Keeps the counters and the operations' records, and tells the observer. Nothing here affects time.
#include "sim/timing/core/engine.h"

void accounts_tell_states(const TimingCore *core, const UnitState before[UNIT_COUNT]) {
    for (Unit unit = 0; unit < UNIT_COUNT; unit++) {
        const UnitState *state = &before[unit];
        if (state->cause == CAUSE_IDLE || state->since == core->units[unit].since)
            continue;
        TimingEvent event = {EVENT_STATE,  state->since, core->now,    state->operation,
                             state->index, unit,         state->cause, .port = 0};
        core->observer(core->observer_context, &event);
    }
}

void accounts_tell_work(const TimingCore *core, Unit unit, int64_t start) {
    const UnitState *state = &core->units[unit];
    TimingEvent event = {
        unit == UNIT_MAC ? EVENT_JOB : EVENT_BLOCK,          start, core->now, state->operation, state->index, unit,
        .cause = unit == UNIT_MAC ? CAUSE_MAC : CAUSE_OUTPUT};
    core->observer(core->observer_context, &event);
}

static void widen(Period *period, int64_t start, int64_t end) {
    period->start = period->end ? min64(period->start, start) : start;
    period->end = max64(period->end, end);
}

void accounts_record_train(TimingCore *core, Channel channel, OperationTiming *record, int64_t end) {
    const Sending *sent = &core->sending[channel];
    const Train *train = train_of(core, channel);
    Unit unit = UNIT_AXI0 + sent->port;
    add_traffic_of(&record->ports[sent->port], channel, train);
    record->busy[unit] += cycles_rounded_down(train->port_cycles);
    if (channel_writes(channel))
        widen(&record->output, sent->start, end);
    else if (channel == CHANNEL_IFM || channel == CHANNEL_COPY_READ)
        widen(&record->input, sent->start, end);
    else if (channel != CHANNEL_COMMANDS)
        widen(&record->constants, sent->start, end);
    if (core->observer) {
        TimingEvent event = {EVENT_TRAIN, sent->start, end,        sent->operation,       sent->index,           unit,
                             CAUSE_IDLE,  channel,     sent->port, (int64_t)train->beats, (int64_t)train->bursts};
        core->observer(core->observer_context, &event);
    }
}

void accounts_merge(OperationTiming *record, const OperationTiming *more) {
    record->cycles += more->cycles;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        record->by_cause[cause] += more->by_cause[cause];
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        record->busy[unit] += more->busy[unit];
    for (int port = 0; port < PORT_COUNT; port++) {
        record->ports[port].read_beats += more->ports[port].read_beats;
        record->ports[port].read_bursts += more->ports[port].read_bursts;
    }
}

void accounts_finish(TimingCore *core, int index, OperationTiming *record) {
    if (!keeps_records(core))
        return;
    Period whole = {0};
    const Period *parts[] = {&record->input, &record->constants, &record->output};
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (parts[i]->end)
            widen(&whole, parts[i]->start, parts[i]->end);
    record->start = whole.end ? whole.start : record->issue;
    record->end = core->now;
    if (core->records)
        core->records[index] = *record;
    if (core->observer) {
        TimingEvent event = {EVENT_OPERATION, record->start, record->end, .operation = index};
        core->observer(core->observer_context, &event);
    }
}
