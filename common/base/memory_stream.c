#include "common/base/memory_stream.h"

#include <stdlib.h>
#include <string.h>

// It runs inside stdio, which out_of_memory must not jump out of.
static ssize_t append(void *cookie, const char *data, size_t size) {
    MemoryStream *stream = cookie;
    if (size > stream->capacity - stream->size) {
        size_t capacity = 2 * stream->capacity + size;
        char *grown = realloc(stream->text, capacity);
        stream->failed |= !grown;
        if (!grown)
            return 0;
        stream->text = grown;
        stream->capacity = capacity;
    }
    if (size)
        memcpy(stream->text + stream->size, data, size);
    stream->size += size;
    return (ssize_t)size;
}

static void discard(void *object) {
    MemoryStream *stream = object;
    if (stream->file)
        fclose(stream->file);
    free(stream->text);
    free(stream);
}

MemoryStream *memory_stream_open(void) {
    MemoryStream *stream = heap_watch(calloc(1, sizeof *stream), discard);
    stream->file = fopencookie(stream, "w", (cookie_io_functions_t){.write = append});
    if (!stream->file)
        out_of_memory();
    return stream;
}

Bytes memory_stream_close(Arena *arena, MemoryStream *stream) {
    putc('\0', stream->file);
    if (fflush(stream->file) != 0 || stream->failed)
        out_of_memory();
    Bytes written = {arena_copy(arena, stream->text, stream->size), stream->size - 1};
    heap_unwatch(stream);
    discard(stream);
    return written;
}
