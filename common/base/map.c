#include "common/base/map.h"

struct MapEntry {
    Bytes key; // no data if the entry is free
    int value;
};

uint64_t hash_bytes(Bytes bytes) {
    uint64_t hash = 0xCBF29CE484222325U; // FNV-1a
    for (size_t i = 0; i < bytes.size; i++)
        hash = (hash ^ bytes.data[i]) * 0x100000001B3U;
    return hash;
}

// Eight bytes at a time, since the compiler's keys have hundreds. It differs between hosts, so it is never stored.
static uint64_t hash_key(Bytes key) {
    size_t whole = key.size / sizeof(uint64_t) * sizeof(uint64_t);
    uint64_t hash = whole < key.size ? hash_bytes((Bytes){key.data + whole, key.size - whole}) : 0;
    for (size_t i = 0; i < whole; i += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, key.data + i, sizeof word);
        hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32;
    }
    return hash * 0xBF58476D1CE4E5B9U;
}

// The entry with this key, or the free one where it would go.
static struct MapEntry *probe(const Map *map, Bytes key) {
    uint64_t hash = hash_key(key);
    for (size_t i = hash ^ (hash >> 32);; i++) {
        struct MapEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key.data ||
            (entry->key.size == key.size && (!key.size || memcmp(entry->key.data, key.data, key.size) == 0)))
            return entry;
    }
}

static void grow(Arena *arena, Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = NEW_ARRAY(arena, struct MapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key.data)
            *probe(map, old.entries[i].key) = old.entries[i];
}

int *map_slot(Arena *arena, Map *map, Bytes key) {
    if (2 * map->count >= map->capacity)
        grow(arena, map);
    struct MapEntry *entry = probe(map, key);
    if (!entry->key.data) {
        *entry = (struct MapEntry){{arena_copy(arena, key.data, key.size), key.size}, -1};
        map->count++;
    }
    return &entry->value;
}

int map_find(const Map *map, Bytes key) {
    const struct MapEntry *entry = map->count ? probe(map, key) : NULL;
    return entry && entry->key.data ? entry->value : -1;
}

void map_clear(Map *map) {
    if (map->count)
        memset(map->entries, 0, sizeof *map->entries * map->capacity);
    map->count = 0;
}
