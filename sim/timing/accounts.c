// Keeps the counters and the operations' records, and tells the observer. Nothing here affects time.
#include "sim/timing/units.h"

void accounts_tell_state(Timing *timing, Unit unit) {
    const UnitState *state = &timing->units[unit];
    if (state->cause == CAUSE_IDLE || state->since == timing->now)
        return;
    TimingEvent event = {EVENT_STATE,  state->since, timing->now,  state->operation,
                         state->index, unit,         state->cause, .port = 0};
    timing->observer(timing->observer_context, &event);
}

void accounts_tell_work(const Timing *timing, Unit unit, int64_t start) {
    const UnitState *state = &timing->units[unit];
    TimingEvent event = {
        unit == UNIT_MAC ? EVENT_JOB : EVENT_BLOCK,          start, timing->now, state->operation, state->index, unit,
        .cause = unit == UNIT_MAC ? CAUSE_MAC : CAUSE_OUTPUT};
    timing->observer(timing->observer_context, &event);
}

static void widen(Period *period, int64_t start, int64_t end) {
    period->start = period->end ? min64(period->start, start) : start;
    period->end = max64(period->end, end);
}

static void add_train(PortTraffic *sum, bool writes, Traffic traffic) {
    *(writes ? &sum->write_beats : &sum->read_beats) += traffic.beats;
    *(writes ? &sum->write_bursts : &sum->read_bursts) += traffic.bursts;
}

void accounts_add_train(Timing *timing, Channel channel, OperationTiming *record, int64_t end) {
    const Sending *train = &timing->sending[channel];
    bool writes = channel_writes(channel);
    Unit unit = UNIT_AXI0 + train->port;
    add_train(&timing->counters.ports[train->port], writes, train->traffic);
    add_train(&record->ports[train->port], writes, train->traffic);
    count_busy(timing, record, unit, (int64_t)timing->ports[train->port].trains[channel].port_cycles);
    if (writes)
        widen(&record->output, train->start, end);
    else if (channel == CHANNEL_IFM || channel == CHANNEL_COPY_READ)
        widen(&record->input, train->start, end);
    else if (channel != CHANNEL_COMMANDS)
        widen(&record->constants, train->start, end);
    if (timing->observer) {
        TimingEvent event = {EVENT_TRAIN, train->start, end,         train->operation,     train->index,         unit,
                             CAUSE_IDLE,  channel,      train->port, train->traffic.beats, train->traffic.bursts};
        timing->observer(timing->observer_context, &event);
    }
}

void accounts_finish(Timing *timing, int index, OperationTiming *record) {
    Period whole = {0};
    const Period *parts[] = {&record->input, &record->constants, &record->output};
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (parts[i]->end)
            widen(&whole, parts[i]->start, parts[i]->end);
    record->start = whole.end ? whole.start : record->issue;
    record->end = timing->now;
    if (timing->records)
        timing->records[index] = *record;
    if (timing->observer) {
        TimingEvent event = {EVENT_OPERATION, record->start, record->end, .operation = index};
        timing->observer(timing->observer_context, &event);
    }
}

// Follows the waits from the first unit that still has work on this, the oldest, operation.
static Cause kernel_cause(const Timing *timing, const QueuedKernel *kernel) {
    if (timing->now < kernel->ready)
        return CAUSE_CONTROL;
    if (kernel->left_accumulators)
        return CAUSE_OFM_WRITE;
    if (!kernel->left_input_buffers && !is_elementwise(kernel->plan.operation->kind)) {
        Cause cause = timing->units[UNIT_MAC].cause;
        if (cause != CAUSE_OUTPUT)
            return cause == CAUSE_IDLE ? CAUSE_IFM_READ : cause;
    }
    Cause cause = timing->units[UNIT_OUTPUT].cause;
    if (cause != CAUSE_IDLE)
        return cause;
    return is_elementwise(kernel->plan.operation->kind) ? CAUSE_IFM_READ : CAUSE_MAC;
}

void accounts_charge(Timing *timing, int64_t cycles) {
    OperationTiming *record = &timing->control.record;
    Cause cause = timing->units[UNIT_CONTROL].cause;
    if (timing->kernels_finished < timing->kernels_issued) {
        QueuedKernel *kernel = kernel_at(timing, timing->kernels_finished);
        record = &kernel->record;
        cause = kernel_cause(timing, kernel);
    } else if (cause == CAUSE_COPY) {
        record = &timing->copy.queue[timing->copy.finished % PAIR].record;
    }
    record->cycles += cycles;
    record->by_cause[cause] += cycles;
}
