// A set of the bytes of one store, a bit for each. Every footprint and interval given to it must lie within its size.
#pragma once

#include "common/isa/footprint.h"

enum { SOLID_RUNS = 4 };

typedef struct {
    uint64_t *words;
    Interval hull;              // no member lies outside it
    Interval solid[SOLID_RUNS]; // every byte in these is a member, which spares looking at most reads and writes
} ByteSet;

// False if there is not enough memory.
bool byte_set_create(Arena *arena, ByteSet *set, int64_t size);

void byte_set_clear(ByteSet *set);

// For the three below, which most often have nothing to look at.
void byte_set_add_slowly(ByteSet *set, const Footprint *bytes);
void byte_set_remove_slowly(ByteSet *set, const Footprint *bytes);
bool byte_set_find_slowly(const ByteSet *set, const Footprint *bytes, bool members, Interval *found);

static inline bool byte_set_surely_holds(const ByteSet *set, Interval bytes) {
    for (int i = 0; i < SOLID_RUNS; i++)
        if (bytes.start >= set->solid[i].start && bytes.end <= set->solid[i].end)
            return true;
    return false;
}

static inline void byte_set_add(ByteSet *set, const Footprint *bytes) {
    if (!byte_set_surely_holds(set, bytes->bounds))
        byte_set_add_slowly(set, bytes);
}

static inline void byte_set_remove(ByteSet *set, const Footprint *bytes) {
    if (intervals_meet(bytes->bounds, set->hull))
        byte_set_remove_slowly(set, bytes);
}

// Looks for bytes of the footprint that are members, or that are not. `found` receives a run of them.
static inline bool byte_set_find(const ByteSet *set, const Footprint *bytes, bool members, Interval *found) {
    return (members ? intervals_meet(bytes->bounds, set->hull) : !byte_set_surely_holds(set, bytes->bounds)) &&
           byte_set_find_slowly(set, bytes, members, found);
}

// Gives the `length` bytes at `to` the membership of those at `from`.
void byte_set_copy(ByteSet *target, int64_t to, const ByteSet *source, int64_t from, int64_t length);
