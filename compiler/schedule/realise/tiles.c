#include "compiler/schedule/realise/tiles.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"

typedef struct {
    Arena *arena;
    const Planner *planner;
    const Plan *plan;
    Tiling *tiling;
    const bool *scales_apart; // for each part
} Unrolling;

// The tiles of an unrolled recurrent layer have one filter, and each has scales of its own.
static const bool *find_scales_apart(Arena *arena, const Program *program) {
    const Part *parts = program->parts.items;
    bool *apart = NEW_ARRAY(arena, bool, program->parts.count);
    Map first_users = {0};
    for (int round = 0; round < 2; round++)
        for (int p = 0; p < program->parts.count; p++) {
            if (parts[p].on_cpu || !parts[p].filter || !parts[p].scales)
                continue;
            uintptr_t weights = (uintptr_t)parts[p].filter->weights;
            int *first = map_slot(arena, &first_users, (Bytes){(const uint8_t *)&weights, sizeof weights});
            *first = *first < 0 ? p : *first;
            apart[p] = apart[*first] |= parts[p].scales != parts[*first].scales;
        }
    return apart;
}

static Operation describe(const Unrolling *unrolling, const Part *part, Box box, const int32_t *ring_origins) {
    Storage operands[PART_OPERANDS];
    operand_storage(part, unrolling->plan->storage, operands);
    for (int i = 0; i < PART_OPERANDS && ring_origins; i++)
        operands[i].ring_origin = ring_origins[i];
    return describe_operation(unrolling->planner->costs->npu, unrolling->planner->flow, part, box, operands);
}

// The block chosen freely for one typical box of a part.
typedef struct {
    Extent output;
    BlockChoice choice;
} TypicalBlock;

static TypicalBlock typical_block(const Unrolling *unrolling, const Part *part, Box box, bool staged,
                                  int32_t max_depth) {
    Operation operation = describe(unrolling, part, box, NULL);
    BlockRequest request = {staged, true, max_depth, NULL};
    return (TypicalBlock){box.extent, choose_block(unrolling->planner->costs, part, &operation, request)};
}

static void add_chunks(const Unrolling *unrolling, const Part *part, Box box, Tile *tile) {
    const Program *program = unrolling->planner->flow->program;
    CostModel *costs = unrolling->planner->costs;
    Constants *constants = &unrolling->tiling->constants;
    const View *inputs[2];
    for (int i = 0, count = part_inputs(part, inputs); i < count; i++) {
        const Buffer *buffer = &program->buffers.items[inputs[i]->buffer];
        if (buffer->constant)
            tile->chunks[i] = constants_add_plain(constants, (Bytes){buffer->constant, (size_t)buffer->bytes});
        if (inputs[i] == stageable_operand(program, part))
            tile->stageable = i;
    }
    if (part->table.size)
        tile->chunks[ROLE_TABLE] = constants_add_plain(constants, part->table);
    if (part->filter || part->scales) {
        Operation operation = tile->operation;
        apply_block(costs->npu, &operation, &tile->staged);
        estimate_weights(costs, part, &operation);
        bool apart = unrolling->scales_apart[tile->part];
        tile->chunks[ROLE_WEIGHTS] =
            constants_add_weights(constants, part->filter, apart ? NULL : part->scales, box.c, &operation);
        if (apart)
            tile->chunks[ROLE_SCALES] = constants_add_weights(constants, NULL, part->scales, box.c, &operation);
    }
}

// All tiles of a part keep the typical block's depth and traversal, so that its weights are encoded once.
static void add_tile(const Unrolling *unrolling, int index, Box box, const int32_t *ring_origins, bool staged,
                     const TypicalBlock *typical) {
    const Part *part = &unrolling->planner->flow->program->parts.items[index];
    CostModel *costs = unrolling->planner->costs;
    Tile tile = {index, part->on_cpu, staged, .chunks = {NO_CHUNK, NO_CHUNK, NO_CHUNK, NO_CHUNK, NO_CHUNK},
                 .stageable = ROLE_WEIGHTS};
    if (!part->on_cpu) {
        tile.operation = describe(unrolling, part, box, ring_origins);
        bool has_choice = costs->can_stage &&
                          (part->filter || part->scales || stageable_operand(unrolling->planner->flow->program, part));
        tile.staged = tile.direct = typical->choice;
        if (memcmp(&box.extent, &typical->output, sizeof box.extent) != 0)
            tile.staged = tile.direct =
                choose_block(costs, part, &tile.operation, (BlockRequest){staged, true, 0, &typical->choice});
        if (has_choice)
            *(staged ? &tile.direct : &tile.staged) =
                choose_block(costs, part, &tile.operation, (BlockRequest){!staged, true, 0, &typical->choice});
        add_chunks(unrolling, part, box, &tile);
    }
    PUSH(unrolling->arena, &unrolling->tiling->tiles, tile);
}

static void add_whole_part(const Unrolling *unrolling, const PlannedGroup *planned, int64_t limit,
                           int64_t slice_bytes) {
    int index = planned->group.first;
    const Part *part = &unrolling->planner->flow->program->parts.items[index];
    Box box = whole_output(part);
    if (part->on_cpu) {
        add_tile(unrolling, index, box, NULL, false, NULL);
        return;
    }
    int64_t spare = limit - planned->bytes, depth = box.extent.depth;
    int64_t bytes =
        part->filter && unrolling->planner->costs->can_stage ? part_constant_bytes(unrolling->planner, part) : 0;
    // With room for three slices, one can always fetch however the other two lie.
    int64_t fitting = bytes ? max64(spare / 3 * depth / bytes / BRICK_DEPTH, 1) * BRICK_DEPTH : depth;
    bool staged = planned->staged;
    bool slices = bytes && slice_bytes && bytes * min64(2 * BRICK_DEPTH, depth) / depth <= spare;
    int32_t max_depth =
        slices && staged && fitting < min64(depth, limits_of(unrolling->planner->costs->npu)->block.depth)
            ? (int32_t)fitting
            : 0;
    TypicalBlock typical = typical_block(unrolling, part, box, staged, max_depth);
    int64_t channels = depth;
    if (slices && min64(fitting, slice_bytes * depth / bytes) < depth) {
        int64_t blocks = divide_up(depth, typical.choice.block.depth);
        int64_t blocks_each = max64(min64(fitting, slice_bytes * depth / bytes) / typical.choice.block.depth, 1);
        channels = divide_up(blocks, divide_up(blocks, blocks_each)) * typical.choice.block.depth;
    }
    for (box.c = 0; box.c < depth; box.c += box.extent.depth) {
        box.extent.depth = (int32_t)min64(channels, depth - box.c);
        unrolling->tiling->slices += box.c > 0;
        add_tile(unrolling, index, box, NULL, staged, &typical);
    }
}

static Box stripe_box(const Part *part, Axis axis, Lines lines) {
    Box box = whole_output(part);
    *origin_along(&box, axis) = lines.begin;
    *extent_along(&box.extent, axis) = lines.end - lines.begin;
    return box;
}

static void add_cascade(const Unrolling *unrolling, const PlannedGroup *planned) {
    Arena scratch = {0};
    const Group *group = &planned->group;
    const Part *parts = unrolling->planner->flow->program->parts.items;
    Cascade cascade;
    CascadeNeeds needs = {0};
    StripeList stripes = {0};
    cascade_init(&cascade, unrolling->planner->flow, unrolling->plan->storage, *group);
    cascade_walk(&cascade, &needs, &scratch, &stripes);

    // A part's middle stripe is of the usual height, so its block is the typical one.
    TypicalBlock typicals[MAX_CASCADE_PARTS];
    int32_t seen[MAX_CASCADE_PARTS] = {0};
    FOR_EACH (stripe, &stripes) {
        int i = stripe->part - group->first;
        if (seen[i]++ == (needs.stripe_counts[i] - 1) / 2)
            typicals[i] = typical_block(unrolling, &parts[stripe->part],
                                        stripe_box(&parts[stripe->part], group->axis, stripe->lines),
                                        planned->staged >> i & 1, 0);
    }
    FOR_EACH (stripe, &stripes) {
        int i = stripe->part - group->first;
        add_tile(unrolling, stripe->part, stripe_box(&parts[stripe->part], group->axis, stripe->lines),
                 stripe->ring_origins, planned->staged >> i & 1, &typicals[i]);
    }
    arena_free(&scratch);
}

Tiling unroll_plan(Arena *arena, const Planner *planner, const Plan *plan, int64_t limit, int64_t slice_bytes) {
    Tiling tiling = {.constants = {.arena = arena, .npu = planner->costs->npu}};
    Unrolling unrolling = {arena, planner, plan, &tiling, find_scales_apart(arena, planner->flow->program)};
    FOR_EACH (planned, &plan->groups) {
        if (planned->group.stripe)
            add_cascade(&unrolling, planned);
        else
            add_whole_part(&unrolling, planned, limit, slice_bytes);
    }
    return tiling;
}

Operation tile_operation(const CostModel *costs, const Tiling *tiling, int index, int64_t address) {
    const Tile *tile = &tiling->tiles.items[index];
    Operation operation = tile->operation;
    apply_block(costs->npu, &operation, address == NOT_STAGED ? &tile->direct : &tile->staged);
    for (ChunkRole role = ROLE_INPUT; role <= ROLE_SCALES; role++) {
        if (tile->chunks[role] == NO_CHUNK)
            continue;
        bool staged = role == tile->stageable && address != NOT_STAGED;
        uint8_t region = staged ? costs->fast_region : REGION_CONSTANTS;
        int64_t offset = staged ? address : tiling->constants.chunks.items[tile->chunks[role]].offset;
        if (role >= ROLE_WEIGHTS) {
            bind_weights(&tiling->constants, tile->chunks[role], region, offset, &operation);
        } else {
            FeatureMap *map = role == ROLE_INPUT ? &operation.ifm : &operation.ifm2;
            map->region = region;
            map->base[0] += offset;
        }
    }
    return operation;
}

void tile_change_block(const Planner *planner, Tiling *tiling, int index, bool staged, const BlockChoice *choice) {
    Tile *tile = &tiling->tiles.items[index];
    const Part *part = &planner->flow->program->parts.items[tile->part];
    BlockChoice *own = staged ? &tile->staged : &tile->direct, *other = staged ? &tile->direct : &tile->staged;
    bool reorders = part->filter && !same_weight_order(choice, own);
    *own = *choice;
    if (!reorders)
        return;
    *other = choose_block(planner->costs, part, &tile->operation, (BlockRequest){!staged, true, 0, choice});
    Operation operation = tile->operation;
    apply_block(planner->costs->npu, &operation, choice);
    estimate_weights(planner->costs, part, &operation);
    constants_reorder(&tiling->constants, tile->chunks[ROLE_WEIGHTS], &operation);
}
