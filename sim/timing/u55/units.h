// What the engine's units know of each other. A unit's step function does all that it can at the present cycle, and
// wakes the units that this may unblock. A unit that must wait for a known time asks to be woken then.
#pragma once

#include "sim/timing/core/arithmetic.h"
#include "sim/timing/u55/state.h"

#define U55_PORTS ((PortCounts){{1, 1}})

// Units reach the SHRAM through ports of this width, and a pixel in an input buffer takes whole words.
enum { SHRAM_WORD_BYTES = 8 };

static inline QueuedKernel *kernel_at(U55Timing *timing, int64_t number) {
    return &timing->kernels[number & (PAIR - 1)];
}

static inline JobBuffer *slot(JobBuffer pair[PAIR], int64_t number) {
    return &pair[number & (PAIR - 1)];
}

// plan.c: the fixed facts of an operation.
KernelPlan machine_plan(const TimingMachine *machine, const Operation *operation, int64_t weights_start,
                        int64_t scales_start);

// dma.c
void dma_step_port(U55Timing *timing, int port);

// blame.c, demand.c, pmu.c and progress.c: what TimingModel asks for.
void u55_charge_cycles(U55Timing *timing, int64_t cycles);
OperationDemand u55_operation_demand(const NpuConfig *npu, const Platform *platform, const Operation *operation);
void u55_pmu_counters(const TimingCounters *counters, PmuCounter out[PMU_COUNTER_COUNT]);
TimingProgress u55_progress(const TimingCore *core);

// prefetch.c: commands, weights and scales.
void prefetch_init(U55Timing *timing);
double prefetch_buffer_bytes(const TimingMachine *machine, Channel channel);
void prefetch_step(U55Timing *timing, Channel channel);
void prefetch_up_to(U55Timing *timing, Channel channel, int64_t position);
void prefetch_sent(U55Timing *timing, Channel channel, int64_t arrival);
int64_t prefetch_first_arrival(const U55Timing *timing, Channel channel); // of the byte after what is wanted
int64_t prefetch_last_arrival(const U55Timing *timing, Channel channel);  // of all that is wanted

// control.c
void control_init(U55Timing *timing);
void control_step(U55Timing *timing);

// input.c
Request input_request(const TimingMachine *machine, const FeatureMap *map, const Box *box, PatternCache *cache);
bool input_stays_loaded(const KernelPlan *plan);
void input_step(U55Timing *timing);
void input_sent(U55Timing *timing, int64_t arrival);
void input_release(U55Timing *timing);

// copy.c
void copy_requests(const TimingMachine *machine, const Transfer *transfer, Request *read, Request *write);
void copy_issue(U55Timing *timing, int index, const OperationTiming *record);
void copy_retire(U55Timing *timing);
void copy_step(U55Timing *timing);
void copy_sent(U55Timing *timing, Channel channel, int64_t arrival);

// weight_decoder.c
int64_t weight_decoder_job_weights(const TimingMachine *machine, const KernelPlan *plan, const Job *job);
int64_t weight_decoder_pass_weights(const TimingMachine *machine, const KernelPlan *plan);
double weight_decoder_cycles_per_weight(const TimingMachine *machine, const KernelPlan *plan);

// mac.c
int64_t mac_job_cycles(const TimingMachine *machine, const KernelPlan *plan, const Job *job);
void mac_step(U55Timing *timing);

// output.c
double output_cycles_per_element(const TimingMachine *machine, const Operation *operation, int cores);
Request output_request(const TimingMachine *machine, const KernelPlan *plan, const Box *block, PatternCache *cache);
void output_sent(U55Timing *timing, int64_t arrival);
void output_step(U55Timing *timing);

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

// The output unit has emptied the older accumulator buffer. Inline, as it happens for every block.
static inline void mac_release_accumulators(U55Timing *timing) {
    timing->mac.drained++;
    if (!timing->mac.running)
        wake(&timing->core, ACTOR_MAC, timing->core.now);
}
