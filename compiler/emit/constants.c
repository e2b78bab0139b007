#include "compiler/emit/constants.h"

#include "common/base/integers.h"
#include "common/base/parallel.h"

#include <string.h>

static void place_chunk(Constants *constants, Chunk *chunk) {
    chunk->bytes = round_up((int64_t)chunk->plain.size, ADDRESS_ALIGNMENT);
    for (int core = 0; core < MAX_STREAMS; core++)
        chunk->bytes += (int64_t)(chunk->scale_streams[core].size + chunk->weight_streams[core].size);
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
    for (int core = 0; core < constants->npu->cores; core++) {
        chunk->scale_streams[core].size = chunk->scales ? (size_t)operation->scales[core].length : 0;
        chunk->weight_streams[core].size = chunk->filter ? (size_t)operation->weights[core].length : 0;
    }
}

void constants_reorder(Constants *constants, int chunk, const Operation *operation) {
    expect_streams(constants, &constants->chunks.items[chunk], operation);
}

int constants_add_weights(Constants *constants, const Filter *filter, const ChannelScale *scales, int32_t first,
                          const Operation *operation) {
    Chunk chunk = {.filter = filter, .scales = scales, .first = first, .channels = operation->ofm.extent.depth};
    expect_streams(constants, &chunk, operation);
    struct {
        const void *weights, *scales;
        int32_t range[2];
        WeightOrder order;
    } key;
    memset(&key, 0, sizeof key);
    key.weights = filter ? filter->weights : NULL;
    key.scales = scales;
    key.range[0] = first;
    key.range[1] = chunk.channels;
    key.order = chunk.order;
    int *known = map_slot(constants->arena, &constants->by_address, (Bytes){(const uint8_t *)&key, sizeof key});
    if (*known < 0)
        *known = add_chunk(constants, chunk);
    return *known;
}

typedef struct {
    Constants *constants;
    Arena *arenas; // for each worker
} Encoding;

static void encode_weights(void *context, int index, int worker) {
    const Encoding *encoding = context;
    int cores = encoding->constants->npu->cores, core = index % cores;
    Chunk *chunk = &encoding->constants->chunks.items[index / cores];
    if (chunk->filter)
        chunk->weight_streams[core] =
            weights_encode(&encoding->arenas[worker], &chunk->order, chunk->filter->weights, chunk->first, core);
}

bool constants_encode(Constants *constants, int threads, Error *error) {
    int workers = parallel_workers(threads), cores = constants->npu->cores;
    Encoding encoding = {constants, NEW_ARRAY(constants->arena, Arena, workers)};
    parallel_for(threads, constants->chunks.count * cores, encode_weights, &encoding);
    for (int worker = 0; worker < workers; worker++)
        arena_adopt(constants->arena, &encoding.arenas[worker]);
    constants->bytes = 0;
    FOR_EACH (chunk, &constants->chunks) {
        for (int core = 0; core < cores && chunk->scales; core++)
            if (!scales_encode(constants->arena, chunk->scales + chunk->first, chunk->channels, cores, core,
                               &chunk->scale_streams[core], error))
                return false;
        place_chunk(constants, chunk);
    }
    return true;
}

void bind_weights(const Constants *constants, int index, uint8_t region, int64_t offset, Operation *operation) {
    const Chunk *chunk = &constants->chunks.items[index];
    for (int core = 0; core < constants->npu->cores; core++) {
        // A core without a channel has nothing to read, but its addresses still have to lie in the region.
        int64_t scales = (int64_t)chunk->scale_streams[core].size, weights = (int64_t)chunk->weight_streams[core].size;
        if (chunk->scales)
            operation->scales[core] = (Span){region, scales ? offset : 0, scales};
        if (chunk->filter)
            operation->weights[core] = (Span){region, weights ? offset + scales : 0, weights};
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
        for (int core = 0; core < MAX_STREAMS; core++)
            out = append(append(out, chunk->scale_streams[core]), chunk->weight_streams[core]);
    }
    return (Bytes){image, (size_t)constants->bytes};
}
