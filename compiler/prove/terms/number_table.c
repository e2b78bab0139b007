#include "compiler/prove/terms/number_table.h"

struct __attribute__((packed, aligned(4))) NumberEntry {
    uint64_t key;
    uint32_t number;
};

static size_t home_of(const NumberTable *table, uint64_t key) {
    return (key * 0x9E3779B97F4A7C15U >> 32) & (table->capacity - 1);
}

static struct NumberEntry *entry_for(const NumberTable *table, uint64_t key) {
    size_t mask = table->capacity - 1, at = home_of(table, key);
    while (table->entries[at].number && table->entries[at].key != key)
        at = (at + 1) & mask;
    return &table->entries[at];
}

void number_reserve(Arena *arena, NumberTable *table, size_t count) {
    NumberTable grown = {.count = table->count, .capacity = table->capacity ? table->capacity : 64};
    while (3 * grown.capacity < 4 * count)
        grown.capacity *= 2;
    if (grown.capacity == table->capacity)
        return;
    grown.entries = NEW_ARRAY(arena, struct NumberEntry, grown.capacity);
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].number)
            *entry_for(&grown, table->entries[i].key) = table->entries[i];
    *table = grown;
}

uint32_t *number_slot(Arena *arena, NumberTable *table, uint64_t key) {
    if (3 * table->capacity < 4 * (table->count + 1))
        number_reserve(arena, table, table->count + 1);
    struct NumberEntry *entry = entry_for(table, key);
    table->count += !entry->number;
    entry->key = key;
    return &entry->number;
}

void number_add_all(Arena *arena, NumberTable *table, const uint64_t *keys, size_t count) {
    enum { AHEAD = 16 }; // a large table misses the cache every time
    number_reserve(arena, table, table->count + count + 1);
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            __builtin_prefetch(&table->entries[home_of(table, keys[i + AHEAD])], 1);
        *number_slot(arena, table, keys[i]) = 1;
    }
}

uint32_t number_find(const NumberTable *table, uint64_t key) {
    return table->capacity ? entry_for(table, key)->number : 0;
}
