// An operation's weights and scale records, from the memory that holds their streams.
#include "sim/datapath/task.h"

bool find_weight_streams(const Operation *operation, const Memory *memory, Bytes streams[MAX_STREAMS], Error *error) {
    for (int stream = 0; stream < weight_stream_count(operation); stream++)
        if (!read_span(memory, operation->weights[stream], "weight stream", &streams[stream], error))
            return false;
    return true;
}

bool find_scale_streams(const Operation *operation, const Memory *memory, Bytes streams[MAX_STREAMS], Error *error) {
    ScaleFormat format = scale_format_of(operation);
    for (int stream = 0; stream < format.streams; stream++) {
        int32_t channels = stream_channels(format.channels, format.streams, stream);
        if (!read_span(memory, operation->scales[stream], "scale stream", &streams[stream], error))
            return false;
        if (streams[stream].size < (size_t)channels * SCALE_RECORD_BYTES)
            return FAIL_CHECK(error, "the scale stream is too short: it has %zu bytes, and %d channels take %d each",
                              streams[stream].size, channels, SCALE_RECORD_BYTES);
    }
    return true;
}

// The bytes that the decoded weights take, or 0 if the streams cannot hold that many.
static size_t decoded_size(const WeightOrder *order, const Bytes streams[MAX_STREAMS], Error *error) {
    for (int stream = 0; stream < order->streams; stream++)
        if (!weights_check_size(order, streams[stream].size, stream, error))
            return 0;
    return sizeof(int16_t) * order->outputs * order->height * order->width * order->inputs;
}

static bool decode_streams(const WeightOrder *order, const Bytes streams[MAX_STREAMS], int16_t *weights, Error *error) {
    for (int stream = 0; stream < order->streams; stream++)
        if (!weights_decode(order, streams[stream], stream, weights, error))
            return order->streams > 1 && FAIL_IN(error, "weight stream %d", stream);
    return true;
}

const int16_t *task_weights(Task *task, Error *error) {
    if (task->operation->kind == OPERATION_MATMUL)
        return matmul_weights(task, error);
    WeightOrder order = weight_order_of(task->datapath->npu, task->operation);
    size_t size = decoded_size(&order, task->weight_streams, error);
    int16_t *weights = size ? scratch_reserve(task->datapath, &task->datapath->weights, size, error) : NULL;
    return weights && decode_streams(&order, task->weight_streams, weights, error) ? weights : NULL;
}

ChannelScale task_channel_scale(const Task *task, int32_t channel) {
    const Operation *operation = task->operation;
    if (!reads_scale_records(operation))
        return (ChannelScale){.scale = global_scale_of(operation)};
    ScaleFormat format = scale_format_of(operation);
    int stream = channel % format.streams;
    return scale_record_read(&format, task->scale_streams[stream].data + channel / format.streams * SCALE_RECORD_BYTES);
}

bool datapath_read_weights(Arena *arena, const NpuConfig *npu, const Operation *operation, const Memory *memory,
                           int16_t **weights, Error *error) {
    Bytes streams[MAX_STREAMS] = {0};
    if (!has_weights(operation->kind))
        return FAIL(error, "the operation has no weights");
    WeightOrder order = weight_order_of(npu, operation);
    size_t size = find_weight_streams(operation, memory, streams, error) ? decoded_size(&order, streams, error) : 0;
    if (!size)
        return false;
    *weights = arena_try_alloc(arena, size);
    return *weights ? decode_streams(&order, streams, *weights, error)
                    : FAIL(error, "there is not enough memory for %zu bytes of weights", size);
}

bool datapath_read_scales(Arena *arena, const Operation *operation, const Memory *memory, ChannelScale **scales,
                          Error *error) {
    Task task = {.operation = operation};
    if (reads_scale_records(operation) && !find_scale_streams(operation, memory, task.scale_streams, error))
        return false;
    *scales = NEW_ARRAY(arena, ChannelScale, operation->ofm.extent.depth);
    for (int32_t c = 0; c < operation->ofm.extent.depth; c++)
        (*scales)[c] = task_channel_scale(&task, c);
    return true;
}
