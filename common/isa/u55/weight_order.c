// The order in which the MAC array takes its weights.
#include "common/isa/u55/codecs.h"

#include "common/base/integers.h"
#include "common/isa/u55/shram.h"

#include <string.h>

enum { INPUT_GROUP = 8 };

static WeightOrder order_of(const NpuConfig *npu, const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    bool depthwise = operation->kind == OPERATION_DEPTHWISE;
    int sub_kernel = u55_buffers.job_shape(operation).sub_kernel;
    return (WeightOrder){
        .generation = GENERATION_U55,
        .outputs = operation->ofm.extent.depth,
        .height = arithmetic->y.taps,
        .width = arithmetic->x.taps,
        .inputs = depthwise ? 1 : operation->ifm.extent.depth,
        .block_depth = operation->block.depth,
        .micro_block_depth = npu->micro_block.depth,
        .streams = operation->u55.cores,
        .sub_kernel_height = sub_kernel / arithmetic->y.dilation,
        .sub_kernel_width = sub_kernel / arithmetic->x.dilation,
        .input_bytes = operation->ifm.element_bytes,
        .traversal = depthwise                      ? TRAVERSE_DEPTHWISE
                     : operation->part_kernel_first ? TRAVERSE_PART_KERNEL_FIRST
                                                    : TRAVERSE_DEPTH_FIRST,
    };
}

// The sizes that one core's stream is cut and padded to.
typedef struct {
    int32_t channels, block_depth;
    int32_t slice_depth; // input channels that are finished before the next ones start
    int32_t tap_inputs;  // input channels that each tap has in a row, padding included
    int32_t group;       // input channels of one output channel that lie side by side
    int32_t tap_multiple;
} Cuts;

static Cuts cuts_of(const WeightOrder *order, int core) {
    bool wide = order->input_bytes > 1;
    Cuts cuts = {stream_channels(order->outputs, order->streams, core),
                 (int32_t)max64(1, stream_channels(order->block_depth, order->streams, core)),
                 1,
                 1,
                 1,
                 4};
    if (order->traversal == TRAVERSE_DEPTH_FIRST) {
        cuts.slice_depth = cuts.tap_inputs = wide ? 16 : 32;
        cuts.group = INPUT_GROUP;
        cuts.tap_multiple = 1;
    } else if (order->traversal == TRAVERSE_PART_KERNEL_FIRST) {
        cuts.slice_depth = 16;
        cuts.tap_inputs = cuts.group = INPUT_GROUP;
        cuts.tap_multiple = wide ? 2 : 4;
    }
    return cuts;
}

static int64_t stream_length(const WeightOrder *order, int core) {
    Cuts cuts = cuts_of(order, core);
    int64_t channels = cuts.channels / cuts.block_depth * round_up(cuts.block_depth, order->micro_block_depth) +
                       round_up(cuts.channels % cuts.block_depth, order->micro_block_depth);
    int64_t taps = weight_order_taps(order, cuts.tap_multiple), length;
    return __builtin_mul_overflow(channels * round_up(order->inputs, cuts.tap_inputs), taps, &length) ? INT64_MAX
                                                                                                      : length;
}

// A walk copies between the stream's order and OHWI, in either direction. It skips padding.
typedef struct {
    const WeightOrder *order;
    Cuts cuts;
    bool to_stream;
    int16_t *stream, *filter; // `filter` is at the core's first channel
    int64_t channel_pitch;    // between the core's channels
} WeightWalk;

typedef struct {
    int32_t y, x, height, width;
} SubKernel;

// One group of input channels, for each output channel of a micro-block.
static inline void copy_groups(WeightWalk *walk, int16_t *filter, int32_t channels, int32_t inputs) {
    int32_t group = walk->cuts.group;
    int16_t *to = walk->to_stream ? walk->stream : filter, *from = walk->to_stream ? filter : walk->stream;
    int64_t to_pitch = walk->to_stream ? group : walk->channel_pitch;
    int64_t from_pitch = walk->to_stream ? walk->channel_pitch : group;
    if (inputs >= INPUT_GROUP)
        for (int32_t c = 0; c < channels; c++)
            memcpy(to + c * to_pitch, from + c * from_pitch, INPUT_GROUP * sizeof *to);
    else
        for (int32_t i = 0; i < inputs; i++)
            for (int32_t c = 0; c < channels; c++)
                to[c * to_pitch + i] = from[c * from_pitch + i];
}

static void walk_micro_block(WeightWalk *walk, int32_t channel, int32_t channels, SubKernel part, int32_t first_input) {
    const WeightOrder *order = walk->order;
    const Cuts *cuts = &walk->cuts;
    for (int32_t y = part.y; y < part.y + part.height; y++)
        for (int32_t x = part.x; x < part.x + part.width; x++) {
            int16_t *tap =
                walk->filter + channel * walk->channel_pitch + ((int64_t)y * order->width + x) * order->inputs;
            for (int32_t input = first_input; input < first_input + cuts->tap_inputs; input += cuts->group) {
                if (input < order->inputs)
                    copy_groups(walk, tap + input, channels, order->inputs - input);
                walk->stream += order->micro_block_depth * cuts->group;
            }
        }
    int32_t taps = part.height * part.width;
    walk->stream += (-taps & (cuts->tap_multiple - 1)) * order->micro_block_depth * cuts->tap_inputs;
}

static void walk_input_slice(WeightWalk *walk, int32_t block, int32_t slice) {
    const WeightOrder *order = walk->order;
    const Cuts *cuts = &walk->cuts;
    int32_t block_end = (int32_t)min64(block + cuts->block_depth, cuts->channels);
    int32_t slice_end = (int32_t)min64(slice + cuts->slice_depth, order->inputs);
    for (int32_t y = 0; y < order->height; y += order->sub_kernel_height)
        for (int32_t x = 0; x < order->width; x += order->sub_kernel_width) {
            SubKernel part = {y, x, (int32_t)min64(order->sub_kernel_height, order->height - y),
                              (int32_t)min64(order->sub_kernel_width, order->width - x)};
            for (int32_t input = slice; input < slice_end; input += cuts->tap_inputs)
                for (int32_t channel = block; channel < block_end; channel += order->micro_block_depth)
                    walk_micro_block(walk, channel, (int32_t)min64(order->micro_block_depth, block_end - channel), part,
                                     input);
        }
}

static void reorder(const WeightOrder *order, int core, int16_t *filter, int16_t *stream, bool to_stream) {
    WeightWalk walk = {order,
                       cuts_of(order, core),
                       to_stream,
                       stream,
                       filter + core * weights_per_channel(order),
                       order->streams * weights_per_channel(order)};
    for (int32_t block = 0; block < walk.cuts.channels; block += walk.cuts.block_depth)
        for (int32_t slice = 0; slice < order->inputs; slice += walk.cuts.slice_depth)
            walk_input_slice(&walk, block, slice);
}

static int stream_count(const Operation *operation) {
    return operation->u55.cores;
}

const WeightCodec u55_weights = {stream_count, order_of, stream_length, .reorder = reorder};
