// The state of the units. It has no pointers into itself. A unit writes only its own struct, and the
// queued operations, which all of them share.
#pragma once

#include "sim/timing/pipeline/model.h"
#include "sim/timing/pipeline/ring.h"

enum { WRITE_HISTORY = 8, ARRIVAL_HISTORY = 4, COPY_QUEUE = 4 };

// A channel that reads ahead of its consumer into a buffer. Positions count bytes from the start of the run.
typedef struct {
    int64_t wanted;                                       // the consumer is working its way up to here
    int64_t requested;                                    // the end of the latest train
    int64_t buffer_bytes, train_bytes, least_train_bytes; // the last two for reading ahead
    int64_t more_bytes;                                   // that the consumer holds beyond the buffer
    Stretch stretch;                                      // that is being read, or has been
    int64_t kernel;                                       // whose stretch that is, for weights and scales
    double open_bursts;                                   // that the buffer has room for
    int64_t first_arrival;                                // of the latest train's first burst, at the soonest
    struct {
        int64_t position, time;
    } arrivals[ARRIVAL_HISTORY]; // of the trains that have been sent, newest first
} ReadAhead;

typedef struct {
    KernelPlan plan;
    int index;           // in the list of operations
    int64_t ready, done; // when its first job may start; when its last write is answered
    int64_t blocks_written, write_times[WRITE_HISTORY];
    bool has_begun, left_input_buffers, left_accumulators;
    OperationTiming record;
} QueuedKernel;

typedef struct {
    int index;
    int64_t ready, done;
    OperationTiming record;
} QueuedCopy;

typedef enum { CONTROL_NEXT, CONTROL_PARSING, CONTROL_ISSUING } ControlPhase;

typedef struct {
    ControlPhase phase;
    int next;                // operation
    int64_t parsed;          // when its words will have been parsed
    int64_t jobs, job_queue; // of all issued operations; how many of those may be unfinished at the next issue
    int links_left;          // of the chain that is being parsed
    OperationTiming record;
} ControlUnit;

typedef struct {
    int64_t kernel, jobs_done;
    bool has_job;
    bool is_at_new_position; // of an operation that may have laps, since the last cycle
    Range rows, slice;       // of the job as the grid has it; a strip may have fewer rows, or another slice
    JobStrip strip;          // that is read next; it is ready when all that has been read for it has arrived
    Box box;                 // of the IFM, for that strip
    int operands_read;
    int64_t filled; // when all that has been asked for will have passed from the read buffer to the input buffers
    Ring buffers;
    PatternCache ifm_patterns, operand_patterns[MAX_OPERANDS];
} InputUnit;

typedef struct {
    int64_t issued, started, finished;
    int trains_open;
    int64_t read_end; // of the transfer that is under way
    int64_t landed;   // when the latest transfer ends, which the next must not precede
    QueuedCopy queue[COPY_QUEUE];
} CopyUnit;

typedef struct {
    bool running, within_block;
    JobStrip strip;                   // in hand: the oldest in the input buffers, or some of its channels
    int32_t channels_done;            // of that oldest one
    int64_t start, end;               // of the job, if its weights come in time
    int64_t tail;                     // the work that follows the arrival of its last weights
    int64_t pass_start, pass_weights; // the stream's position at this block position, and the weights decoded since
    Ring accumulators;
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
_Static_assert((int)ACTOR_COUNT == MAX_ACTORS, "the engine has a wake-up time for each actor");

typedef struct {
    TimingCore core;
    const TimingModel *model;
    ReadAhead streams[CHANNEL_SCALES + 1]; // commands, weights and scales
    ControlUnit control;
    int64_t kernels_issued, kernels_finished; // these two are control's
    QueuedKernel kernels[PAIR];               // the units' `kernel` fields count these from the start of the run
    InputUnit input;
    CopyUnit copy;
    MacUnit mac;
    OutputUnit output;
    int64_t jobs_skipped; // in laps
} Pipeline;

// timing.h says what these do.
void pipeline_start(Pipeline *timing, const TimingModel *model, const NpuConfig *npu, const Platform *platform,
                    const Operation *operations, int count);
void pipeline_run(Pipeline *timing, int64_t until);
TimingProgress pipeline_progress(const Pipeline *timing);
OperationDemand pipeline_demand(const TimingModel *model, const NpuConfig *npu, const Platform *platform,
                                const Operation *operation);
