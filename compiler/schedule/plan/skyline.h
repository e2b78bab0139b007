// For each address of a memory, the time from which it is free.
#pragma once

#include "common/base/list.h"

// Neighbouring addresses that are free from the same time.
typedef struct {
    int64_t start; // it ends where the next one starts, and the last never does
    int free_from;
} SkylineSegment;

typedef LIST(SkylineSegment) Skyline;

// Keeps bytes [start, end) taken until at least time `free_from`. A zeroed skyline is free everywhere from time -1.
void skyline_raise(Arena *arena, Skyline *skyline, int64_t start, int64_t end, int free_from);

// Joins all that is free by `time`, which then counts as free from that time. If very many segments are left, some
// bytes count as taken for longer than they are, so that a search never grows with the whole program.
enum { MOST_SKYLINE_SEGMENTS = 1024 };
void skyline_level(Skyline *skyline, int time);

// The lowest or highest place for `bytes` below `limit` among those free soonest. False if none is free by `latest`.
bool skyline_find(const Skyline *skyline, int64_t bytes, int64_t limit, int latest, bool from_top,
                  SkylineSegment *place);

// The most bytes in one piece below `limit` that are free by `latest`.
int64_t skyline_widest(const Skyline *skyline, int64_t limit, int latest);

// From when all of bytes [start, end) are free.
int skyline_free_from(const Skyline *skyline, int64_t start, int64_t end);
