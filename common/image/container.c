#include "common/image/container.h"

#include "common/base/integers.h"

#include <string.h>

static const Container *const containers[] = {&tflite_container, &payload_container, &raw_container, &pte_container};

const Container *container_of(FileKind kind) {
    for (int i = 0; i < COUNT_OF(containers); i++)
        if (containers[i]->kind == kind)
            return containers[i];
    return &tflite_container;
}

const Container *container_holding(Bytes file) {
    for (int i = 0; i < COUNT_OF(containers); i++)
        if (containers[i]->recognise(file))
            return containers[i];
    return NULL;
}

Image *add_subgraphs(Arena *arena, Image *image, int count) {
    image->subgraph_count = count;
    return image->subgraphs = NEW_ARRAY(arena, Image, count);
}

int add_store(Arena *arena, Image *image, Store store) {
    PUSH(arena, &image->stores, store);
    return image->stores.count - 1;
}

Place whole_store(const Image *image, int store) {
    return (Place){store, 0, store == NO_STORE ? 0 : image->stores.items[store].size};
}

Stream *add_stream(Arena *arena, Image *subgraph, Bytes payload) {
    int index = subgraph->streams.count;
    PUSH(arena, &subgraph->streams, unmapped_stream(subgraph->operators.count));
    PUSH(arena, &subgraph->operators, (ImageOperator){NPU_CUSTOM_CODE, .stream = index});
    subgraph->streams.items[index].payload = payload;
    return &subgraph->streams.items[index];
}

Store *map_own_store(Arena *arena, Image *image, Stream *stream, int region, int64_t size) {
    Place *place = &stream->regions[region];
    if (place->store == NO_STORE)
        place->store = add_store(arena, image, (Store){.name = region_store_name(arena, region)});
    if (region == REGION_ARENA)
        image->arena_store = place->store;
    if (region == REGION_CACHE)
        image->cache_store = place->store;
    Store *store = &image->stores.items[place->store];
    store->size = place->size = max64(place->size, size);
    return store;
}

bool claim_payload(Bytes *holder, Bytes payload, Error *error) {
    if (holder->data && (holder->size != payload.size || memcmp(holder->data, payload.data, payload.size) != 0))
        return FAIL(error, "two of its streams are stored as one, so they must be given the same operations");
    *holder = payload;
    return true;
}
