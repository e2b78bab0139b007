// What has been worked out from weight and scale streams. An entry is found by the very bytes that it was made from,
// wherever they lie now, so it survives a DMA and cannot outlive a change.
#pragma once

#include "common/isa/operation.h"

// The settings that the work depends on, then each core's stream.
typedef struct {
    Bytes parts[1 + MAX_STREAMS];
} CacheKey;

// A zeroed one is empty.
typedef struct {
    Arena arena;
    size_t bytes;
    struct CacheEntry **buckets;
    size_t bucket_count, entry_count;
} Cache;

typedef struct CacheEntry {
    CacheKey key; // the cache's own copy
    const void *value;
    uint64_t hash;
    struct CacheEntry *next;
} CacheEntry;

// NULL if there is no such entry.
const CacheEntry *cache_find(const Cache *cache, const CacheKey *key);

// `value` must be from cache_alloc().
const CacheEntry *cache_add(Cache *cache, const CacheKey *key, const void *value);

// Zeroed and aligned to a cache line. NULL if the host has no memory left.
void *cache_alloc(Cache *cache, size_t size);

void cache_clear(Cache *cache);
