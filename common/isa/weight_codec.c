#include "common/isa/weight_codec.h"

#include "common/isa/generation.h"

int weight_stream_count(const Operation *operation) {
    return generations[operation->generation]->weights->stream_count(operation);
}

WeightOrder weight_order_of(const NpuConfig *npu, const Operation *operation) {
    return generation_of(npu)->weights->order_of(npu, operation);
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
