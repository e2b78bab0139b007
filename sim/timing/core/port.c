#include "sim/timing/core/port.h"

#include "common/base/integers.h"
#include "sim/timing/core/arithmetic.h"

#include <math.h>

enum { READ_CHANNELS = (1 << CHANNEL_OFM) - 1, WRITE_CHANNELS = (1 << CHANNEL_COUNT) - 1 - READ_CHANNELS };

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

// The usual case, and a short cut only.
static inline bool stays_open(const Port *port, double cycles) {
    return cycles < port->window_left && port->period_beats + cycles * port->beat_rate <= port->cap;
}

// Moves the gate on to `now`, and returns how long it was open.
static __attribute__((noinline)) double pass_gate(Port *port, int64_t now) {
    double open = open_in_period(port, port->updated, now), in_last_period = open;
    int64_t elapsed = now - port->period_start;
    if (elapsed >= port->period) {
        int64_t periods = elapsed / port->period;
        port->period_start += periods * port->period;
        port->period_beats = 0;
        in_last_period = open_in_period(port, port->period_start, now);
        open += (periods - 1) * within_cap(port, port->window, 0) + in_last_period;
    }
    port->period_beats += in_last_period * port->beat_rate;
    port->window_left = port->window - (double)(now - port->period_start);
    return open;
}

// The first cycle by which the gate has been open for that long.
static int64_t time_when_open_for(const Port *port, double cycles) {
    if (stays_open(port, cycles))
        return port->updated + whole_cycles(cycles);
    double later = cycles - open_in_period(port, port->updated, port->period_start + port->period);
    if (later <= ROUNDING_NOISE)
        return port->updated + whole_cycles(cycles);
    double each_period = within_cap(port, port->window, 0);
    int64_t whole_periods = (int64_t)((later - ROUNDING_NOISE) / each_period);
    return port->period_start + (whole_periods + 1) * port->period + whole_cycles(later - whole_periods * each_period);
}

static inline void advance(Port *port, int64_t now) {
    if (now == port->updated)
        return;
    double open = now - port->updated;
    if (stays_open(port, open)) {
        port->period_beats += open * port->beat_rate;
        port->window_left -= open;
    } else {
        open = pass_gate(port, now);
    }
    port->open_time += open;
    port->updated = now;
}

void port_catch_up(Port *port, int64_t now) {
    advance(port, now);
}

// A burst holds its slot for the latency and its own beats. If that makes slots scarcer than beats, this is how much.
static inline double slot_wait(const Direction *direction, double beats, double bursts, double open_bursts) {
    return larger((bursts * direction->latency + beats) / open_bursts - beats * direction->beat_cycles, 0);
}

double port_open_cycles(const Port *port, bool writes, const Request *request) {
    const Direction *direction = &port->directions[writes];
    double open_bursts = smaller(direction->open_bursts, request->open_bursts);
    return larger(request->traffic.beats * direction->beat_cycles +
                      slot_wait(direction, request->traffic.beats, request->traffic.bursts, open_bursts),
                  request->min_cycles);
}

double port_gated_cycles(const Port *port, double open_cycles, double beats) {
    return port->period ? larger(open_cycles / port->window, beats / port->cap) * port->period : open_cycles;
}

static unsigned same_direction(Channel channel) {
    return channel_writes(channel) ? WRITE_CHANNELS : READ_CHANNELS;
}

// After a pause the first round of bursts, which is this `share` of all, finds its slots free. Returns what is left of
// the wait.
static inline double spend_slack(Slack *slack, int64_t now, double wait, double share) {
    if (wait <= 0)
        return 0;
    double cycles = smaller(slack->cycles + (double)(now - slack->idle_since), wait * share);
    double saved = smaller(cycles, wait);
    slack->cycles = cycles - saved;
    return wait - saved;
}

void port_send(Port *port, int64_t now, Channel channel, const Request *request) {
    advance(port, now);
    Direction *direction = &port->directions[channel_writes(channel)];
    double beats = (double)request->traffic.beats, bursts = (double)request->traffic.bursts, each_burst = 1 / bursts;
    double open_bursts = smaller(direction->open_bursts, request->open_bursts);
    double port_wait = slot_wait(direction, beats, bursts, direction->open_bursts);
    double wait = slot_wait(direction, beats, bursts, open_bursts);
    bool is_alone = !(port->active & same_direction(channel));
    if (port->has_channel_slots) {
        wait = open_bursts < direction->open_bursts ? wait : 0;
        wait = spend_slack(&port->channel_slack[channel], now, wait, open_bursts * each_burst);
        if (is_alone)
            port_wait = spend_slack(&direction->slack, now, port_wait, direction->open_bursts * each_burst);
        wait = larger(wait, port_wait);
    } else if (is_alone) {
        wait = spend_slack(&direction->slack, now, wait, open_bursts * each_burst);
    }
    double moving = beats * direction->beat_cycles;
    if (!port->active) // small times are the most precise
        port->open_time = 0;
    Train *train = &port->trains[channel];
    train->beats = beats;
    train->bursts = bursts;
    train->port_cycles = moving + smaller(port_wait, wait);
    train->turn_cycles = train->port_cycles * each_burst;
    train->cycles = train->lone_cycles = larger(moving + wait, request->min_cycles);
    train->rate = 1 / train->cycles;
    train->finish = port->open_time + train->cycles;
    port->active |= 1U << channel;
    port->changed |= 1U << channel;
}

unsigned port_take_sent(Port *port, int64_t now) {
    advance(port, now);
    unsigned sent = 0;
    double due = port->open_time + 4 * ROUNDING_NOISE;
    FOR_EACH_BIT (channel, port->active)
        if (port->trains[channel].finish <= due) {
            sent |= 1U << channel;
            port->directions[channel_writes(channel)].slack.idle_since = port->channel_slack[channel].idle_since = now;
        }
    port->active &= ~sent;
    port->changed |= sent;
    return sent;
}

// From now on the train moves at the pace at which all of it would take so long.
static inline void set_pace(const Port *port, Train *train, double cycles) {
    if (cycles == train->cycles)
        return;
    train->finish = port->open_time + (train->finish - port->open_time) * train->rate * cycles;
    train->cycles = cycles;
    train->rate = 1 / cycles;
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

static inline __attribute__((always_inline)) void share_out(Port *port, Direction *direction, unsigned channels) {
    if (channels & (channels - 1)) {
        take_turns(port, channels);
        sum_up(port, direction, channels);
    } else if (channels) {
        Train *train = &port->trains[__builtin_ctz(channels)];
        set_pace(port, train, train->lone_cycles);
        direction->soonest = train->finish;
        direction->beat_rate = train->beats * train->rate;
    } else {
        direction->soonest = INFINITY;
        direction->beat_rate = 0;
    }
}

static __attribute__((noinline)) void respect_shared_limit(Port *port) {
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

int64_t port_plan(Port *port) {
    Direction *reads = &port->directions[0], *writes = &port->directions[1];
    bool is_coupled = port->shared_bursts > 0;
    if (port->changed & READ_CHANNELS || is_coupled)
        share_out(port, reads, port->active & READ_CHANNELS);
    if (port->changed & WRITE_CHANNELS || is_coupled)
        share_out(port, writes, port->active & WRITE_CHANNELS);
    if (is_coupled)
        respect_shared_limit(port);
    port->changed = 0;
    port->beat_rate = reads->beat_rate + writes->beat_rate;
    if (!port->active)
        return TIMING_FOREVER;
    return max64(time_when_open_for(port, smaller(reads->soonest, writes->soonest) - port->open_time),
                 port->updated + 1);
}
