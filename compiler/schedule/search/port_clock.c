#include "compiler/schedule/search/port_clock.h"

#include "common/base/integers.h"

// A fetch runs on into a barrier if no more than this fraction of it is left, or if only that much would be done.
enum { UNCUT_DIVISOR = 16 };

static int64_t start_of(const PortClock *clock, int tile) {
    return tile < 0 ? 0 : tile < clock->tiles.count ? clock->tiles.items[tile].start : clock->now;
}

// The last tile that has started by then, among those from `first` on.
static int tile_at(const PortClock *clock, int first, int64_t time) {
    while (first + 1 < clock->tiles.count && clock->tiles.items[first + 1].start <= time)
        first++;
    return first;
}

int64_t clock_start(const PortClock *clock, int free_from) {
    return max64(clock->cursor, start_of(clock, free_from));
}

// Control waits at a fetch that finds the queue full. So the best place for one is the first at which it is not.
static int issuing_tile(const PortClock *clock, int free_from, int64_t start) {
    int last = clock->tiles.count - 1, first = (int)min64(max64(clock->earliest, free_from), last);
    int after = tile_at(clock, first, clock->ends[clock->queue_depth - 1]);
    for (int t = after + 1; t <= last && start_of(clock, t) <= start; t++)
        after = clock->tiles.items[t].is_barrier ? t : after;
    return after;
}

int64_t clock_fetch(PortClock *clock, FetchRequest request, Arena *arena, Decisions *decisions) {
    int user = clock->tiles.count;
    int64_t start = clock_start(clock, request.free_from), end = start + request.cycles;
    int after = issuing_tile(clock, request.free_from, start);
    after = (int)min64(max64(after + request.shift, max64(clock->earliest, request.free_from - 1)), user - 1);
    PUSH(arena, &decisions->fetches, (StagingFetch){after, user, 0});
    for (int t = after + 1; t < user && start_of(clock, t) < end; t++) {
        if (!clock->tiles.items[t].is_barrier)
            continue;
        StagingFetch *piece = &decisions->fetches.items[decisions->fetches.count - 1];
        int64_t arrived = request.bytes * max64(start_of(clock, t) - start, 0) / request.cycles;
        int64_t skip = arrived / ADDRESS_ALIGNMENT * ADDRESS_ALIGNMENT;
        if (skip - piece->skip < ADDRESS_ALIGNMENT * UNCUT_DIVISOR)
            piece->after = after = t;
        else if (request.bytes - skip >= ADDRESS_ALIGNMENT * UNCUT_DIVISOR)
            PUSH(arena, &decisions->fetches, (StagingFetch){after = t, user, skip});
    }
    clock->earliest = after;
    clock->cursor = end;
    clock->cursor_tile = tile_at(clock, clock->cursor_tile, end);
    memmove(clock->ends + 1, clock->ends, sizeof clock->ends - sizeof *clock->ends);
    clock->ends[0] = end + request.latency;
    int64_t wait = max64(end + request.latency - clock->now, 0);
    clock->now += wait;
    return wait;
}

void clock_add_tile(PortClock *clock, int64_t idle_cycles, bool is_barrier) {
    PUSH(clock->arena, &clock->tiles, (ClockedTile){clock->now, is_barrier});
    clock->now += idle_cycles;
}

void clock_restart(PortClock *clock) {
    clock->cursor = clock->now;
    clock->earliest = clock->cursor_tile = clock->tiles.count - 1;
}
