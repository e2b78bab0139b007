#include "compiler/schedule/realise/tiling.h"

#include "compiler/schedule/plan/shared_filters.h"

// The tiles of an unrolled recurrent layer have one filter, and each has scales of its own.
static const bool *find_scales_apart(Arena *arena, const Program *program) {
    const Part *parts = program->parts.items;
    bool *apart = NEW_ARRAY(arena, bool, program->parts.count);
    const int *first_users = find_filter_users(arena, program).first_users;
    for (int p = 0; p < program->parts.count; p++)
        apart[first_users[p]] |= parts[p].scales != parts[first_users[p]].scales;
    for (int p = 0; p < program->parts.count; p++)
        apart[p] = apart[first_users[p]] && parts[p].scales;
    return apart;
}

static void add_chunks(const ScheduleSetting *setting, const Tile *tile, bool scales_apart, Constants *constants,
                       BoundTile *bound) {
    const Program *program = setting->flow->program;
    const Part *part = part_of_tile(setting->flow, tile);
    const View *inputs[2];
    for (int i = 0, count = part_inputs(part, inputs); i < count; i++) {
        const Buffer *buffer = &program->buffers.items[inputs[i]->buffer];
        if (buffer->constant)
            bound->chunks[i] = constants_add_plain(constants, (Bytes){buffer->constant, (size_t)buffer->bytes});
        if (inputs[i] == stageable_operand(program, part))
            bound->stageable = i;
    }
    if (part->table.size)
        bound->chunks[ROLE_TABLE] = constants_add_plain(constants, part->table);
    if (!part->filter && !part->scales)
        return;
    Operation *operation = &bound->operation;
    estimate_weights(setting->costs, part, operation);
    bound->chunks[ROLE_WEIGHTS] =
        constants_add_weights(constants, part->filter, scales_apart ? NULL : part->scales, tile->box.c, operation);
    if (scales_apart)
        bound->chunks[ROLE_SCALES] = constants_add_weights(constants, NULL, part->scales, tile->box.c, operation);
}

Tiling bind_tiles(Arena *arena, const ScheduleSetting *setting, const Decisions *decisions) {
    const NpuConfig *npu = setting->costs->npu;
    const bool *scales_apart = find_scales_apart(arena, setting->flow->program);
    Tiling tiling = {
        NEW_ARRAY(arena, BoundTile, decisions->tiles.count), decisions->tiles.count, {.arena = arena, .npu = npu}};
    for (int t = 0; t < tiling.count; t++) {
        const Tile *tile = &decisions->tiles.items[t];
        BoundTile *bound = &tiling.tiles[t];
        bound->ends_stream = part_of_tile(setting->flow, tile)->is_opaque;
        bound->stageable = ROLE_WEIGHTS;
        for (ChunkRole role = 0; role < ROLE_COUNT; role++)
            bound->chunks[role] = NO_CHUNK;
        if (bound->ends_stream)
            continue;
        BlockChoice choice = tile_block(tile);
        bound->operation = describe_tile(setting, decisions->storage, tile);
        apply_block(npu, &bound->operation, &choice);
        add_chunks(setting, tile, scales_apart[tile->part], &tiling.constants, bound);
    }
    return tiling;
}

Operation tile_operation(const CostModel *costs, const Tiling *tiling, int index, int64_t address) {
    const BoundTile *tile = &tiling->tiles[index];
    Operation operation = tile->operation;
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

OccupantList find_occupants(Arena *arena, const ScheduleSetting *setting, const Decisions *decisions) {
    const Flow *flow = setting->flow;
    const Program *program = flow->program;
    OccupantList occupants = {0};
    int *numbers = NEW_ARRAY(arena, int, program->buffers.count); // of each buffer's occupant, from 1
    IntList buffers = {0};
    for (int b = 0; b < program->buffers.count; b++)
        if (is_computed(flow, b) && flow->buffers[b].first < 0)
            PUSH(arena, &buffers, b);
    for (int t = -1; t < decisions->tiles.count; t++, buffers.count = 0) {
        if (t >= 0)
            part_buffers(arena, program, part_of_tile(flow, &decisions->tiles.items[t]), &buffers, &buffers);
        FOR_EACH (b, &buffers) {
            const Storage *storage = &decisions->storage[*b];
            if (storage->region != setting->costs->fast_region)
                continue;
            if (!numbers[*b]) {
                int64_t end = storage->offset + storage_bytes(flow, *b, storage);
                PUSH(arena, &occupants, (Occupant){*b, storage->offset, end, t, t});
                numbers[*b] = occupants.count;
            }
            occupants.items[numbers[*b] - 1].last =
                flow->buffers[*b].last == program->parts.count ? decisions->tiles.count : t;
        }
    }
    return occupants;
}
