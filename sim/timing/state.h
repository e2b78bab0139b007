// The engine's state. It has no pointers into itself. Only the fields that timing.h names are for callers.
#pragma once

#include "common/isa/jobs.h"
#include "sim/timing/bursts.h"

// Each buffer comes as a pair. Things that pass through a pair are numbered, and number n takes slot n % PAIR.
enum { PAIR = 2, WRITE_HISTORY = LIMIT_BLOCKDEP + 1, ARRIVAL_HISTORY = 4 };

// What does not change during a run.
typedef struct {
    const NpuConfig *npu;
    Bus bus;
    uint8_t region_port[REGION_COUNT], command_port;
    double parameters[PARAMETER_COUNT];
} TimingMachine;

// One operation's share of a stream: the same bytes once for each block position in height and width.
typedef struct {
    int64_t start, end; // positions
    int64_t pass_bytes;
    double bursts_per_byte;
    int port;
} Stretch;

// A channel that reads ahead of its consumer into a buffer. Positions count bytes from the start of the run.
typedef struct {
    int64_t wanted;                                       // the consumer is working its way up to here
    int64_t requested;                                    // the end of the latest train
    int64_t buffer_bytes, train_bytes, least_train_bytes; // the last two for reading ahead
    int burst_bytes;
    int64_t first_arrival; // of the latest train's first burst, at the soonest
    struct {
        int64_t position, time;
    } arrivals[ARRIVAL_HISTORY]; // of the trains that have been sent, newest first
} ReadAhead;

// A kernel operation, with what can be worked out once for all its jobs.
typedef struct {
    const Operation *operation;
    JobGrid grid;
    int cores;
    Stretch weights, scales;
    double bytes_per_weight, cycles_per_weight, output_cycles_per_element;
} KernelPlan;

typedef struct {
    KernelPlan plan;
    int index;           // in the list of operations
    int64_t ready, done; // when its first job may start; when its last write is answered
    int64_t blocks_written, write_times[WRITE_HISTORY];
    bool left_input_buffers, left_accumulators;
    OperationTiming record;
} QueuedKernel;

typedef struct {
    int index;
    int64_t ready, done;
    OperationTiming record;
} QueuedCopy;

// What one buffer holds: a job's input, or a block's accumulators.
typedef struct {
    int64_t kernel, ready;
    Job job;
} JobBuffer;

typedef enum { CONTROL_NEXT, CONTROL_PARSING, CONTROL_ISSUING, CONTROL_ENDED } ControlPhase;

typedef struct {
    ControlPhase phase;
    int next;                // operation
    int64_t parsed;          // when its words will have been parsed
    int64_t jobs, job_queue; // of all issued operations; how many of those may be unfinished at the next issue
    Stretch commands;
    OperationTiming record;
} ControlUnit;

typedef struct {
    int64_t kernel, filled, released; // the last two count jobs
    Job job;
    bool has_job, reading_ifm2;
    int64_t arrival; // of what has been read for `job`
    PatternCache ifm_patterns, ifm2_patterns;
} InputUnit;

typedef struct {
    int64_t issued, started, finished;
    int trains_open;
    int64_t landed; // when the latest transfer ends, which the next must not precede
    QueuedCopy queue[PAIR];
} CopyUnit;

typedef struct {
    bool running, within_block;
    int64_t start, end;               // of the job, if its weights come in time
    int64_t tail;                     // the work that follows the arrival of its last weights
    int64_t pass_start, pass_weights; // the stream's position at this block position, and the weights decoded since
    int64_t filled, drained;          // accumulator buffers
} MacUnit;

typedef struct {
    bool running, from_accumulators;
    int64_t start, end; // of the block, if scales and the port keep up
    int64_t kernel, pass_start;
    PatternCache patterns;
} OutputUnit;

// A train that a port is sending.
typedef struct {
    bool active;
    int port, operation;
    int64_t start, index;
    Traffic traffic;
} Sending;

// The parts that the event loop wakes, in the order in which they act within a cycle.
typedef enum {
    ACTOR_AXI0,
    ACTOR_AXI1,
    ACTOR_OUTPUT,
    ACTOR_MAC,
    ACTOR_INPUT,
    ACTOR_COPY,
    ACTOR_CONTROL,
    ACTOR_COUNT
} Actor;

typedef struct {
    OperationTiming *records;
    TimingObserver *observer;
    void *observer_context;
    UnitState units[UNIT_COUNT];

    TimingMachine machine;
    const Operation *operations;
    int count;

    int64_t now, paused_at, wake[ACTOR_COUNT];
    unsigned unplanned_ports;
    TimingCounters counters;

    Port ports[PORT_COUNT];
    int64_t latencies[PORT_COUNT][2]; // from a train's last burst to its effect, by channel_writes
    Sending sending[CHANNEL_COUNT];
    ReadAhead streams[CHANNEL_SCALES + 1]; // commands, weights and scales

    ControlUnit control;
    int64_t kernels_issued, kernels_finished;
    QueuedKernel kernels[PAIR]; // the units' `kernel` fields count these from the start of the run
    JobBuffer inputs[PAIR], accumulators[PAIR];
    InputUnit input;
    CopyUnit copy;
    MacUnit mac;
    OutputUnit output;
} Timing;
