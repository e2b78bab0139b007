#include "sim/datapath/cache.h"

#include "common/base/random.h"

#include <string.h>

enum { LINE_BYTES = 64, SAMPLES = 24 };

// Of a long part, only samples: a match is compared in full anyway.
static uint64_t hash_key(const CacheKey *key) {
    uint64_t hash = 0, word;
    for (int i = 0; i < COUNT_OF(key->parts); i++) {
        Bytes part = key->parts[i];
        size_t step = sizeof word * (1 + part.size / (SAMPLES * sizeof word));
        hash += part.size;
        for (size_t at = 0; at + sizeof word <= part.size; at += step) {
            memcpy(&word, part.data + at, sizeof word);
            hash = (hash << 5 | hash >> 59) + word * 0x9E3779B97F4A7C15U;
        }
    }
    return random_next(&(Random){hash});
}

static bool same_key(const CacheKey *a, const CacheKey *b) {
    for (int i = 0; i < COUNT_OF(a->parts); i++)
        if (a->parts[i].size != b->parts[i].size ||
            (a->parts[i].size && memcmp(a->parts[i].data, b->parts[i].data, a->parts[i].size) != 0))
            return false;
    return true;
}

const CacheEntry *cache_find(const Cache *cache, const CacheKey *key) {
    if (!cache->bucket_count)
        return NULL;
    uint64_t hash = hash_key(key);
    for (const CacheEntry *entry = cache->buckets[hash & (cache->bucket_count - 1)]; entry; entry = entry->next)
        if (entry->hash == hash && same_key(&entry->key, key))
            return entry;
    return NULL;
}

static void link_entry(Cache *cache, CacheEntry *entry) {
    CacheEntry **bucket = &cache->buckets[entry->hash & (cache->bucket_count - 1)];
    entry->next = *bucket;
    *bucket = entry;
}

static void grow_buckets(Cache *cache) {
    CacheEntry **old = cache->buckets;
    size_t old_count = cache->bucket_count;
    cache->bucket_count = old_count ? 4 * old_count : 256;
    cache->buckets = arena_alloc(&cache->arena, cache->bucket_count * sizeof(void *));
    for (size_t i = 0; i < old_count; i++)
        for (CacheEntry *entry = old[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(cache, entry);
        }
}

const CacheEntry *cache_add(Cache *cache, const CacheKey *key, const void *value) {
    if (cache->entry_count++ >= cache->bucket_count)
        grow_buckets(cache);
    CacheEntry *entry = NEW(&cache->arena, CacheEntry);
    *entry = (CacheEntry){.hash = hash_key(key), .key = *key, .value = value};
    for (int i = 0; i < COUNT_OF(key->parts); i++) {
        entry->key.parts[i].data = arena_copy(&cache->arena, key->parts[i].data, key->parts[i].size);
        cache->bytes += key->parts[i].size;
    }
    link_entry(cache, entry);
    return entry;
}

void *cache_alloc(Cache *cache, size_t size) {
    uint8_t *memory = arena_try_alloc(&cache->arena, size + LINE_BYTES);
    cache->bytes += size + LINE_BYTES;
    return memory ? memory + -(uintptr_t)memory % LINE_BYTES : NULL;
}

void cache_clear(Cache *cache) {
    arena_free(&cache->arena);
    *cache = (Cache){0};
}
