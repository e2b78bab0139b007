#include "common/isa/weight_codec.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "common/isa/weights/stream.h"

#include <inttypes.h>

int weight_stream_count(const Operation *operation) {
    return generations[operation->generation]->weights->stream_count(operation);
}

WeightOrder weight_order_of(const NpuConfig *npu, const Operation *operation) {
    return generation_of(npu)->weights->order_of(npu, operation);
}

int64_t weight_order_taps(const WeightOrder *order, int32_t multiple) {
    // Sub-kernels are whole or cut short on each axis.
    int64_t heights[2] = {order->sub_kernel_height, order->height % order->sub_kernel_height};
    int64_t widths[2] = {order->sub_kernel_width, order->width % order->sub_kernel_width};
    int64_t down[2] = {order->height / order->sub_kernel_height, 1};
    int64_t across[2] = {order->width / order->sub_kernel_width, 1};
    int64_t taps = 0;
    for (int i = 0; i < 4; i++)
        taps += down[i / 2] * across[i % 2] * round_up(heights[i / 2] * widths[i % 2], multiple);
    return taps;
}

int64_t weight_order_length(const WeightOrder *order, int stream) {
    return generations[order->generation]->weights->length(order, stream);
}

// NULL if the weights are in the standard format.
static const FastFormat *fast_format_of(const WeightOrder *order) {
    return order->encoding & WEIGHTS_FAST ? generations[order->generation]->weights->fast : NULL;
}

Bytes weights_encode(Arena *arena, const WeightOrder *order, const int16_t *weights, int32_t first, int stream) {
    int64_t length = weight_order_length(order, stream);
    if (length == 0)
        return (Bytes){0};
    Arena scratch = {0};
    int16_t *ordered = NEW_ARRAY(&scratch, int16_t, length);
    int16_t *filter = (int16_t *)weights + first * weights_per_channel(order);
    generations[order->generation]->weights->reorder(order, stream, filter, ordered, true);
    const FastFormat *fast = fast_format_of(order);
    Bytes bytes = fast ? fast->encode(arena, order, ordered, length) : stream_encode(arena, ordered, length);
    arena_free(&scratch);
    return bytes;
}

bool weights_check_size(const WeightOrder *order, size_t stream_size, int stream, Error *error) {
    const FastFormat *fast = fast_format_of(order);
    int64_t count = weight_order_length(order, stream), per_byte = fast ? fast->most_per_byte : 8 * MAX_WEIGHTS_PER_BIT;
    if (count / per_byte <= (int64_t)stream_size && (stream_size || !count))
        return true;
    return FAIL_CHECK(error,
                      "the weight stream is too short: %zu bytes cannot hold the %" PRId64
                      " weights that the operation takes, so the NPU would wait for ever",
                      stream_size, count);
}

bool weights_decode(const WeightOrder *order, Bytes bytes, int stream, int16_t *weights, Error *error) {
    int64_t length = weight_order_length(order, stream);
    if (length == 0)
        return true;
    if (!weights_check_size(order, bytes.size, stream, error))
        return false;
    int16_t *ordered = heap_try_alloc((size_t)(length + STREAM_DECODE_SLACK) * sizeof *ordered, true, NULL);
    if (!ordered)
        return FAIL(error, "there is not enough memory for %" PRId64 " weights", length);
    const FastFormat *fast = fast_format_of(order);
    bool decoded = (fast ? fast->decode : stream_decode)(bytes, ordered, length, error);
    if (decoded)
        generations[order->generation]->weights->reorder(order, stream, weights, ordered, false);
    heap_free(ordered);
    return decoded;
}

void weights_find_encodings(const NpuConfig *npu, const int16_t *weights, int64_t count, int32_t inputs,
                            WeightStatistics *statistics) {
    if (generation_of(npu)->weights->find_encodings)
        generation_of(npu)->weights->find_encodings(weights, count, inputs, statistics);
}

ScaleFormat scale_format_of(const Operation *operation) {
    return generations[operation->generation]->scales->format_of(operation);
}

int64_t scales_bytes(const ScaleFormat *format, int stream) {
    return generations[format->generation]->scales->bytes(format, stream);
}

bool scales_encode(Arena *arena, const ScaleFormat *format, const ChannelScale *scales, int stream, Bytes *bytes,
                   Error *error) {
    const ScaleCodec *codec = generations[format->generation]->scales;
    size_t size = (size_t)codec->bytes(format, stream);
    uint8_t *record = arena_alloc(arena, size);
    *bytes = (Bytes){record, size};
    for (int32_t c = stream; c < format->channels; c += format->streams, record += SCALE_RECORD_BYTES)
        if (!codec->write(format, &scales[c], record, error))
            return FAIL_IN(error, "channel %d", c);
    return true;
}

ChannelScale scale_record_read(const ScaleFormat *format, const uint8_t *record) {
    return generations[format->generation]->scales->read(format, record);
}
