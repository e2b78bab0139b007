// The order in which the MAC array takes its weights.
#include "common/isa/u85/codecs.h"

#include "common/base/integers.h"
#include "common/isa/u85/buffers.h"
#include "common/isa/u85/fast_weights.h"
#include "common/isa/weights/stream.h"

#include <string.h>

enum { LANE = 8, DECODER_CHANNELS = 4, MAX_TAPS = 64 }; // the last is of a sub-kernel

static int stream_count(const Operation *operation) {
    return operation->u85.fast_weights ? 1 : operation->u85.decoders;
}

static WeightOrder order_of(const NpuConfig *npu, const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    bool depthwise = operation->kind == OPERATION_DEPTHWISE, wide = operation->ifm.element_bytes > 1;
    bool has_phases = depthwise || operation->part_kernel_first, sparse = operation->u85.sparse_weights;
    JobShape job = u85_buffers.job_shape(operation);
    int32_t group = depthwise ? 10 : !has_phases ? 1 : wide || sparse ? 10 : 5;
    int32_t depthwise_slots = npu->macs >= 1024 ? 16 : npu->macs == 512 || wide ? 12 : 10;
    return (WeightOrder){
        .generation = GENERATION_U85,
        .outputs = operation->ofm.extent.depth,
        .height = arithmetic->y.taps,
        .width = arithmetic->x.taps,
        .inputs = depthwise ? 1 : operation->ifm.extent.depth,
        .block_depth = operation->block.depth,
        .micro_block_depth = operation->u85.micro_depth,
        .streams = stream_count(operation),
        .sub_kernel_height = job.sub_kernel / arithmetic->y.dilation,
        .sub_kernel_width = job.sub_kernel / arithmetic->x.dilation,
        .input_bytes = operation->ifm.element_bytes,
        .traversal = depthwise                      ? TRAVERSE_DEPTHWISE
                     : operation->part_kernel_first ? TRAVERSE_PART_KERNEL_FIRST
                                                    : TRAVERSE_DEPTH_FIRST,
        .encoding = operation_traversal(npu, operation).encoding,
        .u85 = {.decoders = operation->u85.decoders,
                .step = depthwise ? 1 : job.slice_depth,
                .pass = depthwise     ? 1
                        : !has_phases ? job.slice_depth
                                      : (wide && !sparse ? 8 : 16),
                .group = group,
                .slots = depthwise ? depthwise_slots : group,
                .phases_y = has_phases ? arithmetic->y.stride : 1,
                .phases_x = has_phases ? arithmetic->x.stride : 1},
    };
}

// Of all the decoders together.
static int64_t whole_length(const WeightOrder *order) {
    int64_t channels = order->outputs / order->block_depth * round_up(order->block_depth, order->micro_block_depth) +
                       round_up(order->outputs % order->block_depth, order->micro_block_depth);
    int64_t slots = weight_order_taps(order, order->u85.group) / order->u85.group * order->u85.slots, length;
    return __builtin_mul_overflow(channels * round_up(order->inputs, order->u85.pass), slots, &length) ? INT64_MAX
                                                                                                       : length;
}

static int64_t stream_length(const WeightOrder *order, int stream) {
    return stream < order->streams ? whole_length(order) / order->streams : 0;
}

// A walk copies between one decoder's order and OHWI, in either direction. It skips padding.
typedef struct {
    const WeightOrder *order;
    int decoder;
    bool to_stream;
    int16_t *stream, *filter;
    int64_t channel_weights;
    int32_t lane;
    int64_t slot_weights;   // that this decoder has in a slot
    int64_t others_turns;   // what lies between its groups in a fast stream
    int64_t taps[MAX_TAPS]; // of the sub-kernel in hand, in order: where each starts among a channel's weights
    int32_t tap_count;
} DecoderWalk;

// Within each phase of the stride, the taps snake: odd rows run backwards.
static void list_taps(DecoderWalk *walk, int32_t top, int32_t left) {
    const WeightOrder *order = walk->order;
    int32_t height = (int32_t)min64(order->sub_kernel_height, order->height - top), down = order->u85.phases_y;
    int32_t width = (int32_t)min64(order->sub_kernel_width, order->width - left), across = order->u85.phases_x;
    walk->tap_count = 0;
    for (int32_t first_y = 0; first_y < min64(down, height); first_y++)
        for (int32_t first_x = 0; first_x < min64(across, width); first_x++) {
            int32_t columns = (int32_t)divide_up(width - first_x, across);
            for (int32_t y = first_y, row = 0; y < height; y += down, row++)
                for (int32_t i = 0; i < columns; i++) {
                    int32_t x = first_x + (row % 2 ? columns - 1 - i : i) * across;
                    walk->taps[walk->tap_count++] = ((int64_t)(top + y) * order->width + left + x) * order->inputs;
                }
        }
}

static inline void copy_lane(const DecoderWalk *walk, int16_t *stream, int16_t *filter, int32_t inputs) {
    int16_t *to = walk->to_stream ? stream : filter, *from = walk->to_stream ? filter : stream;
    if (inputs == LANE)
        memcpy(to, from, LANE * sizeof *to);
    else if (inputs == 1)
        *to = *from;
    else
        memcpy(to, from, (size_t)inputs * sizeof *to);
}

// `filter` is at the first weight of the slot, which has this many real channels and inputs.
static void walk_slot(const DecoderWalk *walk, int16_t *stream, int16_t *filter, int32_t channels, int32_t inputs) {
    int32_t decoders = walk->order->u85.decoders, lane = walk->lane;
    int32_t lane_weights = walk->order->micro_block_depth / decoders * lane;
    for (int32_t input = 0; input < inputs; input += lane, stream += lane_weights) {
        int16_t *next = stream;
        for (int32_t four = walk->decoder * DECODER_CHANNELS; four < channels; four += decoders * DECODER_CHANNELS)
            for (int32_t c = four; c < min64(four + DECODER_CHANNELS, channels); c++, next += lane)
                copy_lane(walk, next, filter + c * walk->channel_weights + input, (int32_t)min64(lane, inputs - input));
    }
}

static void walk_micro_block(DecoderWalk *walk, int16_t *filter, int32_t channels, int32_t inputs) {
    int32_t group = walk->order->u85.group;
    for (int32_t first = 0; first < walk->tap_count; first += group) {
        for (int32_t tap = first; tap < min64(first + group, walk->tap_count); tap++)
            walk_slot(walk, walk->stream + (tap - first) * walk->slot_weights, filter + walk->taps[tap], channels,
                      inputs);
        walk->stream += walk->order->u85.slots * walk->slot_weights + walk->others_turns;
    }
}

static void walk_step(DecoderWalk *walk, int32_t block, int32_t first_input) {
    const WeightOrder *order = walk->order;
    int32_t block_end = (int32_t)min64(block + order->block_depth, order->outputs);
    int32_t step_end = (int32_t)min64(first_input + order->u85.step, order->inputs);
    for (int32_t x = 0; x < order->width; x += order->sub_kernel_width)
        for (int32_t y = 0; y < order->height; y += order->sub_kernel_height) {
            list_taps(walk, y, x);
            for (int32_t input = first_input; input < step_end; input += order->u85.pass)
                for (int32_t channel = block; channel < block_end; channel += order->micro_block_depth)
                    walk_micro_block(walk, walk->filter + channel * walk->channel_weights + input,
                                     (int32_t)min64(order->micro_block_depth, block_end - channel),
                                     (int32_t)min64(order->u85.pass, step_end - input));
        }
}

static void walk_decoder(DecoderWalk walk) {
    const WeightOrder *order = walk.order;
    int32_t steps = (int32_t)divide_up(order->inputs, order->u85.step);
    for (int32_t block = 0; block * order->block_depth < order->outputs; block++)
        for (int32_t i = 0; i < steps; i++) // odd blocks start with the input that the last one left in the buffer
            walk_step(&walk, block * order->block_depth, (block % 2 ? steps - 1 - i : i) * order->u85.step);
}

static void reorder(const WeightOrder *order, int stream, int16_t *filter, int16_t *ordered, bool to_stream) {
    int sharers = order->u85.decoders / order->streams;
    int32_t lane = (int32_t)min64(order->encoding & WEIGHTS_SPARSE ? 2 * LANE : LANE, order->u85.pass);
    int64_t slot = (int64_t)order->micro_block_depth / order->u85.decoders * order->u85.pass;
    int64_t turn = slot * order->u85.slots;
    for (int i = 0; i < sharers; i++)
        walk_decoder((DecoderWalk){order, stream + i, to_stream, ordered + i * turn, filter, weights_per_channel(order),
                                   lane, slot, .others_turns = (sharers - 1) * turn});
}

// Filters that move data are nearly all zeros, and runs of them are passed over at once.
enum { RUN = 32 };

static inline bool is_all_zeros(const int16_t *run) {
    int16_t bits = 0;
    for (int i = 0; i < RUN; i++)
        bits = (int16_t)(bits | run[i]);
    return !bits;
}

// Whether every aligned four of a row's weights that meets those from `first` to `end` holds two zeros.
static bool is_two_in_four(const int16_t *weights, int64_t first, int64_t end, int32_t inputs) {
    int64_t row_end = (first / inputs + 1) * inputs;
    for (int64_t at = first - first % inputs % 4; at < end;) {
        int used = 0;
        for (int64_t four_end = min64(at + 4, row_end); at < four_end; at++)
            used += weights[at] != 0;
        if (used > 2)
            return false;
        row_end += at == row_end ? inputs : 0;
    }
    return true;
}

static void find_encodings(const int16_t *weights, int64_t count, int32_t inputs, WeightStatistics *statistics) {
    bool seen[CODE_COUNT] = {true}, is_sparse = true;
    int16_t least = 0, greatest = 0;
    uint8_t values = 1;
    for (int64_t first = 0; first < count; first += RUN) {
        int64_t end = min64(first + RUN, count);
        if (end == first + RUN && is_all_zeros(weights + first))
            continue;
        for (int64_t i = first; i < end; i++) {
            least = (int16_t)(weights[i] < least ? weights[i] : least);
            greatest = (int16_t)(weights[i] > greatest ? weights[i] : greatest);
        }
        for (int64_t i = first; i < end && values <= FAST_PALETTE_SIZE; i++)
            if (weights[i] && !seen[code_of_weight(weights[i])]) {
                seen[code_of_weight(weights[i])] = true;
                values++;
            }
        is_sparse = is_sparse && is_two_in_four(weights, first, end, inputs);
    }
    statistics->values = values;
    if (greatest - least <= UINT8_MAX)
        statistics->encodings |= WEIGHTS_FAST;
    if (least >= -INT8_MAX && greatest <= INT8_MAX && is_sparse)
        statistics->encodings |= WEIGHTS_SPARSE;
}

static int64_t expected_fast_bytes(const WeightStatistics *statistics, const WeightOrder *order) {
    return fast_bytes(whole_length(order), statistics->values, !(order->encoding & WEIGHTS_SPARSE));
}

static Bytes encode_fast(Arena *arena, const WeightOrder *order, const int16_t *ordered, int64_t count) {
    return fast_encode(arena, ordered, count, !(order->encoding & WEIGHTS_SPARSE));
}

static const FastFormat fast_format = {encode_fast, fast_decode, expected_fast_bytes, FAST_WEIGHTS_PER_BYTE};

const WeightCodec u85_weights = {stream_count, order_of, stream_length, reorder, find_encodings, &fast_format};
