#include "common/isa/weight_codec.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"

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

Bytes weights_encode(Arena *arena, const WeightOrder *order, const int16_t *weights, int32_t first, int stream) {
    return generations[order->generation]->weights->encode(arena, order, weights, first, stream);
}

bool weights_decode(const WeightOrder *order, Bytes bytes, int stream, int16_t *weights, Error *error) {
    return generations[order->generation]->weights->decode(order, bytes, stream, weights, error);
}

bool weights_check_size(const WeightOrder *order, size_t stream_size, int stream, Error *error) {
    return generations[order->generation]->weights->check_size(order, stream_size, stream, error);
}

bool check_weights_fit(int64_t count, size_t stream_size, int per_byte, Error *error) {
    if (count / per_byte <= (int64_t)stream_size && (stream_size || !count))
        return true;
    return FAIL_CHECK(error,
                      "the weight stream is too short: %zu bytes cannot hold the %" PRId64
                      " weights that the operation takes, so the NPU would wait for ever",
                      stream_size, count);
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
