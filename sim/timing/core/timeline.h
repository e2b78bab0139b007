// The words in which the timing engine reports: units, channels, causes, and the figures and events made of them.
// Times are cycles from the start of the stream, and a span runs from `start` up to but not including `end`.
#pragma once

#include "common/target/npu_config.h"

#define TIMING_FOREVER INT64_MAX

typedef enum {
    UNIT_CONTROL,
    UNIT_INPUT, // the DMA channel that fills the input buffers
    UNIT_COPY,  // the DMA channel that DMA_START uses
    UNIT_DECODER,
    UNIT_MAC,
    UNIT_OUTPUT,
    UNIT_AXI0,
    UNIT_AXI1,
    UNIT_COUNT,
} Unit;

typedef enum {
    CHANNEL_COMMANDS,
    CHANNEL_IFM, // and IFM2
    CHANNEL_WEIGHTS,
    CHANNEL_SCALES,
    CHANNEL_COPY_READ,
    CHANNEL_OFM,
    CHANNEL_COPY_WRITE,
    CHANNEL_COUNT,
} Channel;

static inline bool channel_writes(Channel channel) {
    return channel >= CHANNEL_OFM;
}

// What a cycle goes to. For a unit, that is its own work or the thing that it waits for.
typedef enum {
    CAUSE_IDLE,
    CAUSE_MAC,     // the MAC array's work
    CAUSE_DECODER, // the weight decoder's work
    CAUSE_OUTPUT,  // the output unit's work
    CAUSE_CONTROL, // parsing, setting an operation up, starting and stopping
    CAUSE_COMMAND_READ,
    CAUSE_IFM_READ,
    CAUSE_WEIGHT_READ,
    CAUSE_SCALE_READ,
    CAUSE_OFM_WRITE,
    CAUSE_COPY, // a DMA_START transfer
    // The rest describe only units. An operation's cycles go to whatever holds up the older operation.
    CAUSE_KERNEL,   // KERNEL_WAIT, or a full queue
    CAUSE_BLOCKDEP, // blocks of the previous operation are not yet written
    CAUSE_SHRAM,    // the previous operation still uses the banks
    CAUSE_COUNT,
} Cause;

const char *channel_name(Channel channel);

// Whether a unit that spends a cycle on this cause is at work, as opposed to idle or held up.
bool unit_is_working(Unit unit, Cause cause);

typedef struct {
    Cause cause;
    int operation; // that it works on or waits to work on, unless idle
    int64_t index; // the job (input, decoder, MAC array) or the block (output unit)
    int64_t since;
} UnitState;

typedef struct {
    int64_t read_beats, write_beats, read_bursts, write_bursts;
} PortTraffic;

typedef struct {
    int64_t start, end; // both 0 if it never happened
} Period;

typedef struct {
    int64_t issue;      // control has parsed it and handed it on; for a wait, the wait begins
    int64_t start, end; // from its first request to a port until its last write is answered
    Period input;       // reads of IFM and IFM2, or of a transfer's source
    Period constants;   // reads of weights and scales
    Period output;      // writes, and with them the use of a table
    // Each cycle of a run belongs to one operation: the oldest unfinished kernel operation or, without one, the
    // transfer that control waits for or the operation that it parses. So `cycles` add up to the total.
    int64_t cycles, by_cause[CAUSE_COUNT];
    int64_t busy[UNIT_COUNT]; // cycles of real work on this operation, whoever they were charged to
    PortTraffic ports[PORT_COUNT];
} OperationTiming;

typedef enum {
    EVENT_STATE, // `unit` spent the span on `cause`
    EVENT_TRAIN, // a train of bursts on `channel`, from its first request to its last beat or response
    EVENT_JOB,   // the MAC array ran job `index`
    EVENT_BLOCK, // the output unit made block `index`
    EVENT_OPERATION,
} TimingEventKind;

// An event is told once its end is known, which for a train is a port's latency before that end.
typedef struct {
    TimingEventKind kind;
    int64_t start, end;
    int operation;
    int64_t index; // as in UnitState; an IFM train has its job, an OFM train its block
    Unit unit;
    Cause cause;
    Channel channel;
    int port;
    int64_t beats, bursts;
} TimingEvent;

typedef void TimingObserver(void *context, const TimingEvent *event);

// Sums over a run. They hold only int64_t, and add up over several streams with timing_counters_add.
typedef struct {
    int64_t cycles;
    int64_t unit_cycles[UNIT_COUNT][CAUSE_COUNT]; // each row adds up to `cycles`; a port's causes are its channels
    int64_t busy[UNIT_COUNT];
    int64_t mac_cycles_by_width[3], output_cycles_by_width[3]; // active on 8, 16 and 32-bit input
    PortTraffic ports[PORT_COUNT];
    int64_t macs; // of the streams that ran; the simulator counts these, and the timing engine does not
} TimingCounters;

void timing_counters_add(TimingCounters *sum, const TimingCounters *more);

typedef struct {
    const char *key;   // in reports: "axi0_rd_beats"
    const char *event; // Arm's name: "AXI0_RD_DATA_BEAT_RECEIVED"
    int64_t value;
} PmuCounter;

enum { PMU_COUNTER_COUNT = 32 };
