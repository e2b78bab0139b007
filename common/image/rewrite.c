#include "common/image/rewrite.h"

#include "common/image/container.h"
#include "common/image/payload.h"

int image_stream_count(const Image *image) {
    int count = 0;
    for (int g = 0; g < image->subgraph_count; g++)
        count += compiled_subgraph(image, g)->streams.count;
    return count;
}

static bool wrap_commands(Arena *arena, const Stream *stream, Bytes commands, Bytes *wrapped, Error *error) {
    Payload payload;
    *wrapped = stream->payload;
    if (!commands.data)
        return true;
    if (!payload_read(arena, stream->payload, &payload, error))
        return false;
    payload.commands = commands;
    return payload_write(arena, &payload, wrapped, error);
}

bool image_rewrite(Arena *arena, const Image *image, Bytes file, const Bytes *commands, Bytes *result, Error *error) {
    Bytes *payloads = NEW_ARRAY(arena, Bytes, image_stream_count(image)), *next = payloads;
    for (int g = 0; g < image->subgraph_count; g++)
        FOR_EACH (stream, &compiled_subgraph(image, g)->streams)
            if (!wrap_commands(arena, stream, *commands++, next++, error))
                return false;
    return container_of(image->format)->replace_payloads(arena, image, file, payloads, result, error);
}
