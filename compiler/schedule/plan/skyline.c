#include "compiler/schedule/plan/skyline.h"

#include "common/base/integers.h"

#include <string.h>

// Returns the index of the segment that starts at `address`.
static int split_at(Arena *arena, Skyline *skyline, int64_t address) {
    int at = skyline->count;
    while (skyline->items[at - 1].start > address)
        at--;
    if (skyline->items[at - 1].start == address)
        return at - 1;
    PUSH(arena, skyline, (SkylineSegment){0});
    memmove(skyline->items + at + 1, skyline->items + at, (size_t)(skyline->count - 1 - at) * sizeof(SkylineSegment));
    skyline->items[at] = (SkylineSegment){address, skyline->items[at - 1].free_from};
    return at;
}

void skyline_raise(Arena *arena, Skyline *skyline, int64_t start, int64_t end, int free_from) {
    if (!skyline->count)
        PUSH(arena, skyline, (SkylineSegment){0, -1});
    int first = split_at(arena, skyline, start), last = split_at(arena, skyline, end);
    for (int i = first; i < last; i++)
        skyline->items[i].free_from = (int)max64(skyline->items[i].free_from, free_from);
}

// Each pair of neighbours becomes one segment, which is free once both are. The last one stays, as it has no end.
static void halve(Skyline *skyline) {
    SkylineSegment *segments = skyline->items;
    int pairs = (skyline->count - 1) / 2;
    for (int64_t i = 0; i < pairs; i++)
        segments[i] = (SkylineSegment){segments[2 * i].start,
                                       (int)max64(segments[2 * i].free_from, segments[2 * i + 1].free_from)};
    for (int i = 2 * pairs; i < skyline->count; i++)
        segments[i - pairs] = segments[i];
    skyline->count -= pairs;
}

void skyline_level(Skyline *skyline, int time) {
    SkylineSegment *segments = skyline->items;
    int kept = 0;
    for (int i = 0, count = skyline->count, previous = INT32_MIN; i < count; i++) {
        int free_from = segments[i].free_from > time ? segments[i].free_from : time;
        segments[kept] = (SkylineSegment){segments[i].start, free_from};
        kept += free_from != previous;
        previous = free_from;
    }
    skyline->count = kept;
    while (skyline->count > MOST_SKYLINE_SEGMENTS)
        halve(skyline);
}

bool skyline_find(const Skyline *skyline, int64_t bytes, int64_t limit, int latest, bool from_top,
                  SkylineSegment *place) {
    *place = (SkylineSegment){-1, latest + 1};
    for (int i = 0; i < skyline->count && skyline->items[i].start + bytes <= limit; i++) {
        SkylineSegment window = skyline->items[i];
        int next = i + 1;
        for (; next < skyline->count && window.free_from <= place->free_from &&
               skyline->items[next].start < window.start + bytes;
             next++)
            window.free_from = (int)max64(window.free_from, skyline->items[next].free_from);
        if (window.free_from > min64(place->free_from - !from_top, latest))
            continue;
        if (from_top)
            window.start = (next < skyline->count ? min64(skyline->items[next].start, limit) : limit) - bytes;
        *place = window;
    }
    return place->start >= 0;
}

int64_t skyline_widest(const Skyline *skyline, int64_t limit, int latest) {
    int64_t widest = 0, start = 0;
    for (int i = 0; i < skyline->count && skyline->items[i].start < limit; i++) {
        int64_t end = i + 1 < skyline->count ? min64(skyline->items[i + 1].start, limit) : limit;
        start = skyline->items[i].free_from > latest ? end : start;
        widest = max64(widest, end - start);
    }
    return widest;
}

int skyline_free_from(const Skyline *skyline, int64_t start, int64_t end) {
    int free_from = -1;
    for (int i = 0; i < skyline->count && skyline->items[i].start < end; i++)
        if (i + 1 == skyline->count || skyline->items[i + 1].start > start)
            free_from = (int)max64(free_from, skyline->items[i].free_from);
    return free_from;
}
