// A hash table in an arena, from bytes to an index. A zeroed Map is empty.
#pragma once

#include "common/base/arena.h"

#include <string.h>

typedef struct {
    struct MapEntry *entries;
    size_t count, capacity;
} Map;

// Where the key's value is kept, until the next call. A new key is copied, and its value starts as -1.
int *map_slot(Arena *arena, Map *map, Bytes key) __attribute__((returns_nonnull));

void map_clear(Map *map); // keeps its room

// -1 if the key is not there.
int map_find(const Map *map, Bytes key);

// The same on every host and in every release.
uint64_t hash_bytes(Bytes bytes);

static inline Bytes map_text_key(const char *text) {
    return (Bytes){(const uint8_t *)text, strlen(text)};
}
