// Time as the fetches see it: the cycles in which the constants' port has nothing else to do. It knows when each tile
// starts on that clock, and so behind which tile a fetch must be issued.
#pragma once

#include "compiler/schedule/decisions/decisions.h"

enum { FETCHES_REMEMBERED = 8 };

typedef struct {
    int64_t start;
    bool is_barrier; // fetches must not be under way when it starts
} ClockedTile;

typedef struct {
    Arena *arena;
    int queue_depth;
    LIST(ClockedTile) tiles;
    int64_t now;    // when the next tile can start
    int64_t cursor; // when the port has done all fetches so far
    int cursor_tile;
    int earliest;                     // no fetch can be issued behind an earlier tile any more
    int64_t ends[FETCHES_REMEMBERED]; // of the last fetches, newest first
} PortClock;

// When the next fetch can start, if its memory is free from this tile on.
int64_t clock_start(const PortClock *clock, int free_from);

// The fetch of the next tile's constants.
typedef struct {
    int free_from;
    int64_t bytes, cycles;
    int64_t latency; // from the end of its time on the port until it has arrived
    int shift;       // by how many tiles to issue it later than is best
} FetchRequest;

// Appends the fetch, in pieces if barriers cut it. Returns how long the tile waits for it.
int64_t clock_fetch(PortClock *clock, FetchRequest request, Arena *arena, Decisions *decisions);

void clock_add_tile(PortClock *clock, int64_t idle_cycles, bool is_barrier);

// No fetch starts before the tile that is added next.
void clock_restart(PortClock *clock);
