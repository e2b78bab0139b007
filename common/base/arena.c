#include "common/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { ALIGNMENT = 16, CHUNK_BYTES = 64 * 1024 };

// Under AddressSanitizer each allocation is a chunk of its own, so that an overrun is caught.
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
enum { OWN_CHUNK_BYTES = 0 };
#else
enum { OWN_CHUNK_BYTES = CHUNK_BYTES / 4 };
#endif

struct ArenaChunk {
    struct ArenaChunk *next;
    alignas(ALIGNMENT) uint8_t data[];
};

// An arena stays with the heap that it began in, or with none, whoever adds to it.
static uint8_t *add_chunk(Arena *arena, size_t size, bool zeroed) {
    struct ArenaChunk *chunk = heap_try_alloc(sizeof *chunk + size, zeroed, arena->chunks);
    if (!chunk)
        return NULL;
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    return chunk->data;
}

void *arena_try_alloc(Arena *arena, size_t size) {
    if (size + 1 > OWN_CHUNK_BYTES || size == SIZE_MAX)
        return size < PTRDIFF_MAX / 2 ? add_chunk(arena, size, true) : NULL;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->next || size > (size_t)(arena->end - arena->next)) {
        // Many arenas hold a few bytes for a moment, so a shared chunk is cleared as it is handed out.
        uint8_t *data = add_chunk(arena, CHUNK_BYTES, false);
        if (!data)
            return NULL;
        arena->next = data;
        arena->end = data + CHUNK_BYTES;
    }
    arena->next += size;
    return memset(arena->next - size, 0, size);
}

void *arena_alloc(Arena *arena, size_t size) {
    void *memory = arena_try_alloc(arena, size);
    if (!memory)
        out_of_memory();
    return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_own(Arena *arena, void *object, Release *release) {
    if (!object)
        out_of_memory();
    if (!add_chunk(arena, 0, false)) {
        release(object);
        out_of_memory();
    }
    heap_on_free(arena->chunks, release, object);
    return object;
}

void arena_adopt(Arena *arena, Arena *other) {
    struct ArenaChunk **last = &other->chunks;
    while (*last)
        last = &(*last)->next;
    *last = arena->chunks;
    arena->chunks = other->chunks;
    *other = (Arena){0};
}

void arena_free(Arena *arena) {
    for (struct ArenaChunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        heap_free(chunk);
    }
    *arena = (Arena){0};
}
