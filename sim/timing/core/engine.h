// What every generation's units run on: the clock, the wake-up times, the ports and the accounts. A unit is an actor.
// It does all that it can at the present cycle, and wakes the actors that this may unblock.
#pragma once

#include "sim/timing/core/bursts.h"
#include "sim/timing/core/trains.h"

// Port n is also actor n.
enum { MAX_ACTORS = 7 };
_Static_assert(PORT_COUNT == 2, "the event loop names each port");

// How a generation's DMA controller uses the ports.
typedef struct {
    // Each channel reads into a buffer of its own, whose room limits its open bursts whatever the others do.
    bool has_read_buffers;
    int stripe_bytes;      // no burst on the SRAM side is longer; 0 for no such limit
    int short_burst_bytes; // nor any of commands or scales; 0 for no such limit
} DmaDesign;

// What does not change during a run.
typedef struct {
    const NpuConfig *npu;
    DmaDesign dma;
    Bus buses[PORT_COUNT];
    uint8_t region_port[REGION_COUNT], command_port;
    double parameters[PARAMETER_COUNT];
    double fill_cycles_per_byte; // the inverse of its parameter, which every job needs
} TimingMachine;

// One operation's share of a stream: the same bytes once for each block position in height and width.
typedef struct {
    int64_t start, end; // positions
    int64_t pass_bytes;
    double bursts_per_byte;
    int port, burst_bytes;
} Stretch;

// A train that a port is sending.
typedef struct {
    bool active;
    int port, operation;
    int64_t start, index;
} Sending;

// The members that timing.h opens to callers. Both TimingCore and Timing start with them.
#define TIMING_OPEN_MEMBERS          \
    struct {                         \
        OperationTiming *records;    \
        TimingObserver *observer;    \
        void *observer_context;      \
        UnitState units[UNIT_COUNT]; \
    }

typedef struct {
    TIMING_OPEN_MEMBERS;
    TimingMachine machine;
    const Operation *operations;
    int count;

    int64_t now, paused_at, wake[MAX_ACTORS];
    bool has_ended;
    TimingCounters counters;

    Port ports[PORT_COUNT];
    int64_t latencies[PORT_COUNT][2]; // from a train's last burst to its effect, by channel_writes
    Sending sending[CHANNEL_COUNT];
} TimingCore;

void machine_init(TimingMachine *machine, Port *ports, DmaDesign dma, const NpuConfig *npu, const Platform *platform);

static inline int at_most(int bytes, int limit) {
    return limit > 0 && limit < bytes ? limit : bytes;
}

static inline Stretch machine_stretch(const TimingMachine *machine, Channel channel, int port, int64_t start,
                                      int64_t pass_bytes, int64_t passes) {
    int burst_bytes =
        at_most(machine->buses[port].burst_bytes, channel == CHANNEL_WEIGHTS ? 0 : machine->dma.short_burst_bytes);
    double bursts_per_byte = pass_bytes ? (double)pieces_of(pass_bytes, burst_bytes) / pass_bytes : 0;
    int64_t bytes = (int64_t)smaller((double)pass_bytes * passes, LARGEST_COUNT);
    return (Stretch){start, start + bytes, pass_bytes, bursts_per_byte, port, burst_bytes};
}

// `core` is zeroed but for its operations.
void engine_start(TimingCore *core, DmaDesign dma, const NpuConfig *npu, const Platform *platform);

static inline double parameter(const TimingMachine *machine, Parameter which) {
    return machine->parameters[which];
}

static inline Bus bus_of(const TimingMachine *machine, int region) {
    return machine->buses[machine->region_port[region]];
}

// How many of these bursts a read buffer has room for.
static inline double bursts_within(const TimingMachine *machine, Traffic traffic, double buffer_bytes) {
    return larger(buffer_bytes * (double)traffic.bursts / (double)max64(traffic.beats * machine->npu->beat_bytes, 1),
                  1);
}

static inline int64_t delay(const TimingCore *core, Parameter which) {
    return whole_cycles(core->machine.parameters[which]);
}

static inline void wake(TimingCore *core, int actor, int64_t time) {
    core->wake[actor] = min64(core->wake[actor], time);
}

// Whether `time`, which may be TIMING_FOREVER, has come. If not, the actor is woken then.
static inline bool has_come(TimingCore *core, int actor, int64_t time) {
    if (time > core->now)
        wake(core, actor, time);
    return time <= core->now;
}

// accounts.c: who did what, for the counters, the records and the observer.
void accounts_tell_states(const TimingCore *core, const UnitState before[UNIT_COUNT]); // that ended in this cycle
void accounts_record_train(TimingCore *core, Channel channel, OperationTiming *record, int64_t end);
void accounts_tell_work(const TimingCore *core, Unit unit, int64_t start);
void accounts_merge(OperationTiming *record, const OperationTiming *more); // of what control has spent on `more`
void accounts_finish(TimingCore *core, int index, OperationTiming *record);

// If not, the operations' records are not kept up, and hold nothing of use.
static inline bool keeps_records(const TimingCore *core) {
    return core->records || core->observer;
}

static inline const Train *train_of(const TimingCore *core, Channel channel) {
    return &core->ports[core->sending[channel].port].trains[channel];
}

// The port's time for so many bytes of the channel's latest train, or for all of it.
static inline double cycles_of_piece(const TimingCore *core, Channel channel, double bytes) {
    const Train *train = train_of(core, channel);
    double all = train->beats * core->machine.npu->beat_bytes;
    return bytes >= all ? train->port_cycles : bytes / all * train->port_cycles;
}

static inline void add_traffic_of(PortTraffic *sum, Channel channel, const Train *train) {
    *(channel_writes(channel) ? &sum->write_beats : &sum->read_beats) += (int64_t)train->beats;
    *(channel_writes(channel) ? &sum->write_bursts : &sum->read_bursts) += (int64_t)train->bursts;
}

EVENT_STEP void count_train(TimingCore *core, Channel channel, int port) {
    const Train *train = &core->ports[port].trains[channel];
    add_traffic_of(&core->counters.ports[port], channel, train);
    core->counters.busy[UNIT_AXI0 + port] += cycles_rounded_down(train->port_cycles);
}

EVENT_STEP void set_state(TimingCore *core, Unit unit, Cause cause, int operation, int64_t index) {
    UnitState *state = &core->units[unit];
    core->counters.unit_cycles[unit][state->cause] += core->now - state->since;
    *state = (UnitState){cause, operation, index, core->now};
}

static inline void set_idle(TimingCore *core, Unit unit) {
    if (core->units[unit].cause != CAUSE_IDLE)
        set_state(core, unit, CAUSE_IDLE, 0, 0);
}

static inline void count_busy(TimingCore *core, OperationTiming *record, Unit unit, int64_t cycles) {
    core->counters.busy[unit] += cycles;
    record->busy[unit] += cycles;
}

// A channel has one train at a time.
EVENT_STEP void dma_send(TimingCore *core, Channel channel, int port, const Request *request, int operation,
                         int64_t index) {
    core->sending[channel] = (Sending){true, port, operation, core->now, index};
    port_send(&core->ports[port], core->now, channel, request);
}

// Ends a cycle: a port whose trains have changed shares itself out again.
EVENT_STEP void dma_plan_port(TimingCore *core, int port) {
    static const Cause causes[CHANNEL_COUNT] = {CAUSE_COMMAND_READ, CAUSE_IFM_READ, CAUSE_WEIGHT_READ,
                                                CAUSE_SCALE_READ,   CAUSE_COPY,     CAUSE_OFM_WRITE,
                                                CAUSE_COPY};
    if (!core->ports[port].changed)
        return;
    core->wake[port] = port_plan(&core->ports[port]);
    unsigned active = core->ports[port].active;
    if (!active) {
        set_idle(core, UNIT_AXI0 + port);
        return;
    }
    // A port that serves several channels is shown as serving the first.
    Channel channel = __builtin_ctz(active);
    set_state(core, UNIT_AXI0 + port, causes[channel], core->sending[channel].operation, core->sending[channel].index);
}

// The pieces of an event loop.
static inline int64_t engine_next_unit_event(const TimingCore *core) {
    const int64_t *wake = &core->wake[PORT_COUNT];
    _Static_assert(MAX_ACTORS == PORT_COUNT + 5, "each unit is listed, since a loop here slows every event");
    return min64(min64(min64(wake[0], wake[1]), min64(wake[2], wake[3])), wake[4]);
}

static inline int64_t engine_next_port_event(const TimingCore *core) {
    return min64(core->wake[0], core->wake[1]);
}

static inline int64_t engine_next_event(const TimingCore *core) {
    return core->has_ended ? TIMING_FOREVER : min64(engine_next_unit_event(core), engine_next_port_event(core));
}

static inline bool is_due(TimingCore *core, int actor) {
    if (core->wake[actor] > core->now)
        return false;
    core->wake[actor] = TIMING_FOREVER;
    return true;
}
