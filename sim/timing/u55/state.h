// The state of the U55's and U65's units. It has no pointers into itself. A unit writes only its own struct, and the
// queued operations, which all of them share.
#pragma once

#include "common/isa/jobs.h"
#include "common/isa/u55/limits.h"
#include "sim/timing/core/model.h"

enum { WRITE_HISTORY = LIMIT_BLOCKDEP + 1, ARRIVAL_HISTORY = 4 };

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

typedef enum { CONTROL_NEXT, CONTROL_PARSING, CONTROL_ISSUING } ControlPhase;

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
    JobBuffer buffers[PAIR];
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
    JobBuffer accumulators[PAIR];
} MacUnit;

typedef struct {
    bool running, from_accumulators;
    int64_t start, end; // of the block, if scales and the port keep up
    int64_t kernel, pass_start;
    PatternCache patterns;
} OutputUnit;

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
    TimingCore core;
    ReadAhead streams[CHANNEL_SCALES + 1]; // commands, weights and scales
    ControlUnit control;
    int64_t kernels_issued, kernels_finished; // these two are control's
    QueuedKernel kernels[PAIR];               // the units' `kernel` fields count these from the start of the run
    InputUnit input;
    CopyUnit copy;
    MacUnit mac;
    OutputUnit output;
} U55Timing;

extern const TimingModel u55_timing_model;
