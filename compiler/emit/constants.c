#include "compiler/emit/constants.h"

#include "common/base/integers.h"
#include "common/base/parallel.h"

#include <string.h>

static void place_chunk(Constants *constants, Chunk *chunk) {
    chunk->bytes = round_up((int64_t)chunk->plain.size, ADDRESS_ALIGNMENT);
    for (int stream = 0; stream < MAX_STREAMS; stream++)
        chunk->bytes += (int64_t)(chunk->scale_streams[stream].size + chunk->weight_streams[stream].size);
    chunk->offset = constants->bytes;
    constants->bytes += chunk->bytes;
}

static int add_chunk(Constants *constants, Chunk chunk) {
    place_chunk(constants, &chunk);
    PUSH(constants->arena, &constants->chunks, chunk);
    return constants->chunks.count - 1;
}

int constants_add_plain(Constants *constants, Bytes bytes) {
    // Stripes ask for the same bytes again and again, and their address is quicker to look up.
    int *known = map_slot(constants->arena, &constants->by_address, (Bytes){(const uint8_t *)&bytes, sizeof bytes});
    if (*known < 0) {
        int *same = map_slot(constants->arena, &constants->by_content, bytes);
        *known = *same = *same >= 0 ? *same : add_chunk(constants, (Chunk){.plain = bytes});
    }
    return *known;
}

static void expect_streams(const Constants *constants, Chunk *chunk, const Operation *operation) {
    if (chunk->filter)
        chunk->order = weight_order_of(constants->npu, operation);
    if (chunk->scales)
        chunk->format = scale_format_of(operation);
    for (int stream = 0; stream < MAX_STREAMS; stream++) {
        chunk->scale_streams[stream].size = chunk->scales ? (size_t)operation->scales[stream].length : 0;
        chunk->weight_streams[stream].size = chunk->filter ? (size_t)operation->weights[stream].length : 0;
    }
}

typedef struct {
    const void *weights, *scales;
    int32_t first;
    ScaleFormat format;
    WeightOrder order;
} ChunkKey;

static Bytes chunk_key(const Chunk *chunk, ChunkKey *key) {
    memset(key, 0, sizeof *key);
    key->weights = chunk->filter ? chunk->filter->weights : NULL;
    key->scales = chunk->scales;
    key->first = chunk->first;
    key->format = chunk->format;
    key->order = chunk->order;
    return (Bytes){(const uint8_t *)key, sizeof *key};
}

int constants_add_weights(Constants *constants, const Filter *filter, const ChannelScale *scales, int32_t first,
                          const Operation *operation) {
    Chunk chunk = {.filter = filter, .scales = scales, .first = first};
    expect_streams(constants, &chunk, operation);
    ChunkKey key;
    int *known = map_slot(constants->arena, &constants->by_address, chunk_key(&chunk, &key));
    if (*known < 0)
        *known = add_chunk(constants, chunk);
    return *known;
}

typedef struct {
    Chunk *chunks;
    IntList wanted;
    Arena *arenas; // for each worker
} Encoding;

static void encode_weights(void *context, int index, int worker) {
    const Encoding *encoding = context;
    int stream = index % MAX_STREAMS;
    Chunk *chunk = &encoding->chunks[encoding->wanted.items[index / MAX_STREAMS]];
    if (stream < chunk->order.streams)
        chunk->weight_streams[stream] =
            weights_encode(&encoding->arenas[worker], &chunk->order, chunk->filter->weights, chunk->first, stream);
}

bool constants_encode(Constants *constants, const Constants *known, int threads, Error *error) {
    int workers = parallel_workers(threads);
    Encoding encoding = {constants->chunks.items, .arenas = NEW_ARRAY(constants->arena, Arena, workers)};
    FOR_EACH (chunk, &constants->chunks) {
        ChunkKey key;
        int same = known && !chunk->plain.size ? map_find(&known->by_address, chunk_key(chunk, &key)) : -1;
        if (same >= 0)
            *chunk = known->chunks.items[same];
        else if (!chunk->plain.size)
            PUSH(constants->arena, &encoding.wanted, (int)(chunk - constants->chunks.items));
    }
    parallel_for(threads, encoding.wanted.count * MAX_STREAMS, encode_weights, &encoding);
    for (int worker = 0; worker < workers; worker++)
        arena_adopt(constants->arena, &encoding.arenas[worker]);
    FOR_EACH (index, &encoding.wanted) {
        Chunk *chunk = &encoding.chunks[*index];
        for (int stream = 0; stream < chunk->format.streams; stream++)
            if (!scales_encode(constants->arena, &chunk->format, chunk->scales + chunk->first, stream,
                               &chunk->scale_streams[stream], error))
                return false;
    }
    constants->bytes = 0;
    FOR_EACH (chunk, &constants->chunks)
        place_chunk(constants, chunk);
    return true;
}

void bind_weights(const Constants *constants, int index, uint8_t region, int64_t offset, Operation *operation) {
    const Chunk *chunk = &constants->chunks.items[index];
    for (int stream = 0; stream < MAX_STREAMS; stream++) {
        // A stream without a channel has nothing to read, but its addresses still have to lie in the region.
        int64_t scales = (int64_t)chunk->scale_streams[stream].size,
                weights = (int64_t)chunk->weight_streams[stream].size;
        if (stream < chunk->format.streams)
            operation->scales[stream] = (Span){region, scales ? offset : 0, scales};
        if (stream < chunk->order.streams)
            operation->weights[stream] = (Span){region, weights ? offset + scales : 0, weights};
        offset += scales + weights;
    }
}

static uint8_t *append(uint8_t *out, Bytes bytes) {
    return bytes.size ? mempcpy(out, bytes.data, bytes.size) : out;
}

Bytes constants_image(Arena *arena, const Constants *constants) {
    uint8_t *image = arena_alloc(arena, (size_t)constants->bytes);
    FOR_EACH (chunk, &constants->chunks) {
        uint8_t *out = append(image + chunk->offset, chunk->plain);
        for (int stream = 0; stream < MAX_STREAMS; stream++)
            out = append(append(out, chunk->scale_streams[stream]), chunk->weight_streams[stream]);
    }
    return (Bytes){image, (size_t)constants->bytes};
}
