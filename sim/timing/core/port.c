#include "sim/timing/core/trains.h"

static double open_limit(int own, int adapter, int shared) {
    return smaller(own, smaller(adapter ? adapter : own, shared ? shared : own));
}

// Reads that are short of slots leave in rounds. A round that starts late in a pulse runs on into the pause, so the
// gate counts as open for as long as the bursts of one pulse would take at their sustained rate.
static double open_window(const Direction *reads, const PortTiming *adapter, int burst_beats) {
    double round_trip = larger(reads->latency + burst_beats, reads->open_bursts * burst_beats);
    double rounds = (double)(int64_t)(adapter->pulse_on / round_trip);
    double in_last_round = smaller(ceil((adapter->pulse_on - rounds * round_trip) / burst_beats), reads->open_bursts);
    if (adapter->pulse_on < reads->latency) // all the slots that have come free since the last pulse go at once
        in_last_round = smaller(adapter->pulse_on, reads->open_bursts);
    return smaller((rounds + in_last_round / reads->open_bursts) * round_trip, adapter->pulse_on + adapter->pulse_off);
}

// Where each channel has only a few slots of its own, its last round of a pulse leaves whole.
static double window_of_whole_rounds(const Direction *reads, const PortTiming *adapter, int burst_beats) {
    double round_trip = reads->latency + burst_beats;
    return smaller(ceil(adapter->pulse_on / round_trip) * round_trip, adapter->pulse_on + adapter->pulse_off);
}

static void init_direction(Direction *direction, double latency, double open_bursts) {
    direction->latency = direction->slack.cycles = latency;
    direction->open_bursts = open_bursts;
    direction->beat_cycles = 1;
    direction->soonest = INFINITY;
}

static void widen(Port *port, int count) {
    for (int writes = 0; writes < 2; writes++) {
        port->directions[writes].open_bursts *= count;
        port->directions[writes].beat_cycles /= count;
    }
    port->shared_bursts *= count;
    port->cap *= count;
}

void port_init(Port *port, const PortTiming *adapter, const PortLimits *limits) {
    init_direction(&port->directions[0], adapter->rlatency + limits->latency,
                   open_limit(limits->open_reads, adapter->maxr, adapter->maxrw));
    init_direction(&port->directions[1], adapter->wlatency + limits->latency,
                   open_limit(limits->open_writes, adapter->maxw, adapter->maxrw));
    port->has_channel_slots = limits->has_channel_slots;
    port->shared_bursts = adapter->maxrw;
    port->window = port->cap = INFINITY;
    if (adapter->pulse_on > 0) {
        port->period = adapter->pulse_on + adapter->pulse_off;
        port->window = (limits->has_channel_slots ? window_of_whole_rounds : open_window)(&port->directions[0], adapter,
                                                                                          limits->burst_beats);
        // The adapter looks at its cap before each burst, so the last one overshoots.
        port->cap = adapter->bwcap ? (double)round_up(adapter->bwcap, limits->burst_beats) : INFINITY;
    }
    if (adapter->count > 1)
        widen(port, adapter->count);
    port->window_left = port->window;
}

// How many of the next `cycles` cycles of a window pass before the cap is reached.
static double within_cap(const Port *port, double cycles, double beats_so_far) {
    double room = larger(port->cap - beats_so_far, 0);
    return cycles * port->beat_rate <= room ? cycles : room / port->beat_rate;
}

static double open_in_period(const Port *port, int64_t from, int64_t to) {
    double cycles = smaller(to - port->period_start, port->window) - (from - port->period_start);
    return within_cap(port, larger(cycles, 0), port->period_beats);
}

void port_pass_gate(Port *port, int64_t now) {
    double open = open_in_period(port, port->updated, now), in_last_period = open;
    int64_t elapsed = now - port->period_start;
    if (elapsed >= port->period) {
        int64_t periods = elapsed < 2 * port->period ? 1 : elapsed / port->period;
        port->period_start += periods * port->period;
        port->period_beats = 0;
        in_last_period = open_in_period(port, port->period_start, now);
        open += (periods - 1) * within_cap(port, port->window, 0) + in_last_period;
    }
    port->period_beats += in_last_period * port->beat_rate;
    port->window_left = port->window - (double)(now - port->period_start);
    port->open_time += open;
    port->updated = now;
}

int64_t port_time_when_open_for(const Port *port, double cycles) {
    double later = cycles - open_in_period(port, port->updated, port->period_start + port->period);
    if (later <= ROUNDING_NOISE)
        return port->updated + whole_cycles(cycles);
    double each_period = within_cap(port, port->window, 0);
    if (later < each_period) // only a short cut
        return port->period_start + port->period + whole_cycles(later);
    int64_t whole_periods = (int64_t)((later - ROUNDING_NOISE) / each_period);
    return port->period_start + (whole_periods + 1) * port->period + whole_cycles(later - whole_periods * each_period);
}

double port_open_cycles(const Port *port, bool writes, const Request *request) {
    const Direction *direction = &port->directions[writes];
    double open_bursts = smaller(direction->open_bursts, request->open_bursts);
    double wait = slot_wait(direction, request->traffic.beats, request->traffic.bursts, open_bursts);
    return larger(request->traffic.beats * direction->beat_cycles + larger(wait, 0), request->min_cycles);
}

double port_gated_cycles(const Port *port, double open_cycles, double beats) {
    return port->period ? larger(open_cycles / port->window, beats / port->cap) * port->period : open_cycles;
}

// Each train sends one burst in each turn. One that cannot keep up leaves its share to the others.
static void take_turns(Port *port, unsigned channels) {
    double free_share = 1;
    while (channels & (channels - 1)) {
        double turn = 0;
        FOR_EACH_BIT (channel, channels)
            turn += port->trains[channel].turn_cycles;
        if (free_share < 1)
            turn /= free_share;
        unsigned slow = 0;
        FOR_EACH_BIT (channel, channels) {
            Train *train = &port->trains[channel];
            if (train->lone_cycles > turn * train->bursts) {
                set_pace(port, train, train->lone_cycles);
                slow |= 1U << channel;
                free_share -= train->port_cycles * train->rate;
            }
        }
        if (!slow) {
            FOR_EACH_BIT (channel, channels)
                set_pace(port, &port->trains[channel], turn * port->trains[channel].bursts);
            return;
        }
        channels &= ~slow;
    }
    if (channels) {
        Train *train = &port->trains[__builtin_ctz(channels)];
        set_pace(port, train, larger(train->port_cycles / free_share, train->lone_cycles));
    }
}

static inline void sum_up(Port *port, Direction *direction, unsigned channels) {
    double soonest = INFINITY, beat_rate = 0;
    FOR_EACH_BIT (channel, channels) {
        beat_rate += port->trains[channel].beats * port->trains[channel].rate;
        soonest = smaller(soonest, port->trains[channel].finish);
    }
    direction->soonest = soonest;
    direction->beat_rate = beat_rate;
}

// The same as take_turns and sum_up, for the most common crowd.
static void take_turns_in_pair(Port *port, Direction *direction, Train *one, Train *other) {
    double turn = one->turn_cycles + other->turn_cycles;
    double one_cycles = turn * one->bursts, other_cycles = turn * other->bursts;
    if (one->lone_cycles > one_cycles) {
        set_pace(port, one, one->lone_cycles);
        set_pace(port, other,
                 other->lone_cycles > other_cycles
                     ? other->lone_cycles
                     : larger(other->port_cycles / (1 - one->port_cycles * one->rate), other->lone_cycles));
    } else if (other->lone_cycles > other_cycles) {
        set_pace(port, other, other->lone_cycles);
        set_pace(port, one, larger(one->port_cycles / (1 - other->port_cycles * other->rate), one->lone_cycles));
    } else {
        set_pace(port, one, one_cycles);
        set_pace(port, other, other_cycles);
    }
    direction->soonest = smaller(one->finish, other->finish);
    direction->beat_rate = one->beats * one->rate + other->beats * other->rate;
}

void port_take_turns(Port *port, Direction *direction, unsigned channels) {
    unsigned others = channels & (channels - 1);
    if (others & (others - 1)) {
        take_turns(port, channels);
        sum_up(port, direction, channels);
    } else {
        take_turns_in_pair(port, direction, &port->trains[__builtin_ctz(channels)],
                           &port->trains[__builtin_ctz(others)]);
    }
}

// Reads and writes share their slots, so a change to one direction moves the other.
void port_share_coupled(Port *port) {
    share_out(port, &port->directions[0], port->active & READ_CHANNELS);
    share_out(port, &port->directions[1], port->active & WRITE_CHANNELS);
    double open_bursts = 0;
    FOR_EACH_BIT (channel, port->active) {
        const Train *train = &port->trains[channel];
        double latency = port->directions[channel_writes(channel)].latency;
        open_bursts +=
            smaller((train->bursts * latency + train->beats), train->port_cycles * port->shared_bursts) / train->cycles;
    }
    if (open_bursts <= port->shared_bursts)
        return;
    FOR_EACH_BIT (channel, port->active)
        set_pace(port, &port->trains[channel], port->trains[channel].cycles * (open_bursts / port->shared_bursts));
    sum_up(port, &port->directions[0], port->active & READ_CHANNELS);
    sum_up(port, &port->directions[1], port->active & WRITE_CHANNELS);
}
