// Takes the tiles' constants in the order of use, and starts each fetch as soon as both the port and some memory are
// free, however many tiles ahead that is. Time is kept as a cursor into the port's idle cycles during earlier tiles.
#include "compiler/schedule/plan/skyline.h"
#include "compiler/schedule/realise/fetches.h"

#include "common/base/integers.h"

#include <limits.h>

// The commands of a typical tile and of a fetch, which come through the same port as the constants.
enum { TILE_COMMAND_BYTES = 80, FETCH_COMMAND_BYTES = 40 };

// Eager staging must hide this many times a fetch's own overhead.
enum { OVERHEADS_TO_HIDE = 4 };

// A chunk that could not stay for all its uses is tried again after this fraction of them: one part in four.
enum { RETRY_DIVISOR = 4 };

enum { NO_TILE = INT_MAX, NO_OCCUPANT = -1 };

enum { MOST_WAITING = 256 }; // fetches that have arrived early; it keeps the search for a place short

// A buffer of the fast region: its addresses, and its live range in tiles.
typedef struct {
    int64_t start, end;
    int first, last;
} Occupant;

// A moment in the port's idle time.
typedef struct {
    int tile;
    int64_t used; // of that tile's idle cycles
} PortTime;

typedef struct {
    Arena *arena, *scratch;
    const CostModel *costs;
    const Tiling *tiling;
    PrefetchPolicy policy;
    Fetches *fetches;

    LIST(Occupant) occupants; // by first tile
    int next_occupant;
    Skyline skyline, trial;

    int *next_uses;      // for each tile, the next in its stream with the same chunk, or NO_TILE
    int64_t *idle;       // for each tile so far, the cycles in which the port has nothing else to do
    bool *fetches_table; // for each tile, whether a table's fetch is issued behind it
    int *retry_at;       // for each chunk, the tile from which to try again to keep it for all its uses
    PortTime cursor;
    int stream_start;
} FetchPlanner;

static void find_occupants(FetchPlanner *prefetcher, const Planner *planner, const Plan *plan) {
    const Flow *flow = planner->flow;
    const Program *program = flow->program;
    int tile_count = prefetcher->tiling->tiles.count;
    int *indices = NEW_ARRAY(prefetcher->scratch, int, program->buffers.count);
    for (int b = 0; b < program->buffers.count; b++)
        indices[b] = NO_OCCUPANT;
    IntList buffers = {0};
    for (int b = 0; b < program->buffers.count; b++)
        if (is_computed(flow, b) && flow->buffers[b].first < 0)
            PUSH(prefetcher->scratch, &buffers, b);
    for (int t = -1; t < tile_count; t++, buffers.count = 0) {
        if (t >= 0)
            part_buffers(prefetcher->scratch, program, &program->parts.items[prefetcher->tiling->tiles.items[t].part],
                         &buffers, &buffers);
        FOR_EACH (b, &buffers) {
            const Storage *storage = &plan->storage[*b];
            if (storage->region != planner->costs->fast_region)
                continue;
            if (indices[*b] == NO_OCCUPANT) {
                indices[*b] = prefetcher->occupants.count;
                Occupant occupant = {storage->offset, storage->offset + storage_bytes(flow, *b, storage), t, t};
                PUSH(prefetcher->scratch, &prefetcher->occupants, occupant);
            }
            prefetcher->occupants.items[indices[*b]].last =
                flow->buffers[*b].last == program->parts.count ? tile_count : t;
        }
    }
}

static void link_uses(FetchPlanner *prefetcher) {
    const Tiling *tiling = prefetcher->tiling;
    int *later = NEW_ARRAY(prefetcher->scratch, int, tiling->constants.chunks.count);
    for (int chunk = 0; chunk < tiling->constants.chunks.count; chunk++)
        later[chunk] = NO_TILE;
    for (int t = tiling->tiles.count - 1, stream_end = t + 1; t >= 0; t--) {
        int chunk = stageable_chunk(&tiling->tiles.items[t]);
        stream_end = tiling->tiles.items[t].on_cpu ? t : stream_end;
        if (chunk != NO_CHUNK) {
            prefetcher->next_uses[t] = later[chunk] < stream_end ? later[chunk] : NO_TILE;
            later[chunk] = t;
        }
    }
}

static int64_t transfer_cycles(const FetchPlanner *prefetcher, int64_t bytes) {
    return (int64_t)(prefetcher->policy.pace * (double)fetch_cycles(prefetcher->costs, bytes));
}

static bool has_override(const FetchPlanner *prefetcher, int tile, PrefetchOverride override) {
    return prefetcher->policy.overrides && prefetcher->policy.overrides[tile] & override;
}

// A place that is free from `first` or sooner until `last`.
static bool find_place(FetchPlanner *prefetcher, int64_t bytes, int first, int last, SkylineSegment *place) {
    const Skyline *skyline = &prefetcher->skyline;
    for (int i = prefetcher->next_occupant; i < prefetcher->occupants.count; i++) {
        const Occupant *occupant = &prefetcher->occupants.items[i];
        if (occupant->first > last)
            break;
        if (skyline != &prefetcher->trial) {
            prefetcher->trial.count = 0;
            FOR_EACH (segment, skyline)
                PUSH(prefetcher->scratch, &prefetcher->trial, *segment);
            skyline = &prefetcher->trial;
        }
        skyline_raise(prefetcher->scratch, &prefetcher->trial, occupant->start, occupant->end, INT_MAX);
        skyline_level(&prefetcher->trial, -1);
    }
    int64_t limit = prefetcher->policy.limit / ADDRESS_ALIGNMENT * ADDRESS_ALIGNMENT;
    return skyline_find(skyline, bytes, limit, first, has_override(prefetcher, first, OVERRIDE_FROM_TOP), place);
}

// Spends the port's idle cycles during the cursor's tile on a transfer. True if that ends it; otherwise the cursor
// moves on to the next tile.
static bool spend_idle_cycles(const FetchPlanner *prefetcher, PortTime *cursor, int64_t *left) {
    int64_t idle = cursor->tile < 0 ? 0 : prefetcher->idle[cursor->tile] - cursor->used;
    if (idle > *left) {
        cursor->used += *left;
        *left = 0;
        return true;
    }
    *left -= idle;
    *cursor = (PortTime){cursor->tile + 1, 0};
    return false;
}

// How long `user` would wait for a transfer that starts at `start`.
static int64_t stall_cycles(const FetchPlanner *prefetcher, PortTime start, int64_t cycles, int user) {
    while (start.tile < user)
        if (spend_idle_cycles(prefetcher, &start, &cycles))
            break;
    return cycles;
}

// Issues the fetch's first bytes on their own, and leaves it the rest.
static void issue_head(FetchPlanner *prefetcher, Fetch *fetch, int64_t bytes) {
    Fetch head = *fetch;
    head.bytes = bytes;
    PUSH(prefetcher->arena, &prefetcher->fetches->constants, head);
    fetch->skip += bytes;
    fetch->address += bytes;
    fetch->bytes -= bytes;
}

// Moves the cursor past the fetch. Transfers run in order, so it is cut wherever a table's fetch must get through.
static void issue_fetch(FetchPlanner *prefetcher, Fetch fetch, int64_t cycles) {
    PortTime *cursor = &prefetcher->cursor;
    int64_t left = cycles, whole = fetch.bytes;
    while (cursor->tile < fetch.user && !spend_idle_cycles(prefetcher, cursor, &left)) {
        if (cursor->tile == fetch.user || !prefetcher->fetches_table[cursor->tile])
            continue;
        int64_t arrived = whole * (cycles - left) / cycles / ADDRESS_ALIGNMENT * ADDRESS_ALIGNMENT;
        if (arrived > fetch.skip && arrived < whole)
            issue_head(prefetcher, &fetch, arrived - fetch.skip);
        fetch.after = cursor->tile;
    }
    PUSH(prefetcher->arena, &prefetcher->fetches->constants, fetch);
}

// The tile behind which to issue a fetch. Fetches are issued in order, within their user's stream and before it.
static int issuing_tile(const FetchPlanner *prefetcher, int start, int free_from, int user) {
    const FetchList *issued = &prefetcher->fetches->constants;
    int64_t earliest = max64(prefetcher->stream_start - 1, issued->count ? issued->items[issued->count - 1].after : -1);
    if (has_override(prefetcher, user, OVERRIDE_SOONER) && start > free_from)
        start--;
    if (has_override(prefetcher, user, OVERRIDE_LATER))
        start++;
    return (int)clamp64(start, earliest, user - 1);
}

// Whether the tiles from `first` to `last` that use the chunk gain by a fetch that takes `cycles` from `start`.
static bool staging_pays(const FetchPlanner *prefetcher, int first, int last, PortTime start, int64_t cycles) {
    const Tile *tiles = prefetcher->tiling->tiles.items;
    int64_t saving = 0;
    for (int t = first; t <= last; t = prefetcher->next_uses[t])
        saving += tiles[t].direct.cycles - tiles[t].staged.cycles;
    int64_t stall = stall_cycles(prefetcher, start, cycles, first);
    int64_t commands = (int64_t)(prefetcher->costs->cycles_per_byte * FETCH_COMMAND_BYTES);
    int64_t overhead = prefetcher->costs->dma_cycles + commands;
    return saving > stall + commands || (prefetcher->policy.eager && cycles - stall > OVERHEADS_TO_HIDE * overhead);
}

// Stages the chunk for the tiles from `first` to `last` that use it, if there is room and it pays.
static bool try_staging(FetchPlanner *prefetcher, int first, int last) {
    int chunk = stageable_chunk(&prefetcher->tiling->tiles.items[first]);
    int64_t bytes = prefetcher->tiling->constants.chunks.items[chunk].bytes;
    SkylineSegment place;
    if (!find_place(prefetcher, bytes, first, last, &place))
        return false;
    PortTime start = place.free_from > prefetcher->cursor.tile ? (PortTime){place.free_from, 0} : prefetcher->cursor;
    int64_t cycles = transfer_cycles(prefetcher, bytes);
    bool stages = staging_pays(prefetcher, first, last, start, cycles);
    if (has_override(prefetcher, first, OVERRIDE_STAGING))
        stages = !stages;
    if (!stages)
        return false;

    Fetch fetch = {.after = issuing_tile(prefetcher, start.tile, place.free_from, first),
                   .user = first,
                   .chunk = chunk,
                   .bytes = bytes,
                   .region = prefetcher->costs->fast_region,
                   .address = place.start};
    prefetcher->cursor = start;
    issue_fetch(prefetcher, fetch, cycles);
    skyline_raise(prefetcher->scratch, &prefetcher->skyline, place.start, place.start + bytes, last + 1);
    prefetcher->fetches->end = max64(prefetcher->fetches->end, place.start + bytes);
    for (int t = first; t <= last; t = prefetcher->next_uses[t])
        prefetcher->fetches->addresses[t] = place.start;
    return true;
}

// Marks the buffers that are born by tile `t` as taken, and forgets what lies behind the cursor.
static void advance_skyline(FetchPlanner *prefetcher, int t) {
    for (; prefetcher->next_occupant < prefetcher->occupants.count; prefetcher->next_occupant++) {
        const Occupant *occupant = &prefetcher->occupants.items[prefetcher->next_occupant];
        if (occupant->first > t)
            break;
        skyline_raise(prefetcher->scratch, &prefetcher->skyline, occupant->start, occupant->end, occupant->last + 1);
    }
    const FetchList *issued = &prefetcher->fetches->constants;
    if (issued->count > MOST_WAITING && issued->items[issued->count - MOST_WAITING].user > prefetcher->cursor.tile)
        prefetcher->cursor = (PortTime){issued->items[issued->count - MOST_WAITING].user, 0};
    skyline_level(&prefetcher->skyline, prefetcher->cursor.tile);
}

static void stage_tile(FetchPlanner *prefetcher, int t) {
    const Tile *tile = &prefetcher->tiling->tiles.items[t];
    int chunk = stageable_chunk(tile);
    if (chunk == NO_CHUNK || prefetcher->fetches->addresses[t] != NOT_STAGED)
        return;
    // A chunk that is used again stays, if it can. Otherwise it may still be worth fetching for each use.
    if (prefetcher->next_uses[t] != NO_TILE && tile->has_room && t >= prefetcher->retry_at[chunk]) {
        int last = t;
        while (prefetcher->next_uses[last] != NO_TILE)
            last = prefetcher->next_uses[last];
        if (try_staging(prefetcher, t, last))
            return;
        prefetcher->retry_at[chunk] = t + (last - t) / RETRY_DIVISOR;
    }
    try_staging(prefetcher, t, t);
}

// The cycles of tile `t` in which the port carries neither its commands nor constants that are not staged.
static int64_t idle_cycles(const FetchPlanner *prefetcher, int t) {
    const Tile *tile = &prefetcher->tiling->tiles.items[t];
    int chunk = stageable_chunk(tile);
    int64_t cycles = tile->staged.cycles, bytes = TILE_COMMAND_BYTES;
    if (chunk != NO_CHUNK && prefetcher->fetches->addresses[t] == NOT_STAGED) {
        const Extent *output = &tile->operation.ofm.extent, *block = &tile->direct.block;
        cycles = tile->direct.cycles;
        bytes += prefetcher->tiling->constants.chunks.items[chunk].bytes *
                 (tile->stageable == ROLE_WEIGHTS
                      ? divide_up(output->height, block->height) * divide_up(output->width, block->width)
                      : 1);
    }
    // Tiles overlap, so each adds less than it takes alone.
    return max64(cycles - prefetcher->costs->start_cycles / 2 - transfer_cycles(prefetcher, bytes) +
                     prefetcher->costs->dma_cycles,
                 0);
}

void prefetch_constants(Arena *arena, const Planner *planner, const Plan *plan, const Tiling *tiling,
                        PrefetchPolicy policy, Fetches *fetches) {
    int count = tiling->tiles.count;
    fetches->addresses = NEW_ARRAY(arena, int64_t, count);
    for (int t = 0; t < count; t++)
        fetches->addresses[t] = NOT_STAGED;
    if (!planner->costs->can_stage)
        return;
    Arena scratch = {0};
    FetchPlanner prefetcher = {arena,
                               &scratch,
                               planner->costs,
                               tiling,
                               policy,
                               fetches,
                               .next_uses = NEW_ARRAY(&scratch, int, count),
                               .idle = NEW_ARRAY(&scratch, int64_t, count),
                               .fetches_table = NEW_ARRAY(&scratch, bool, count),
                               .retry_at = NEW_ARRAY(&scratch, int, tiling->constants.chunks.count),
                               .cursor = {-1, 0}};
    skyline_raise(&scratch, &prefetcher.skyline, 0, 0, -1);
    find_occupants(&prefetcher, planner, plan);
    link_uses(&prefetcher);
    FOR_EACH (table, &fetches->tables)
        prefetcher.fetches_table[max64(table->after, 0)] = true;
    for (int t = 0; t < count; t++) {
        if (tiling->tiles.items[t].on_cpu) {
            prefetcher.cursor = (PortTime){t, 0};
            prefetcher.stream_start = t + 1;
            continue;
        }
        advance_skyline(&prefetcher, t);
        stage_tile(&prefetcher, t);
        prefetcher.idle[t] = idle_cycles(&prefetcher, t);
    }
    arena_free(&scratch);
}
