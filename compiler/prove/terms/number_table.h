// A hash table from well-mixed 64-bit keys, such as fingerprints, to numbers above 0. A zeroed one is empty.
#pragma once

#include "common/base/arena.h"

typedef struct {
    struct NumberEntry *entries;
    size_t count, capacity;
} NumberTable;

// Where the key's number is kept, until the next call. A new key's is 0, and the caller must set it.
uint32_t *number_slot(Arena *arena, NumberTable *table, uint64_t key) __attribute__((returns_nonnull));

// Gives each key the number 1.
void number_add_all(Arena *arena, NumberTable *table, const uint64_t *keys, size_t count);

// 0 if the key is not there.
uint32_t number_find(const NumberTable *table, uint64_t key);

// Makes room for this many keys in all.
void number_reserve(Arena *arena, NumberTable *table, size_t count);
