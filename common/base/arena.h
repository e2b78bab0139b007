// Memory that is freed all at once. A zeroed Arena is ready for use; one arena serves one thread at a time.
#pragma once

#include "common/base/heap.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct ArenaChunk *chunks;
    uint8_t *next, *end; // what is left of the current chunk
} Arena;

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

// Zeroed, 16-byte aligned memory, or NULL. For sizes that a user's file decides, where refusal needs a message.
void *arena_try_alloc(Arena *arena, size_t size);

// The same for bookkeeping, whose size the stated limits bound. It calls out_of_memory if need be.
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *data, size_t size) __attribute__((returns_nonnull));
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2) __attribute__((returns_nonnull));

// Has `release` called on an object from elsewhere when the arena is freed. NULL means that memory has run out.
void *arena_own(Arena *arena, void *object, Release *release) __attribute__((returns_nonnull));

// Makes `arena` the owner of all that `other` holds, as when a worker thread hands back its results.
void arena_adopt(Arena *arena, Arena *other);

// Frees everything; the arena can be used again.
void arena_free(Arena *arena);

#define NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))
