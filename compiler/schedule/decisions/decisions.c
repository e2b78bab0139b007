#include "compiler/schedule/decisions/decisions.h"

#include "common/isa/footprint.h"

void add_group_tiles(Arena *arena, const Flow *flow, Group group, Decisions *decisions) {
    const Part *parts = flow->program->parts.items;
    if (!group.stripe) {
        Box box = parts[group.first].is_opaque ? (Box){0} : whole_output(&parts[group.first]);
        PUSH(arena, &decisions->tiles, (Tile){group.first, box, .staged_at = NOT_STAGED});
        return;
    }
    Arena scratch = {0};
    Cascade cascade;
    StripeList stripes = {0};
    cascade_init(&cascade, flow, decisions->storage, group);
    cascade_walk(&cascade, &(CascadeNeeds){0}, &scratch, &stripes);
    FOR_EACH (stripe, &stripes) {
        Tile tile = {stripe->part, whole_output(&parts[stripe->part]), .staged_at = NOT_STAGED};
        *origin_along(&tile.box, group.axis) = stripe->lines.begin;
        *extent_along(&tile.box.extent, group.axis) = stripe->lines.end - stripe->lines.begin;
        memcpy(tile.ring_origins, stripe->ring_origins, sizeof tile.ring_origins);
        PUSH(arena, &decisions->tiles, tile);
    }
    arena_free(&scratch);
}

Operation describe_tile(const ScheduleSetting *setting, const Storage *storage, const Tile *tile) {
    const Part *part = part_of_tile(setting->flow, tile);
    Storage operands[PART_OPERANDS];
    operand_storage(part, storage, operands);
    for (int i = 0; i < PART_OPERANDS; i++)
        operands[i].ring_origin = tile->ring_origins[i];
    return describe_operation(setting->costs->npu, setting->flow, part, tile->box, operands);
}

Decisions decisions_copy(Arena *arena, const Decisions *decisions) {
    Decisions copy = *decisions;
    copy.tiles.capacity = copy.tiles.count;
    copy.tiles.items = arena_copy(arena, copy.tiles.items, (size_t)copy.tiles.count * sizeof(Tile));
    copy.fetches.capacity = copy.fetches.count;
    copy.fetches.items = arena_copy(arena, copy.fetches.items, (size_t)copy.fetches.count * sizeof(StagingFetch));
    return copy;
}

static bool tiles_equal(const Tile *a, const Tile *b) {
    BlockChoice x = tile_block(a), y = tile_block(b);
    return a->part == b->part && memcmp(&a->box, &b->box, sizeof a->box) == 0 && a->staged_at == b->staged_at &&
           same_extent(a->block, b->block) && same_weight_order(&x, &y);
}

bool decisions_equal(const Decisions *a, const Decisions *b) {
    bool equal = a->tiles.count == b->tiles.count && a->fetches.count == b->fetches.count;
    for (int t = 0; equal && t < a->tiles.count; t++)
        equal = tiles_equal(&a->tiles.items[t], &b->tiles.items[t]);
    for (int f = 0; equal && f < a->fetches.count; f++) {
        const StagingFetch *x = &a->fetches.items[f], *y = &b->fetches.items[f];
        equal = x->after == y->after && x->user == y->user && x->skip == y->skip;
    }
    return equal;
}
