// What the datapath's files share: its state, and one box of one operation that has passed the checks.
#pragma once

#include "common/isa/weight_codec.h"
#include "sim/datapath/cache.h"
#include "sim/datapath/kernels/arithmetic.h"
#include "sim/datapath/regions.h"

// Memory that only grows, and keeps nothing when it does.
typedef struct {
    void *data;
    size_t size;
} Scratch;

// NULL, with the error set, if the host has no memory left. If the memory moves, kept plans become stale.
void *scratch_reserve(Datapath *datapath, Scratch *scratch, size_t size, Error *error);

struct Datapath {
    const NpuConfig *npu;
    const struct Kernels *kernels; // NULL for the plain loop
    Cache cache;
    Cache passing; // what is worked out from a matrix product's IFM2, for that operation alone
    Cache plans;   // the tasks that are kept. They point into `cache` and the scratch memory
    bool plans_are_stale;
    uint32_t epoch; // changes when they are dropped
    Scratch weights, patch, taps;
    Scratch chain[2], accumulators;
    int newest_link; // which of `chain` the last link wrote
    Extent kept;     // of the accumulators that the last kernel operation left, or 0
    struct Batch *batch;
    uint16_t curve[CURVE_POINTS];
};

typedef struct Task {
    Datapath *datapath;
    const Operation *operation;
    bool (*method)(struct Task *task, Error *error); // run_plain or one of its peers
    void *plan;                                      // the method's own, if the task is kept and has run
    bool is_kept;                                    // it will run again
    bool holds_accumulators;
    bool is_inside; // it has inner regions
    bool overflowed, divided_by_zero;
    int newest_link; // as the datapath had it when the task was prepared
    OutputStage stage;
    int64_t *accumulators; // NULL unless it holds them
    Box box;
    const Memory *memory;
    const Region *regions; // the memory's, and perhaps more after them
    Cache *cache;
    Bytes weight_streams[MAX_STREAMS], scale_streams[MAX_STREAMS];
} Task;

// Zeroed memory that lasts as long as a kept task.
static inline void *task_keep(const Task *task, size_t size) {
    task->datapath->plans.bytes += size;
    return arena_alloc(&task->datapath->plans.arena, size);
}

// An element less its zero point.
static inline int64_t task_input(const Task *task, const FeatureMap *map, int32_t y, int32_t x, int32_t c) {
    return add_wrapping(load_element(element_address(task->regions, map, y, x, c), map->element_bytes, map->is_signed),
                        -map->zero_point);
}

bool find_weight_streams(const Operation *operation, const Memory *memory, Bytes streams[MAX_STREAMS], Error *error);
bool find_scale_streams(const Operation *operation, const Memory *memory, Bytes streams[MAX_STREAMS], Error *error);

// The operation's weights as OHWI, in scratch memory. NULL on failure.
const int16_t *task_weights(Task *task, Error *error);
const int16_t *matmul_weights(Task *task, Error *error);

// From the channel's record, or else the global scale without a bias.
ChannelScale task_channel_scale(const Task *task, int32_t channel);

// What an elementwise operation gives the output stage, for an element of IFM and one of IFM2 less their zero points.
// The prover calls this too.
int64_t elementwise_value(const Operation *operation, int64_t first, int64_t second);

// The ways to compute a task. The plain loop takes any; the others need kernels, and a box that starts at a brick.
bool run_plain(Task *task, Error *error);
bool run_windows(Task *task, Error *error); // convolutions and pools that can_plan_windows()
bool can_run_pointwise(const Operation *operation);
bool run_pointwise(Task *task, Error *error);
bool can_run_resize(const Operation *operation);
bool run_resize(Task *task, Error *error);
bool can_run_argmax(const Operation *operation);
bool run_argmax(Task *task, Error *error);
bool multiplies_halves(const Operation *operation); // a matrix product of 16-bit operands
bool run_halves(Task *task, Error *error);

// The last steps of the plain loop: from a full accumulator to the scaled result, and from that to the OFM.
int64_t window_result(Task *task, int64_t sum, ChannelScale channel, int32_t y, int32_t x);
void store_result(const Task *task, int32_t y, int32_t x, int32_t c, int64_t result);

// The inputs that one output of a resize blends. Returns how many there are.
enum { RESIZE_TAPS = 4 };
typedef struct {
    int32_t y, x, weight;
} ResizeTap;

int resize_taps(const Operation *operation, int32_t y, int32_t x, ResizeTap taps[RESIZE_TAPS]);
