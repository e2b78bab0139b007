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

// NULL, with the error set, if the host has no memory left.
void *scratch_reserve(Scratch *scratch, size_t size, Error *error);

struct Datapath {
    const NpuConfig *npu;
    const struct Kernels *kernels; // NULL for the plain loop
    Cache cache;
    Scratch weights, patch, taps;
    struct Batch *batch;
    uint16_t curve[CURVE_POINTS];
};

typedef struct {
    Datapath *datapath;
    const Operation *operation;
    Memory *memory;
    Box box;
    OutputStage stage;
    Bytes weight_streams[MAX_STREAMS], scale_streams[MAX_STREAMS];
    bool overflowed;
} Task;

bool find_weight_streams(const Operation *operation, const Memory *memory, Bytes streams[MAX_STREAMS], Error *error);
bool find_scale_streams(const Operation *operation, const Memory *memory, Bytes streams[MAX_STREAMS], Error *error);

// The operation's weights as OHWI, in scratch memory. NULL on failure.
const int16_t *task_weights(Task *task, Error *error);

// From the channel's record, or else the global scale without a bias.
ChannelScale task_channel_scale(const Task *task, int32_t channel);

// What an elementwise operation gives the output stage, for an element of IFM and one of IFM2 less their zero points.
// The prover calls this too.
int64_t elementwise_value(const Operation *operation, int64_t first, int64_t second);

// The ways to compute a task. The plain loop takes any; the others need kernels, and a box that starts at a brick.
bool run_plain(Task *task, Error *error);
bool run_windows(Task *task, Error *error); // convolutions and pools that can_plan_windows()
bool can_run_pointwise(const Operation *operation);
void run_pointwise(Task *task);
