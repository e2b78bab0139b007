// A bare driver payload as an image: one stream, on the regions that the user gives.
#include "common/image/container.h"
#include "common/image/payload.h"

static bool read_payload(Arena *arena, const LoadedFile *file, const ImageRequest *request, Image *image,
                         Error *error) {
    if (file->bytes.size > INT32_MAX)
        return FAIL(error, "the driver payload is too large");
    Stream *stream = add_stream(arena, add_subgraphs(arena, image, 1), file->bytes);
    stream->user_maps_regions = true;
    for (int region = 0; region < REGION_COUNT; region++) {
        Bytes given = request->regions[region];
        if (!given.data)
            continue;
        Store *store = map_own_store(arena, image, stream, region, (int64_t)given.size);
        store->contents = given.data;
        store->read_only = region == REGION_CONSTANTS;
    }
    return true;
}

static bool replace_payload(Arena *arena, const Image *image, Bytes file, const Bytes *payloads, Bytes *result,
                            Error *error) {
    (void)arena, (void)image, (void)file, (void)error;
    *result = payloads[0];
    return true;
}

const Container payload_container = {FILE_PAYLOAD,
                                     "payload",
                                     "a bare driver payload",
                                     is_payload,
                                     .read = read_payload,
                                     .replace_payloads = replace_payload};
