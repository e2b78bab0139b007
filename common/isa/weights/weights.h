// An operation's weights and scale records, to and from the streams that the NPU reads. All of it is thread-safe.
#pragma once

#include "common/isa/operation.h"

// All that decides which weight goes where in a core's stream. Cores take the output channels in turn.
typedef struct {
    int32_t outputs, height, width, inputs; // of this operation's weights; depthwise ones have one input
    int32_t block_depth, micro_block_depth, cores;
    int32_t sub_kernel_height, sub_kernel_width; // in taps
    int32_t input_bytes;
    enum { TRAVERSE_DEPTH_FIRST, TRAVERSE_PART_KERNEL_FIRST, TRAVERSE_DEPTHWISE } traversal;
} WeightOrder;

// Looks only at the operation's kind, depths, IFM element size, taps, dilations, block depth, traversal and cores.
WeightOrder weight_order_of(const NpuConfig *npu, const Operation *operation);

static inline int32_t core_channels(int32_t channels, int cores, int core) {
    return (channels + cores - 1 - core) / cores;
}

// How many weights a core's stream holds, padding included. It takes constant time.
int64_t weight_order_length(const WeightOrder *order, int core);

// The stream for output channels [first, first + order->outputs) of `weights`, which are OHWI and within -255..255.
// Its size is a multiple of 16, and 0 for a core without a channel.
Bytes weights_encode(Arena *arena, const WeightOrder *order, const int16_t *weights, int32_t first, int core);

// Stores one core's channels in `weights`: outputs x height x width x inputs values, OHWI. A stream that is damaged
// or too short is an ERROR_CHECK.
bool weights_decode(const WeightOrder *order, Bytes stream, int core, int16_t *weights, Error *error);

// Refuses a stream that is too short whatever it holds, so that a caller need not allocate its weights to find out.
bool weights_check_size(const WeightOrder *order, size_t stream_size, int core, Error *error);

// What the size estimate needs to know about a filter.
typedef struct {
    float zero_share;
    float bits_with_zeros;    // for each weight, if zeros are coded like other values
    float bits_without_zeros; // for each weight that is not zero, if zeros are coded as runs
    float bits_of_a_zero;     // in the first case
} WeightStatistics;

// Looks at a few thousand of the weights at most.
WeightStatistics weights_measure(const int16_t *weights, int64_t count);

// About the size that weights_encode() would give, in constant time.
int64_t weights_estimate_bytes(const WeightStatistics *statistics, const WeightOrder *order, int core);

enum { SCALE_RECORD_BYTES = 10 };

// The size of a core's scale stream, for an operation with this many output channels.
int64_t scales_bytes(int32_t channels, int cores, int core);

// The stream for scales[0..channels). A bias beyond 40 bits or a shift beyond 63 is an ERROR_CHECK.
bool scales_encode(Arena *arena, const ChannelScale *scales, int32_t channels, int cores, int core, Bytes *stream,
                   Error *error);

ChannelScale scale_record_read(const uint8_t *record);
