// A set of the bytes of one store, a bit for each. Every footprint and interval given to it must lie within its size.
#pragma once

#include "common/isa/footprint.h"

typedef struct {
    uint64_t *words;
    Interval hull;  // no member lies outside it
    Interval solid; // every byte in it is a member, which spares looking at most reads and writes
} ByteSet;

// False if there is not enough memory.
bool byte_set_create(Arena *arena, ByteSet *set, int64_t size);

void byte_set_clear(ByteSet *set);
void byte_set_add(ByteSet *set, const Footprint *bytes);
void byte_set_remove(ByteSet *set, const Footprint *bytes);

// Looks for bytes of the footprint that are members, or that are not. `found` receives a run of them.
bool byte_set_find(const ByteSet *set, const Footprint *bytes, bool members, Interval *found);

// Gives the `length` bytes at `to` the membership of those at `from`.
void byte_set_copy(ByteSet *target, int64_t to, const ByteSet *source, int64_t from, int64_t length);
