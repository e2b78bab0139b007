// An operation's weights and scale records, to and from the streams that the NPU reads. All of it is thread-safe.
#pragma once

#include "common/isa/buffers.h"

// All that decides which weight goes where in which stream.
typedef struct {
    GenerationId generation;
    int32_t outputs, height, width, inputs; // of this operation's weights; depthwise ones have one input
    int32_t block_depth, micro_block_depth, streams;
    int32_t sub_kernel_height, sub_kernel_width; // in taps
    int32_t input_bytes;
    enum { TRAVERSE_DEPTH_FIRST, TRAVERSE_PART_KERNEL_FIRST, TRAVERSE_DEPTHWISE } traversal;
    int32_t encoding; // a set of WEIGHTS_FAST and WEIGHTS_SPARSE
    struct {
        int32_t decoders;
        int32_t step, pass; // input channels: that are finished before the next ones start, and that a tap has in a row
        int32_t group, slots;       // taps go in groups, each filled up to its slots
        int32_t phases_y, phases_x; // the strides by which the taps are sorted
    } u85;
} WeightOrder;

// Looks only at the operation's kind, depths, IFM element size, taps, dilations, block depth and how it runs.
WeightOrder weight_order_of(const NpuConfig *npu, const Operation *operation);

// Where streams take the output channels in turn, how many one of them has.
static inline int32_t stream_channels(int32_t channels, int streams, int stream) {
    return (channels + streams - 1 - stream) / streams;
}

static inline int64_t weights_per_channel(const WeightOrder *order) {
    return (int64_t)order->height * order->width * order->inputs;
}

// A kernel's taps, with those of each sub-kernel filled up to a multiple.
int64_t weight_order_taps(const WeightOrder *order, int32_t multiple);

// How many weights a stream holds, padding included. It takes constant time.
int64_t weight_order_length(const WeightOrder *order, int stream);

// The stream for output channels [first, first + order->outputs) of `weights`, which are OHWI and within -255..255.
// Its size is a multiple of 16, and 0 for a stream without a channel.
Bytes weights_encode(Arena *arena, const WeightOrder *order, const int16_t *weights, int32_t first, int stream);

// Stores one stream's channels in `weights`: outputs x height x width x inputs values, OHWI. A stream that is damaged
// or too short is an ERROR_CHECK.
bool weights_decode(const WeightOrder *order, Bytes bytes, int stream, int16_t *weights, Error *error);

// Refuses a stream that is too short whatever it holds, so that a caller need not allocate its weights to find out.
bool weights_check_size(const WeightOrder *order, size_t stream_size, int stream, Error *error);

// What the size estimate needs to know about a filter.
typedef struct {
    float zero_share;
    float bits_with_zeros;    // for each weight, if zeros are coded like other values
    float bits_without_zeros; // for each weight that is not zero, if zeros are coded as runs
    float bits_of_a_zero;     // in the first case

    // Only weights_find_encodings sets these.
    uint8_t encodings; // those of WEIGHTS_FAST and WEIGHTS_SPARSE that can hold it
    uint8_t values;    // how many different ones it has, with zero; it stops counting after 16
} WeightStatistics;

// Looks at a few thousand of the weights at most.
WeightStatistics weights_measure(const int16_t *weights, int64_t count);

// Adds what other encodings the generation has for a convolution's weights, which are rows of `inputs` values.
void weights_find_encodings(const NpuConfig *npu, const int16_t *weights, int64_t count, int32_t inputs,
                            WeightStatistics *statistics);

// About the size that weights_encode() would give, in constant time.
int64_t weights_estimate_bytes(const WeightStatistics *statistics, const WeightOrder *order, int stream);

enum { SCALE_RECORD_BYTES = 10 };

// All that decides the bytes of an operation's scale streams, which take the channels in turn.
typedef struct {
    GenerationId generation;
    int32_t channels, streams;
    int32_t channel_multiple, bias_bits; // where the generation has a choice
} ScaleFormat;

ScaleFormat scale_format_of(const Operation *operation);

int64_t scales_bytes(const ScaleFormat *format, int stream);

// One stream for scales[0..channels). A value that does not fit a record is an ERROR_CHECK.
bool scales_encode(Arena *arena, const ScaleFormat *format, const ChannelScale *scales, int stream, Bytes *bytes,
                   Error *error);

ChannelScale scale_record_read(const ScaleFormat *format, const uint8_t *record);

int weight_stream_count(const Operation *operation);

// How a generation packs weights with WEIGHTS_FAST, once they are in the stream's order.
typedef struct {
    Bytes (*encode)(Arena *arena, const WeightOrder *order, const int16_t *ordered, int64_t count);
    bool (*decode)(Bytes bytes, int16_t *ordered, int64_t count, Error *error);
    int64_t (*expected_bytes)(const WeightStatistics *statistics, const WeightOrder *order);
    int most_per_byte;
} FastFormat;

// A generation's side of the functions above.
typedef struct {
    int (*stream_count)(const Operation *operation);
    WeightOrder (*order_of)(const NpuConfig *npu, const Operation *operation);
    int64_t (*length)(const WeightOrder *order, int stream);
    // Copies one stream's weights between OHWI and the stream's order. Padding is left as it is.
    void (*reorder)(const WeightOrder *order, int stream, int16_t *filter, int16_t *ordered, bool to_stream);
    // These two are NULL where there is only the standard format.
    void (*find_encodings)(const int16_t *weights, int64_t count, int32_t inputs, WeightStatistics *statistics);
    const FastFormat *fast;
} WeightCodec;

typedef struct {
    ScaleFormat (*format_of)(const Operation *operation);
    int64_t (*bytes)(const ScaleFormat *format, int stream);
    bool (*write)(const ScaleFormat *format, const ChannelScale *scale, uint8_t *record, Error *error);
    ChannelScale (*read)(const ScaleFormat *format, const uint8_t *record);
} ScaleCodec;
