// What the engine's units know of each other. A unit's step function does all that it can at the present cycle, and
// wakes the units that this may unblock. A unit that must wait for a known time asks to be woken then.
#pragma once

#include "sim/timing/core/arithmetic.h"
#include "sim/timing/pipeline/state.h"

static inline QueuedKernel *kernel_at(Pipeline *timing, int64_t number) {
    return &timing->kernels[number & (PAIR - 1)];
}

// For the counters that go by 8, 16 and 32-bit input.
static inline int width_index(const FeatureMap *map) {
    return map->element_bytes > 2 ? 2 : map->element_bytes / 2;
}

typedef struct {
    int64_t cycles;  // of the MAC array, without the gap between jobs
    int64_t weights; // with the zeros that pad the stream
} JobWork;

static inline JobWork job_work(const KernelPlan *plan, const Job *job) {
    const Round *round = &plan->round;
    const Extent *block = &job->block.extent, *micro = &plan->micro_block;
    int taps = job->taps_y.count * job->taps_x.count;
    int rounds = taps <= round->taps ? 1 : (taps + round->taps - 1) / round->taps, whole = (rounds - 1) * round->taps;
    int64_t cycles = (whole + max64(taps - whole, round->least_taps)) * round->tap_cycles;
    int64_t weights = (int64_t)rounds * round->weights;
    if (round->channels) {
        cycles *= pieces_of(job->channels.count, round->lane_channels);
        weights *= pieces_of(job->channels.count, round->channels);
    }
    int64_t places = pieces_of(block->height, micro->height) * pieces_of(block->width, micro->width);
    int64_t layers = pieces_of(block->depth, micro->depth);
    return (JobWork){places * layers * cycles, layers * micro->depth * weights};
}

// plan.c: the fixed facts of an operation, and of those before `end` that are chained to it. Its streams go on from
// where those in `*plan` end.
void plan_kernel(const TimingMachine *machine, const TimingModel *model, const Operation *operation,
                 const Operation *end, KernelPlan *plan);

// blame.c
void charge_cycles(Pipeline *timing, int64_t cycles);

// prefetch.c: commands, weights and scales.
void prefetch_init(Pipeline *timing, int64_t command_bytes);
double prefetch_buffer_bytes(const TimingMachine *machine, const KernelPlan *plan, Channel channel);
void prefetch_step(Pipeline *timing, Channel channel);
void prefetch_up_to(Pipeline *timing, Channel channel, int64_t position);
void prefetch_sent(Pipeline *timing, Channel channel, int64_t arrival);

// Of the byte after what is wanted.
static inline int64_t prefetch_first_arrival(const Pipeline *timing, Channel channel) {
    const ReadAhead *stream = &timing->streams[channel];
    if (stream->arrivals[1].position > stream->wanted || stream->requested <= stream->wanted)
        return 0;
    bool is_in_latest_train = !timing->core.sending[channel].active || stream->arrivals[0].position <= stream->wanted;
    return is_in_latest_train ? stream->first_arrival : 0;
}

// Of all that is wanted.
static inline int64_t prefetch_last_arrival(const Pipeline *timing, Channel channel) {
    const ReadAhead *stream = &timing->streams[channel];
    int64_t time = TIMING_FOREVER;
#pragma GCC unroll 4
    for (int i = 0; i < ARRIVAL_HISTORY; i++) {
        if (stream->arrivals[i].position < stream->wanted)
            break;
        time = stream->arrivals[i].time;
    }
    return time;
}

// control.c
void control_init(Pipeline *timing);
void control_step(Pipeline *timing);

// input.c
Request input_request(const TimingMachine *machine, const KernelPlan *plan, const FeatureMap *map, const Box *box,
                      PatternCache *cache);
Box operand_box(const MemoryOperand *operand, const Job *job);
int64_t input_kept_jobs(const KernelPlan *plan, Box box); // of a block whose jobs each read so many pixels
double input_fill_cycles(const TimingMachine *machine, const KernelPlan *plan, const FeatureMap *map, const Box *box);
void input_step(Pipeline *timing);
void input_sent(Pipeline *timing, int64_t arrival);
void input_release(Pipeline *timing);

// copy.c
void copy_requests(const TimingMachine *machine, const Port *ports, const Transfer *transfer, Request *read,
                   Request *write);
void copy_issue(Pipeline *timing, int index, const OperationTiming *record);
void copy_retire(Pipeline *timing);
void copy_step(Pipeline *timing);
void copy_sent(Pipeline *timing, Channel channel, int64_t arrival);

// weight_decoder.c: asks for the job's bytes of the weight stream, and returns how long decoding them takes.
int64_t decoder_start(Pipeline *timing, const KernelPlan *plan, const Job *job, int64_t weights);

// mac.c
void mac_step(Pipeline *timing);

// output.c
Request output_request(const TimingMachine *machine, const KernelPlan *plan, const Box *block, PatternCache *cache);
void output_step(Pipeline *timing);

// An axis that is cut into pieces has whole ones, and perhaps a shorter last one.
typedef struct {
    int kinds;
    Range ranges[2]; // of one piece of each kind, from the middle if there is a choice
    int64_t counts[2];
} Cut;

static inline Cut cut(int32_t total, int32_t size) {
    int32_t whole = total / size, rest = total % size;
    if (whole == 0)
        return (Cut){1, {{0, rest}}, {1}};
    return (Cut){rest ? 2 : 1, {{whole / 2 * size, size}, {whole * size, rest}}, {whole, 1}};
}

// The output unit has emptied the oldest strip of accumulators. Inline, as it happens for every block.
static inline void mac_release_accumulators(Pipeline *timing) {
    ring_remove(&timing->mac.accumulators);
    if (!timing->mac.running)
        wake(&timing->core, ACTOR_MAC, timing->core.now);
}
