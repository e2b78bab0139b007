// Takes the tiles' constants in the order of use, and starts each fetch as soon as both the port and some memory are
// free, however many tiles ahead that is. For each tile it weighs three things: to read its constants where they are
// stored, to stage them whole, and to cut off a slice that fits a hole which is free sooner. The backlog of the tiles
// to come says what the port's time is worth.
#include "compiler/schedule/search/staging.h"

#include "compiler/schedule/plan/skyline.h"
#include "compiler/schedule/search/estimates.h"
#include "compiler/schedule/search/port_clock.h"
#include "compiler/schedule/search/thresholds.h"

#include <math.h>
#include <stdlib.h>

// The skyline counts time in slots. Each tile of the outline has as many as it could have slices.
typedef struct {
    Arena *arena, *scratch;
    PlanOutline *outline;
    const CostModel *costs;
    StagingPolicy policy;
    Staging staging;
    PortClock clock;
    Skyline skyline, trial;
    int next_occupant;
    bool follows_leaning; // the last tile left the port little time
    int *first_slots;     // for each tile of the outline, with two more entries
    IntList slot_tiles;   // for each slot so far, the tile that has it or comes next
    IntList tile_slots;
    int64_t *backlogs;  // for each tile of the outline, that of the tiles after it
    int64_t *addresses; // for each tile of the outline whose chunk an earlier one has staged
    int *retry_at;      // for each chunk, the tile from which to try again to keep it for all its uses
} Stager;

// What is left of one tile of the outline.
typedef struct {
    int index;
    const OutlineTile *tile;
    const Part *part;
    Box box;
    int32_t whole_depth;
    int64_t room;
    // In the port's cycles: the memory that is free by now, and how much of it could have been filled by now.
    int64_t free, ahead;
} Remainder;

// One way to go on with it.
typedef struct {
    int32_t channels; // 0 if it cannot be done
    SkylineSegment place;
    int64_t cost;
} StagingMove;

static bool has_override(const Stager *stager, int tile, StagingOverride override) {
    return stager->policy.overrides && stager->policy.overrides[tile] & override;
}

static int64_t room_beside(const Stager *stager, const OutlineTile *tile) {
    return clamp64(stager->policy.limit - tile->map_bytes, 0, AMPLE_ROOM);
}

static int64_t fetching_cycles(const Stager *stager, int64_t bytes) {
    return port_cycles(stager->costs, bytes) + fetch_overhead(stager->costs);
}

static int64_t fetch_latency(const Stager *stager) {
    return stager->costs->npu->dmas_in_flight > 1 ? stager->costs->dma_cycles : 0;
}

static void find_backlogs(Stager *stager) {
    PlanOutline *outline = stager->outline;
    int count = outline->decisions.tiles.count;
    bool *is_reuse = NEW_ARRAY(stager->scratch, bool, count);
    for (int t = 0; t < count; t++)
        if (outline->tiles[t].next_use != NO_TILE)
            is_reuse[outline->tiles[t].next_use] = outline->tiles[t].has_room;
    Outlook outlook = {0};
    for (int t = count - 1; t >= 0; t--) {
        const OutlineTile *tile = &outline->tiles[t];
        const Tile *plain = &outline->decisions.tiles.items[t];
        int64_t room = tile->ends_stream ? 0 : port_cycles(stager->costs, room_beside(stager, tile));
        stager->backlogs[t] = outlook_within(outlook, room).backlog;
        bool staged = tile->blocks[true].cycles && (tile->has_room || !tile->blocks[false].cycles);
        const BlockChoice *block = &tile->blocks[staged];
        PortDemand demand = {block->cycles, reading_cycles(stager->costs, tile->command_bytes), .room = room,
                             .room_at_end = room};
        if (tile->bytes && !staged)
            demand.reading +=
                reading_cycles(stager->costs, direct_read_bytes(part_of_tile(outline->setting.flow, plain),
                                                                plain->box.extent, block->block, tile->bytes));
        else if (tile->bytes && !is_reuse[t])
            demand.fetching = fetching_cycles(stager, tile->bytes);
        demand.first = tile->may_slice
                           ? min64(demand.fetching, SMALLEST_SLICE_OVERHEADS * slice_overhead(stager->costs))
                           : demand.fetching;
        outlook = outlook_before(&demand, outlook);
    }
    stager->staging.ideal = outlook_at_worst(outlook);
}

static int64_t bytes_of(const Stager *stager, const Remainder *rest, int32_t channels) {
    bool is_exact = stager->outline->is_encoded || !rest->part->filter;
    return is_exact ? rest->tile->bytes : room_for_weights(rest->tile->bytes, channels, rest->whole_depth);
}

static int64_t reading_of(const Stager *stager, const Remainder *rest, int32_t channels) {
    Extent block = outline_block(stager->outline, rest->index, false)->block;
    int64_t bytes = rest->tile->bytes * channels / rest->whole_depth;
    return reading_cycles(stager->costs, direct_read_bytes(rest->part, rest->box.extent, block, bytes));
}

// Alone, a tile that reads directly may seem as fast as one that does not. In a stream it shares the port.
static int64_t work_of(const Stager *stager, const Remainder *rest, int32_t channels, bool staged) {
    int64_t work = outline_slice(stager->outline, rest->index, channels, staged).cycles;
    if (staged || !rest->tile->bytes)
        return work;
    int64_t reading = reading_of(stager, rest, channels);
    int64_t least = rest->tile->blocks[true].cycles * channels / rest->whole_depth;
    return max64(work, least + clamp64(work - reading, 0, reading) / SHARING_DIVISOR);
}

static int slot_now(const Stager *stager) {
    return stager->slot_tiles.count - 1;
}

static int tile_of_slot(const Stager *stager, int slot) {
    return slot < 0 ? -1 : stager->slot_tiles.items[slot];
}

// A place that is free from now or sooner, until the outline's tile `last` has run.
static bool find_place(Stager *stager, int index, int last, int64_t bytes, SkylineSegment *place) {
    const Skyline *skyline = &stager->skyline;
    const OccupantList *occupants = &stager->outline->occupants;
    int levelled = skyline->count;
    for (int i = stager->next_occupant; i < occupants->count && occupants->items[i].first <= last; i++) {
        if (skyline != &stager->trial) {
            stager->trial.count = 0;
            FOR_EACH (segment, skyline)
                PUSH(stager->scratch, &stager->trial, *segment);
            skyline = &stager->trial;
        }
        skyline_raise(stager->scratch, &stager->trial, occupants->items[i].start, occupants->items[i].end, INT32_MAX);
        if (stager->trial.count > 2 * levelled) { // after each of thousands, it would take most of the time
            skyline_level(&stager->trial, -1);
            levelled = stager->trial.count;
        }
    }
    if (skyline == &stager->trial)
        skyline_level(&stager->trial, -1);
    bool from_top = has_override(stager, index, OVERRIDE_FROM_TOP);
    int64_t former = stager->policy.repeats && !from_top ? stager->outline->tiles[index].former_address : NOT_STAGED;
    if (former != NOT_STAGED && former + bytes <= stager->policy.limit) {
        *place = (SkylineSegment){former, skyline_free_from(skyline, former, former + bytes)};
        if (place->free_from <= slot_now(stager))
            return true;
    }
    return skyline_find(skyline, bytes, stager->policy.limit, slot_now(stager), from_top, place);
}

// How far the port would be from having done a fetch when the next tile could start. Negative if it is early.
static int64_t lateness(const Stager *stager, SkylineSegment place, int64_t bytes) {
    const PortClock *clock = &stager->clock;
    return clock_start(clock, tile_of_slot(stager, place.free_from)) + fetching_cycles(stager, bytes) - clock->now;
}

static int by_free_from(const void *a, const void *b) {
    const SkylineSegment *x = a, *y = b;
    return x->free_from != y->free_from ? x->free_from - y->free_from : (x->start > y->start) - (x->start < y->start);
}

// Fills the holes in the order in which they come free.
static void measure_lead(Stager *stager, Remainder *rest) {
    const Skyline *skyline = &stager->skyline;
    const PortClock *clock = &stager->clock;
    Skyline *holes = &stager->trial; // `start` holds a hole's size
    int64_t limit = min64(stager->policy.limit, AMPLE_ROOM), time = clock->cursor;
    holes->count = 0;
    for (int i = 0; i < skyline->count && skyline->items[i].start < limit; i++) {
        int64_t end = i + 1 < skyline->count ? min64(skyline->items[i + 1].start, limit) : limit;
        if (skyline->items[i].free_from <= slot_now(stager))
            PUSH(stager->scratch, holes, (SkylineSegment){end - skyline->items[i].start, skyline->items[i].free_from});
    }
    if (holes->count)
        qsort(holes->items, holes->count, sizeof *holes->items, by_free_from);
    rest->free = rest->ahead = 0;
    FOR_EACH (hole, holes) {
        int64_t cycles = port_cycles(stager->costs, hole->start);
        time = max64(time, clock_start(clock, tile_of_slot(stager, hole->free_from)));
        rest->ahead += clamp64(clock->now - time, 0, cycles);
        rest->free += cycles;
        time += cycles;
    }
}

// The cycles of the remainder, and those that later tiles then wait. By its end the port has had `spare` cycles for
// them, and its last slice keeps `held` bytes from them. They will not use all of that, so a lead is best spent now.
static int64_t cost_of(const Stager *stager, const Remainder *rest, int64_t cycles, int64_t spare, int64_t held) {
    int64_t usable = max64(min64(spare, rest->free - port_cycles(stager->costs, held)), 0);
    return cycles + max64(stager->backlogs[rest->index] - usable + usable / LEAD_LOST_DIVISOR, 0);
}

// Channels on a port take turns, so a fetch slows a tile that reads its constants directly, and the more so the more
// that tile leans on the port. Only some of the time that it leaves is really free.
static int64_t idle_beside(int64_t work, int64_t reading) {
    return work > reading ? (int64_t)((double)(work - reading) * (double)(work - reading) / (double)work) : 0;
}

// After `before` cycles of a staged slice that took the port for `fetching`.
static int64_t direct_cost(const Stager *stager, const Remainder *rest, int32_t channels, int64_t before,
                           int64_t fetching) {
    int64_t reading = reading_of(stager, rest, channels), work = max64(work_of(stager, rest, channels, false), reading);
    return cost_of(stager, rest, before + work, rest->ahead + before - fetching + idle_beside(work, reading), 0);
}

static StagingMove whole_move(Stager *stager, const Remainder *rest) {
    StagingMove move = {rest->box.extent.depth, .cost = INT64_MAX};
    int64_t bytes = bytes_of(stager, rest, move.channels);
    if (!find_place(stager, rest->index, rest->index, bytes, &move.place))
        return (StagingMove){.cost = INT64_MAX};
    int64_t late = lateness(stager, move.place, bytes);
    int64_t cycles = max64(late + fetch_latency(stager), 0) + work_of(stager, rest, move.channels, true);
    move.cost =
        cost_of(stager, rest, cycles, cycles + min64(rest->ahead - fetching_cycles(stager, bytes), -late), bytes);
    return move;
}

// The most channels whose weights take at most `bytes`: whole blocks, or else whole bricks.
static int32_t channels_within(const Stager *stager, const Remainder *rest, int64_t bytes) {
    int32_t block = outline_block(stager->outline, rest->index, true)->block.depth;
    int64_t each = bytes_of(stager, rest, rest->whole_depth) * BRICK_DEPTH / rest->whole_depth + 1;
    int64_t channels = min64(bytes / each, (rest->box.extent.depth - 1) / BRICK_DEPTH) * BRICK_DEPTH;
    while (channels > BRICK_DEPTH && bytes_of(stager, rest, (int32_t)channels) > bytes)
        channels -= BRICK_DEPTH;
    return (int32_t)max64(channels > block ? channels / block * block : channels, BRICK_DEPTH);
}

// The slice fills the first hole that is worth a slice. It is no larger than can arrive in time, or else than balances
// the wait for it against the cost of more slices.
static StagingMove choose_slice(Stager *stager, const Remainder *rest) {
    const CostModel *costs = stager->costs;
    int32_t left = rest->box.extent.depth;
    StagingMove move = {0};
    if (left <= BRICK_DEPTH)
        return move;
    int64_t overhead = slice_overhead(costs),
            largest =
                rest->room / (has_override(stager, rest->index, OVERRIDE_SIZE) ? 1 : stager->policy.slices_in_room);
    int64_t worthwhile = (int64_t)(SMALLEST_SLICE_OVERHEADS * (double)overhead / costs->cycles_per_byte);
    int32_t fewest = channels_within(stager, rest, min64(worthwhile, largest));
    int32_t block = outline_block(stager->outline, rest->index, true)->block.depth;
    if (stager->policy.whole_blocks != has_override(stager, rest->index, OVERRIDE_DEPTH) && fewest < block &&
        2 * bytes_of(stager, rest, (int32_t)min64(block, left)) <= rest->room)
        fewest = block;
    if (fewest >= left)
        return move;
    if (!find_place(stager, rest->index, rest->index, bytes_of(stager, rest, fewest), &move.place))
        return move;
    int64_t shorter = min64(work_of(stager, rest, left, true), port_cycles(costs, bytes_of(stager, rest, left)));
    int64_t in_time = -lateness(stager, move.place, 0) - fetch_latency(stager);
    int64_t timely =
        (int64_t)((double)max64(in_time, (int64_t)sqrt((double)(overhead * shorter))) / costs->cycles_per_byte);
    int64_t hole = skyline_widest(&stager->skyline, stager->policy.limit, move.place.free_from);
    move.channels = (int32_t)max64(channels_within(stager, rest, min64(min64(hole, timely), largest)), fewest);
    find_place(stager, rest->index, rest->index, bytes_of(stager, rest, move.channels), &move.place);
    return move;
}

// What follows the slice is taken to be more slices like it, or to be read directly.
static StagingMove slice_move(Stager *stager, const Remainder *rest) {
    const CostModel *costs = stager->costs;
    StagingMove move = rest->tile->may_slice ? choose_slice(stager, rest) : (StagingMove){0};
    move.cost = INT64_MAX;
    if (!move.channels)
        return move;
    int32_t others = rest->box.extent.depth - move.channels;
    int64_t bytes = bytes_of(stager, rest, move.channels), other_bytes = bytes_of(stager, rest, others);
    int64_t late = lateness(stager, move.place, bytes), wait = max64(late + fetch_latency(stager), 0);
    int64_t before = wait + work_of(stager, rest, move.channels, true) + slice_cycles(costs);
    int64_t slice = clamp64(rest->room / stager->policy.slices_in_room, min64(bytes, other_bytes), other_bytes);
    int64_t slices = divide_up(other_bytes, slice);
    int32_t each = (int32_t)min64(round_up(divide_up(others, slices), BRICK_DEPTH), others);
    int64_t work = work_of(stager, rest, each, true) * others / each + (slices - 1) * slice_cycles(costs);
    int64_t fetching = port_cycles(costs, other_bytes) + slices * slice_overhead(costs);
    int64_t first = port_cycles(costs, bytes) + slice_overhead(costs);
    int64_t done = max64(late, first - rest->ahead) + fetching;
    if (rest->room < 2 * bytes) // they take turns
        done = max64(done, before + fetching + work - work / slices);
    int64_t cycles = max64(before + work,
                           done + fetch_latency(stager) + work / max64(slices, late > 0 ? others / move.channels : 1));
    move.cost = cost_of(stager, rest, cycles, cycles - done, slice);
    if (done > 0)
        move.cost = min64(move.cost, direct_cost(stager, rest, others, before, first));
    return move;
}

// Gives the tile the slots up to `end`.
static void add_tile(Stager *stager, Remainder *rest, int32_t channels, int64_t address) {
    const CostModel *costs = stager->costs;
    bool staged = address != NOT_STAGED, is_last = channels == rest->box.extent.depth;
    Tile tile = stager->outline->decisions.tiles.items[rest->index];
    tile.box = rest->box;
    tile.box.extent.depth = channels;
    tile.staged_at = address;
    int64_t work = 0, reading = 0;
    if (!rest->tile->ends_stream) {
        BlockChoice choice = outline_slice(stager->outline, rest->index, channels, staged);
        set_tile_block(&tile, &choice);
        work = work_of(stager, rest, channels, staged) + (is_last ? 0 : slice_cycles(costs));
        reading = staged || !rest->tile->bytes ? 0 : reading_of(stager, rest, channels);
    }
    int64_t commands = reading_cycles(costs, rest->tile->command_bytes), busy = reading + commands;
    int64_t idle = max64(idle_beside(work, reading) - commands, 0);
    bool leans = reading > max64(work / LEANING_DIVISOR, SMALLEST_SLICE_OVERHEADS * fetch_overhead(costs));
    clock_add_tile(&stager->clock, leans ? min64(idle, stager->backlogs[rest->index]) : idle,
                   leans || stager->follows_leaning || (is_last && rest->tile->fetches_table));
    stager->follows_leaning = leans;
    stager->staging.cycles += max64(work, busy);
    PUSH(stager->arena, &stager->staging.decisions.tiles, tile);
    PUSH(stager->arena, &stager->staging.origins, rest->index);
    PUSH(stager->scratch, &stager->tile_slots, slot_now(stager));
    do
        PUSH(stager->scratch, &stager->slot_tiles, stager->tile_slots.count);
    while (is_last && slot_now(stager) < stager->first_slots[rest->index + 1]);
    rest->box.c += channels;
    rest->box.extent.depth -= channels;
}

static void fetch(Stager *stager, const Remainder *rest, int32_t channels, SkylineSegment place, int free_slot) {
    int64_t bytes = bytes_of(stager, rest, channels),
            expected = min64(bytes, rest->tile->bytes * channels / rest->whole_depth + SLICE_HEADER_BYTES);
    FetchRequest request = {
        tile_of_slot(stager, place.free_from), expected, fetching_cycles(stager, expected), fetch_latency(stager),
        has_override(stager, rest->index, OVERRIDE_LATER) - has_override(stager, rest->index, OVERRIDE_SOONER)};
    stager->staging.cycles += clock_fetch(&stager->clock, request, stager->arena, &stager->staging.decisions);
    skyline_raise(stager->scratch, &stager->skyline, place.start, place.start + bytes, free_slot);
}

// A chunk that is used again stays, if it can. Otherwise it may still be worth fetching for each use.
static void keep_for_all_uses(Stager *stager, const Remainder *rest) {
    const OutlineTile *tiles = stager->outline->tiles;
    int first = rest->index, last = first;
    if (tiles[first].next_use == NO_TILE || tiles[first].has_room == has_override(stager, first, OVERRIDE_STAGING) ||
        first < stager->retry_at[rest->tile->chunk])
        return;
    while (tiles[last].next_use != NO_TILE)
        last = tiles[last].next_use;
    SkylineSegment place;
    if (!find_place(stager, first, last, bytes_of(stager, rest, rest->whole_depth), &place)) {
        stager->retry_at[rest->tile->chunk] = first + (last - first) / RETRY_DIVISOR;
        return;
    }
    fetch(stager, rest, rest->whole_depth, place, stager->first_slots[last + 1]);
    for (int t = first; t != NO_TILE; t = tiles[t].next_use)
        stager->addresses[t] = place.start;
}

// Whether the constants arrive early enough to cost nothing, and are too many to be read directly without thought.
static bool arrives_in_good_time(const Stager *stager, const Remainder *rest, const StagingMove *move) {
    return stager->policy.eager && move->cost == work_of(stager, rest, rest->box.extent.depth, true) &&
           port_cycles(stager->costs, rest->tile->bytes) >
               OVERHEADS_TO_HIDE * (fetch_overhead(stager->costs) + fetch_latency(stager));
}

static StagingMove choose_move(Stager *stager, Remainder *rest) {
    int32_t left = rest->box.extent.depth;
    bool is_overridden = left == rest->whole_depth && has_override(stager, rest->index, OVERRIDE_STAGING);
    if (rest->room < rest->tile->bytes * (rest->tile->may_slice ? BRICK_DEPTH : left) / rest->whole_depth)
        return (StagingMove){0};
    if (stager->policy.repeats)
        return (rest->tile->former_address != NOT_STAGED) != is_overridden ? whole_move(stager, rest)
                                                                           : (StagingMove){0};
    if (stager->backlogs[rest->index] || rest->tile->may_slice)
        measure_lead(stager, rest);
    StagingMove move = whole_move(stager, rest);
    bool other_way = left == rest->whole_depth && has_override(stager, rest->index, OVERRIDE_SLICING);
    bool stages = move.channels && !other_way && arrives_in_good_time(stager, rest, &move);
    if (!stages) {
        StagingMove slice = slice_move(stager, rest);
        move = !move.channels || (slice.channels && (slice.cost < move.cost) != other_way) ? slice : move;
        stages = move.channels && move.cost + port_cycles(stager->costs, FETCH_COMMAND_BYTES) <
                                      direct_cost(stager, rest, left, 0, 0) +
                                          (left < rest->whole_depth ? slice_cycles(stager->costs) : 0);
    }
    return stages != is_overridden ? move : (StagingMove){0};
}

// Marks the buffers that are born by this tile as taken, and forgets what lies behind the port's cursor.
static void advance_skyline(Stager *stager, int index) {
    const OccupantList *occupants = &stager->outline->occupants;
    for (; stager->next_occupant < occupants->count; stager->next_occupant++) {
        const Occupant *occupant = &occupants->items[stager->next_occupant];
        if (occupant->first > index)
            break;
        skyline_raise(stager->scratch, &stager->skyline, occupant->start, occupant->end,
                      stager->first_slots[occupant->last + 1]);
    }
    const Decisions *decisions = &stager->staging.decisions;
    int tile = stager->clock.cursor_tile;
    if (decisions->fetches.count > MOST_WAITING)
        tile = (int)max64(tile, decisions->fetches.items[decisions->fetches.count - MOST_WAITING].user);
    if (tile >= 0 && tile < stager->tile_slots.count)
        skyline_level(&stager->skyline, stager->tile_slots.items[tile]);
}

static void stage_tile(Stager *stager, int index) {
    const PlanOutline *outline = stager->outline;
    const Tile *plain = &outline->decisions.tiles.items[index];
    const OutlineTile *tile = &outline->tiles[index];
    Remainder rest = {index,
                      tile,
                      part_of_tile(outline->setting.flow, plain),
                      plain->box,
                      plain->box.extent.depth,
                      .room = room_beside(stager, tile)};
    advance_skyline(stager, index);
    if (tile->chunk != NO_CHUNK && stager->addresses[index] == NOT_STAGED)
        keep_for_all_uses(stager, &rest);
    if (tile->chunk == NO_CHUNK || stager->addresses[index] != NOT_STAGED)
        add_tile(stager, &rest, rest.whole_depth, stager->addresses[index]);
    while (rest.box.extent.depth > 0) {
        StagingMove move = choose_move(stager, &rest);
        bool is_last = move.channels == rest.box.extent.depth;
        if (move.channels)
            fetch(stager, &rest, move.channels, move.place,
                  is_last ? stager->first_slots[index + 1] : slot_now(stager) + 1);
        add_tile(stager, &rest, move.channels ? move.channels : rest.box.extent.depth,
                 move.channels ? move.place.start : NOT_STAGED);
        advance_skyline(stager, index);
    }
    if (tile->ends_stream)
        clock_restart(&stager->clock);
}

Staging stage_constants(Arena *arena, PlanOutline *outline, StagingPolicy policy) {
    Arena scratch = {0};
    int count = outline->decisions.tiles.count;
    policy.limit = policy.limit / ADDRESS_ALIGNMENT * ADDRESS_ALIGNMENT;
    Stager stager = {arena,
                     &scratch,
                     outline,
                     outline->setting.costs,
                     policy,
                     .staging = {.decisions = {.storage = outline->decisions.storage}},
                     .clock = {&scratch, (int)min64(outline->setting.costs->npu->dmas_in_flight, FETCHES_REMEMBERED),
                               .cursor_tile = -1, .earliest = -1},
                     .first_slots = NEW_ARRAY(&scratch, int, count + 2),
                     .backlogs = NEW_ARRAY(&scratch, int64_t, count),
                     .addresses = NEW_ARRAY(&scratch, int64_t, count),
                     .retry_at = NEW_ARRAY(&scratch, int, outline->chunk_count)};
    stager.staging.decisions.groups = outline->decisions.groups;
    for (int t = 0; t < count; t++) {
        int32_t depth = outline->decisions.tiles.items[t].box.extent.depth;
        stager.first_slots[t + 1] =
            stager.first_slots[t] + (outline->tiles[t].may_slice ? (int)divide_up(depth, BRICK_DEPTH) : 1);
        stager.addresses[t] = NOT_STAGED;
    }
    stager.first_slots[count + 1] = INT32_MAX;
    PUSH(&scratch, &stager.slot_tiles, 0);
    skyline_raise(&scratch, &stager.skyline, 0, 0, -1);
    find_backlogs(&stager);
    for (int t = 0; t < count; t++)
        stage_tile(&stager, t);
    arena_free(&scratch);
    return stager.staging;
}
