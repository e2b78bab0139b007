// What the engine's units know of each other. A unit's step function does all that it can at the present cycle, and
// wakes the units that this may unblock. A unit that must wait for a known time asks to be woken then.
#pragma once

#include "sim/timing/arithmetic.h"
#include "sim/timing/state.h"

// Units reach the SHRAM through ports of this width, and a pixel in an input buffer takes whole words.
enum { SHRAM_WORD_BYTES = 8 };

static inline double parameter(const TimingMachine *machine, Parameter which) {
    return machine->parameters[which];
}

static inline int64_t delay(const Timing *timing, Parameter which) {
    return whole_cycles(timing->machine.parameters[which]);
}

static inline void wake(Timing *timing, Actor actor, int64_t time) {
    timing->wake[actor] = min64(timing->wake[actor], time);
}

// Whether `time`, which may be TIMING_FOREVER, has come. If not, the actor is woken then.
static inline bool has_come(Timing *timing, Actor actor, int64_t time) {
    if (time > timing->now)
        wake(timing, actor, time);
    return time <= timing->now;
}

static inline QueuedKernel *kernel_at(Timing *timing, int64_t number) {
    return &timing->kernels[number & (PAIR - 1)];
}

static inline JobBuffer *slot(JobBuffer pair[PAIR], int64_t number) {
    return &pair[number & (PAIR - 1)];
}

// machine.c: the fixed facts of a run and of an operation.
void machine_init(TimingMachine *machine, Port ports[PORT_COUNT], const NpuConfig *npu, const Platform *platform);
Stretch machine_stretch(const TimingMachine *machine, int port, int64_t start, int64_t pass_bytes, int64_t passes);
KernelPlan machine_plan(const TimingMachine *machine, const Operation *operation, int64_t weights_start,
                        int64_t scales_start);

// accounts.c: who did what, for the counters, the records and the observer.
void accounts_tell_state(Timing *timing, Unit unit);
void accounts_charge(Timing *timing, int64_t cycles);
void accounts_add_train(Timing *timing, Channel channel, OperationTiming *record, int64_t end);
void accounts_tell_work(const Timing *timing, Unit unit, int64_t start);
void accounts_finish(Timing *timing, int index, OperationTiming *record);

static inline void set_state(Timing *timing, Unit unit, Cause cause, int operation, int64_t index) {
    UnitState *state = &timing->units[unit];
    if (timing->observer)
        accounts_tell_state(timing, unit);
    timing->counters.unit_cycles[unit][state->cause] += timing->now - state->since;
    *state = (UnitState){cause, operation, index, timing->now};
}

static inline void set_idle(Timing *timing, Unit unit) {
    if (timing->units[unit].cause != CAUSE_IDLE)
        set_state(timing, unit, CAUSE_IDLE, 0, 0);
}

static inline void count_busy(Timing *timing, OperationTiming *record, Unit unit, int64_t cycles) {
    timing->counters.busy[unit] += cycles;
    record->busy[unit] += cycles;
}

// dma.c: the channels' side of the ports.
void dma_send(Timing *timing, Channel channel, int port, const Request *request, int operation, int64_t index);
void dma_step_port(Timing *timing, int port);
void dma_plan_port(Timing *timing, int port);

// prefetch.c: commands, weights and scales.
void prefetch_init(Timing *timing);
double prefetch_buffer_bytes(const TimingMachine *machine, Channel channel);
void prefetch_step(Timing *timing, Channel channel);
void prefetch_up_to(Timing *timing, Channel channel, int64_t position);
void prefetch_sent(Timing *timing, Channel channel, int64_t arrival);
int64_t prefetch_first_arrival(const Timing *timing, Channel channel); // of the byte after what is wanted
int64_t prefetch_last_arrival(const Timing *timing, Channel channel);  // of all that is wanted

// control.c
void control_init(Timing *timing);
void control_step(Timing *timing);

// input.c
Request input_request(const TimingMachine *machine, const FeatureMap *map, const Box *box, PatternCache *cache);
bool input_stays_loaded(const KernelPlan *plan);
void input_step(Timing *timing);
void input_sent(Timing *timing, int64_t arrival);
void input_release(Timing *timing);

// copy.c
void copy_requests(const TimingMachine *machine, const Transfer *transfer, Request *read, Request *write);
void copy_step(Timing *timing);
void copy_sent(Timing *timing, Channel channel, int64_t arrival);

// weight_decoder.c
int64_t weight_decoder_job_weights(const TimingMachine *machine, const KernelPlan *plan, const Job *job);
int64_t weight_decoder_pass_weights(const TimingMachine *machine, const KernelPlan *plan);
double weight_decoder_cycles_per_weight(const TimingMachine *machine, const KernelPlan *plan);

// mac.c
int64_t mac_job_cycles(const TimingMachine *machine, const KernelPlan *plan, const Job *job);
void mac_step(Timing *timing);

// output.c
double output_cycles_per_element(const TimingMachine *machine, const Operation *operation, int cores);
Request output_request(const TimingMachine *machine, const KernelPlan *plan, const Box *block, PatternCache *cache);
void output_step(Timing *timing);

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
