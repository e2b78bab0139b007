#include "compiler/schedule/search/outline.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "common/isa/jobs.h"
#include "compiler/schedule/plan/shared_filters.h"
#include "compiler/schedule/realise/tables.h"
#include "compiler/schedule/search/estimates.h"
#include "compiler/schedule/search/thresholds.h"

// Parts of one shape that share a filter read it in one order and in the same slices, so that it is stored once.
typedef struct {
    Extent output; // of the last part that chose them
    BlockChoice block;
    int64_t slice_channels;
} SharedFilter;

typedef struct {
    Arena *arena;
    const Planner *planner;
    PlanOutline *outline;
    LIST(OutlineTile) tiles;
    SharedFilter **shared; // for each part whose filter others use too, or NULL
} Outlining;

static SharedFilter **find_shared_filters(Arena *arena, const Program *program) {
    SharedFilter **shared = NEW_ARRAY(arena, SharedFilter *, program->parts.count);
    FilterUsers users = find_filter_users(arena, program);
    for (int p = 0; p < program->parts.count; p++)
        shared[p] = users.uses[p] > 1 ? NEW(arena, SharedFilter) : shared[users.first_users[p]];
    return shared;
}

static BlockChoice block_in_stream(const PlanOutline *outline, const Tile *tile, BlockRequest request) {
    const ScheduleSetting *setting = &outline->setting;
    Operation operation = describe_tile(setting, outline->decisions.storage, tile);
    request.simulate = true;
    BlockChoice choice = choose_block(setting->costs, part_of_tile(setting->flow, tile), &operation, request);
    choice.cycles = cycles_in_stream(setting->costs, &choice);
    return choice;
}

static void add_tile(Outlining *outlining, Tile *tile, const PlannedGroup *planned, const BlockChoice *block,
                     bool keeps_order) {
    bool staged = planned->staged >> (tile->part - planned->group.first) & 1;
    OutlineTile outlined = {.has_room = staged,
                            .keeps_order = keeps_order,
                            .map_bytes = planned->bytes,
                            .command_bytes = TILE_COMMAND_BYTES};
    outlined.blocks[staged] = *block;
    set_tile_block(tile, block);
    PUSH(outlining->arena, &outlining->tiles, outlined);
}

static void add_even_slices(Outlining *outlining, const PlannedGroup *planned, const BlockChoice *block,
                            int64_t channels) {
    Decisions *decisions = &outlining->outline->decisions;
    Tile tile = decisions->tiles.items[--decisions->tiles.count];
    int64_t depth = tile.box.extent.depth;
    for (; tile.box.c < depth; tile.box.c += tile.box.extent.depth) {
        tile.box.extent.depth = (int32_t)min64(channels, depth - tile.box.c);
        BlockChoice slice = *block;
        slice.cycles = max64(block->cycles * tile.box.extent.depth / depth, 1);
        add_tile(outlining, &tile, planned, &slice, true);
        PUSH(outlining->arena, &decisions->tiles, tile);
    }
}

// A shared filter is sliced here, so that a few slices fit the room beside the maps. Others are as they are staged.
static void add_whole_part(Outlining *outlining, const PlannedGroup *planned, int64_t limit) {
    const PlanOutline *outline = outlining->outline;
    Tile *tile = &outline->decisions.tiles.items[outline->decisions.tiles.count - 1];
    const Part *part = part_of_tile(outline->setting.flow, tile);
    if (part->is_opaque) {
        PUSH(outlining->arena, &outlining->tiles, (OutlineTile){.ends_stream = true});
        return;
    }
    bool staged = planned->staged;
    SharedFilter *shared = outlining->shared[tile->part];
    if (shared && same_extent(shared->output, tile->box.extent)) {
        BlockChoice alike = block_in_stream(outline, tile, (BlockRequest){staged, .same_order = &shared->block});
        Operation operation = describe_tile(&outline->setting, outline->decisions.storage, tile);
        // Another kind of operation, or inputs of another width, may not have that order.
        if (same_weight_order(&alike, &shared->block) &&
            block_suits(outline->setting.costs, part, &operation, &alike)) {
            add_even_slices(outlining, planned, &alike, shared->slice_channels);
            return;
        }
    }
    BlockChoice block = block_in_stream(outline, tile, (BlockRequest){.staged = staged});
    if (!shared) {
        add_tile(outlining, tile, planned, &block, false);
        return;
    }
    int64_t bytes = staged ? part_constant_bytes(outlining->planner, part) : 0;
    int64_t room = min64(limit - planned->bytes, AMPLE_ROOM), depth = tile->box.extent.depth;
    int64_t fitting = bytes ? max64(room / SLICES_IN_ROOM * depth / bytes / BRICK_DEPTH, 1) * BRICK_DEPTH : depth;
    bool must_slice = bytes > room - room / SIZE_MARGIN_DIVISOR;
    if (must_slice && fitting < min64(depth, block.block.depth))
        block = block_in_stream(outline, tile, (BlockRequest){.staged = true, .max_depth = (int32_t)fitting});
    *shared = (SharedFilter){tile->box.extent, block,
                             must_slice ? max64(fitting / block.block.depth, 1) * block.block.depth : depth};
    add_even_slices(outlining, planned, &block, shared->slice_channels);
}

// All stripes of a part keep the depth and traversal of the middle one's block, so that its weights are encoded once.
static void add_stripes(Outlining *outlining, const PlannedGroup *planned, Tile *tiles, int count) {
    int first = planned->group.first;
    int32_t totals[MAX_CASCADE_PARTS] = {0}, seen[MAX_CASCADE_PARTS] = {0};
    BlockChoice usual[MAX_CASCADE_PARTS];
    Extent usual_extents[MAX_CASCADE_PARTS];
    for (int t = 0; t < count; t++)
        totals[tiles[t].part - first]++;
    for (int t = 0; t < count; t++) {
        int i = tiles[t].part - first;
        if (seen[i]++ != (totals[i] - 1) / 2)
            continue;
        usual[i] = block_in_stream(outlining->outline, &tiles[t], (BlockRequest){.staged = planned->staged >> i & 1});
        usual_extents[i] = tiles[t].box.extent;
    }
    for (int t = 0; t < count; t++) {
        int i = tiles[t].part - first;
        BlockChoice block = usual[i];
        if (!same_extent(tiles[t].box.extent, usual_extents[i]))
            block = block_in_stream(outlining->outline, &tiles[t],
                                    (BlockRequest){planned->staged >> i & 1, .same_order = &usual[i]});
        add_tile(outlining, &tiles[t], planned, &block, true);
    }
}

static void link_uses(Arena *arena, PlanOutline *outline) {
    int *later = NEW_ARRAY(arena, int, outline->chunk_count);
    for (int chunk = 0; chunk < outline->chunk_count; chunk++)
        later[chunk] = NO_TILE;
    for (int t = outline->decisions.tiles.count - 1, stream_end = t + 1; t >= 0; t--) {
        OutlineTile *tile = &outline->tiles[t];
        stream_end = tile->ends_stream ? t : stream_end;
        tile->next_use = NO_TILE;
        if (tile->chunk != NO_CHUNK) {
            tile->next_use = later[tile->chunk] < stream_end ? later[tile->chunk] : NO_TILE;
            later[tile->chunk] = t;
        }
    }
}

static void add_constants(Arena *arena, PlanOutline *outline, const Tiling *tiling) {
    const CostModel *costs = outline->setting.costs;
    Arena scratch = {0};
    outline->chunk_count = tiling->constants.chunks.count;
    outline->jobs = 1;
    for (int t = 0; t < tiling->count; t++) {
        OutlineTile *tile = &outline->tiles[t];
        tile->chunk = costs->can_stage ? stageable_chunk(&tiling->tiles[t]) : NO_CHUNK;
        tile->bytes = tile->chunk == NO_CHUNK ? 0 : tiling->constants.chunks.items[tile->chunk].bytes;
        tile->fetches_table = false;
        if (!tile->ends_stream)
            outline->jobs += JOBS_PER_TILE + job_grid(&tiling->tiles[t].operation).job_count;
    }
    TableFetches tables = fetch_tables(&scratch, costs->npu, &outline->decisions, tiling);
    FOR_EACH (table, &tables.fetches)
        if (table->after >= 0)
            outline->tiles[table->after].fetches_table = true;
    link_uses(&scratch, outline);
    outline->occupants = find_occupants(arena, &outline->setting, &outline->decisions);
    arena_free(&scratch);
}

PlanOutline *outline_plan(Arena *arena, const Planner *planner, const Plan *plan, int64_t limit) {
    Arena scratch = {0};
    PlanOutline *outline = NEW(arena, PlanOutline);
    outline->arena = arena;
    outline->setting = (ScheduleSetting){planner->options, planner->flow, planner->costs};
    Decisions *decisions = &outline->decisions;
    decisions->storage = plan->storage;
    Outlining outlining = {arena, planner, outline, .shared = find_shared_filters(&scratch, planner->flow->program)};
    FOR_EACH (planned, &plan->groups) {
        int first = decisions->tiles.count;
        PUSH(arena, &decisions->groups, planned->group);
        add_group_tiles(arena, planner->flow, planned->group, decisions);
        if (planned->group.stripe)
            add_stripes(&outlining, planned, decisions->tiles.items + first, decisions->tiles.count - first);
        else
            add_whole_part(&outlining, planned, limit);
    }
    outline->tiles = outlining.tiles.items;
    Tiling tiling = bind_tiles(&scratch, &outline->setting, decisions);
    add_constants(arena, outline, &tiling);
    for (int t = 0; t < decisions->tiles.count; t++) {
        OutlineTile *tile = &outline->tiles[t];
        bool may_slice =
            !tile->ends_stream && !tile->keeps_order && part_of_tile(planner->flow, &decisions->tiles.items[t])->filter;
        tile->may_slice = may_slice;
    }
    arena_free(&scratch);
    return outline;
}

PlanOutline *outline_encoded(Arena *arena, PlanOutline *rough, const Decisions *decisions, const int *origins,
                             const Tiling *tiling) {
    PlanOutline *outline = NEW(arena, PlanOutline);
    *outline = (PlanOutline){arena, rough->setting, decisions_copy(arena, decisions),
                             NEW_ARRAY(arena, OutlineTile, decisions->tiles.count), .is_encoded = true};
    outline->decisions.fetches.count = 0;
    for (int t = 0; t < decisions->tiles.count; t++) {
        Tile *tile = &outline->decisions.tiles.items[t];
        const OutlineTile *origin = &rough->tiles[origins[t]];
        OutlineTile *outlined = &outline->tiles[t];
        *outlined = *origin;
        outlined->keeps_order = true;
        outlined->may_slice = false;
        outlined->shallow = NULL;
        bool staged = tile->staged_at != NOT_STAGED;
        int32_t whole = rough->decisions.tiles.items[origins[t]].box.extent.depth;
        if (!origin->ends_stream) {
            int64_t cycles = outline_slice(rough, origins[t], tile->box.extent.depth, staged).cycles;
            outlined->blocks[staged] = (BlockChoice){tile->block, tile->traversal, max64(cycles, 1), 0};
        }
        if (tile->box.extent.depth < whole || !same_weight_order(&outlined->blocks[0], &outlined->blocks[1]))
            outlined->blocks[!staged].cycles = 0;
        outlined->former_address = tile->staged_at;
        tile->staged_at = NOT_STAGED;
    }
    add_constants(arena, outline, tiling);
    return outline;
}

const BlockChoice *outline_block(PlanOutline *outline, int t, bool staged) {
    OutlineTile *tile = &outline->tiles[t];
    if (!tile->blocks[staged].cycles) {
        BlockRequest request = {staged, .same_order = tile->keeps_order ? &tile->blocks[!staged] : NULL};
        tile->blocks[staged] = block_in_stream(outline, &outline->decisions.tiles.items[t], request);
    }
    return &tile->blocks[staged];
}

BlockChoice outline_slice(PlanOutline *outline, int t, int32_t channels, bool staged) {
    OutlineTile *tile = &outline->tiles[t];
    const Tile *whole = &outline->decisions.tiles.items[t];
    BlockChoice choice = *outline_block(outline, t, staged);
    int32_t depth = whole->box.extent.depth, bricks = (int32_t)divide_up(channels, BRICK_DEPTH);
    if (staged && channels < depth && bricks * BRICK_DEPTH < choice.block.depth) {
        if (!tile->shallow)
            tile->shallow = NEW_ARRAY(outline->arena, BlockChoice, divide_up(choice.block.depth, BRICK_DEPTH));
        if (!tile->shallow[bricks].cycles)
            tile->shallow[bricks] =
                block_in_stream(outline, whole, (BlockRequest){true, .max_depth = bricks * BRICK_DEPTH});
        choice = tile->shallow[bricks];
    }
    choice.cycles = choice.cycles * channels / depth;
    return choice;
}

static void scale_cycles(BlockChoice *choice, double factor) {
    if (choice->cycles)
        choice->cycles = max64((int64_t)((double)choice->cycles * factor), 1);
}

// A tile that reads its constants directly shares the port with fetches, so it may only show itself to be faster.
void outline_calibrate(PlanOutline *outline, const Decisions *decisions, const int *origins,
                       const TileTiming *timings) {
    int64_t link = slice_cycles(outline->setting.costs);
    for (int t = 0, end; t < decisions->tiles.count; t = end) {
        OutlineTile *tile = &outline->tiles[origins[t]];
        int64_t measured = 0, expected = -link;
        for (end = t; end < decisions->tiles.count && origins[end] == origins[t]; end++)
            if (decisions->tiles.items[end].staged_at != NOT_STAGED) {
                measured += timings[end].cycles;
                expected +=
                    link +
                    outline_slice(outline, origins[t], decisions->tiles.items[end].box.extent.depth, true).cycles;
            }
        tile->command_bytes = timings[t].command_bytes;
        if (expected <= 0) {
            int64_t most = tile->chunk == NO_CHUNK ? INT64_MAX : tile->blocks[false].cycles + link;
            tile->blocks[false].cycles = clamp64(timings[t].cycles, 1, most);
            continue;
        }
        double factor = (double)measured / (double)expected;
        scale_cycles(&tile->blocks[true], factor);
        for (int bricks = 0; tile->shallow && bricks * BRICK_DEPTH < tile->blocks[true].block.depth; bricks++)
            scale_cycles(&tile->shallow[bricks], factor);
    }
}
