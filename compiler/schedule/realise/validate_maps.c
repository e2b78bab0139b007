#include "common/base/integers.h"
#include "common/base/sort.h"
#include "compiler/schedule/plan/plan.h"
#include "compiler/schedule/realise/validate.h"

#include <inttypes.h>

// What a group allows of buffers that would otherwise have to lie apart.
typedef struct {
    int output, input; // the pair that may work in place, or NO_BUFFER
    int64_t lead;      // of a cascade
    uint64_t *full_together;
} GroupSharing;

typedef struct {
    Arena *arena;
    const ScheduleSetting *setting;
    const Decisions *decisions;
    Occupancy occupancy;
    int *group_of; // for each part, with entries for the caller at both ends
    int *slots;    // for each buffer that rolls, its slot in its cascade, from 1
    GroupSharing *sharing;
} MapValidation;

static bool check_storage(const ScheduleSetting *setting, int buffer, const Storage *storage, Error *error) {
    const BufferFlow *use = &setting->flow->buffers[buffer];
    uint8_t home = home_region(setting->flow, setting->options, buffer);
    if (storage->region != home && !(home == REGION_CACHE && storage->region == REGION_ARENA))
        return FAIL(error, "it must lie in region %d", home);
    if (storage->layout != LAYOUT_NHWC && !(is_computed(setting->flow, buffer) && use->brickable))
        return FAIL(error, "it cannot lie in bricks");
    if (!is_computed(setting->flow, buffer))
        return (!storage->offset && !storage->ring_lines) || FAIL(error, "it has no place in writable memory");
    int64_t alignment = max64(use->exposed ? setting->options->cpu_tensor_alignment : 0, ADDRESS_ALIGNMENT);
    if (storage->offset < 0 || storage->offset % alignment)
        return FAIL(error, "its offset must be a multiple of %" PRId64, alignment);
    return true;
}

static bool check_cascade(MapValidation *validation, Group group, GroupSharing *sharing, Error *error) {
    const Flow *flow = validation->setting->flow;
    const Storage *storage = validation->decisions->storage;
    Cascade cascade;
    CascadeNeeds needs = {0};
    bool can_stripe = group.count <= MAX_CASCADE_PARTS && (group.axis != AXIS_C || group.stripe % BRICK_DEPTH == 0);
    for (int p = group.first; p < group.first + group.count; p++)
        can_stripe &= !flow->program->parts.items[p].is_opaque;
    if (!can_stripe || !cascade_init(&cascade, flow, storage, group))
        return FAIL(error, "its parts cannot advance together in such stripes");
    if (group.backwards && cascade.in_place_output < 0)
        return FAIL(error, "only stripes that work in place run backwards");
    cascade_walk(&cascade, &needs, NULL, NULL);
    for (int s = 0; s < cascade.slot_count; s++) {
        int buffer = cascade.slots[s].buffer;
        if (!cascade.slots[s].rolls)
            continue;
        if (storage[buffer].ring_lines < max64(needs.ring_lines[s], 1) ||
            storage[buffer].ring_lines > cascade.slots[s].lines || storage[buffer].ring_axis != group.axis ||
            (group.axis == AXIS_C && storage[buffer].ring_lines != max64(needs.ring_lines[s], 1)))
            return FAIL(error, "buffer %d must roll along its axis, by %d lines", buffer, needs.ring_lines[s]);
        validation->slots[buffer] = s + 1;
    }
    sharing->full_together = arena_copy(validation->arena, needs.full_together, cascade.slot_count * sizeof(uint64_t));
    if (cascade.in_place_output >= 0 && validation->occupancy.reuses_inputs) {
        sharing->output = cascade.slots[cascade.in_place_output].buffer;
        sharing->input = cascade.slots[cascade.in_place_input].buffer;
        sharing->lead = needs.lead;
    }
    return true;
}

static bool check_groups(MapValidation *validation, Error *error) {
    const Program *program = validation->setting->flow->program;
    const Decisions *decisions = validation->decisions;
    int next = 0;
    for (int g = 0; g < decisions->groups.count; g++) {
        Group group = decisions->groups.items[g];
        GroupSharing *sharing = &validation->sharing[g];
        *sharing = (GroupSharing){NO_BUFFER, NO_BUFFER, 0, NULL};
        if (group.first != next || group.count < 1 || group.count > program->parts.count - next || group.stripe < 0 ||
            (!group.stripe && group.count > 1))
            return FAIL(error, "group %d must start at part %d, and be one whole part or several in stripes", g, next);
        if (group.stripe && !check_cascade(validation, group, sharing, error))
            return FAIL_IN(error, "group %d", g);
        if (!group.stripe && (sharing->input = in_place_input(&validation->occupancy, next)) != NO_BUFFER)
            sharing->output = program->parts.items[next].output.buffer;
        while (next < group.first + group.count)
            validation->group_of[next++] = g;
    }
    validation->group_of[-1] = -1;
    validation->group_of[program->parts.count] = decisions->groups.count;
    for (int b = 0; b < program->buffers.count; b++)
        if (decisions->storage[b].ring_lines && !validation->slots[b])
            return FAIL(error, "buffer %d is not passed on within one cascade, so it cannot roll", b);
    return next == program->parts.count || FAIL(error, "part %d is in no group", next);
}

static int64_t end_of(const MapValidation *validation, int buffer) {
    const Storage *storage = &validation->decisions->storage[buffer];
    return storage->offset + storage_bytes(validation->setting->flow, buffer, storage);
}

// For two buffers that overlap, and both live in group `g`, where `newer` is born.
static bool may_overlap(const MapValidation *validation, int g, int older, int newer) {
    if (g < 0 || g == validation->decisions->groups.count)
        return false;
    const GroupSharing *sharing = &validation->sharing[g];
    const Group *group = &validation->decisions->groups.items[g];
    const Storage *storage = validation->decisions->storage;
    int a = validation->slots[older] - 1, b = validation->slots[newer] - 1;
    if (a >= 0 && b >= 0)
        return !((sharing->full_together[a] >> b | sharing->full_together[b] >> a) & 1);
    int input = sharing->input, output = sharing->output;
    if (!(input == older && output == newer) && !(input == newer && output == older))
        return false;
    if (!group->stripe)
        return storage[input].offset == storage[output].offset;
    return (group->backwards ? end_of(validation, output) - end_of(validation, input)
                             : storage[input].offset - storage[output].offset) >= sharing->lead;
}

// Goes through the buffers by birth, and compares each with those that still live.
static bool check_overlaps(const MapValidation *validation, Error *error) {
    const Flow *flow = validation->setting->flow;
    const Storage *storage = validation->decisions->storage;
    int64_t *ages = NEW_ARRAY(validation->arena, int64_t, flow->program->buffers.count);
    int64_t *ends = NEW_ARRAY(validation->arena, int64_t, flow->program->buffers.count);
    IntList order = {0}, living = {0};
    for (int b = 0; b < flow->program->buffers.count; b++)
        if (is_computed(flow, b) && (ends[b] = end_of(validation, b)) > storage[b].offset) {
            ages[b] = -flow->buffers[b].first;
            PUSH(validation->arena, &order, b);
        }
    sort_by_falling_key(order.items, order.count, ages);
    FOR_EACH (newer, &order) {
        int g = validation->group_of[flow->buffers[*newer].first], kept = 0;
        FOR_EACH (older, &living) {
            if (validation->group_of[flow->buffers[*older].last] < g)
                continue;
            living.items[kept++] = *older;
            if (storage[*older].offset < ends[*newer] && storage[*newer].offset < ends[*older] &&
                storage[*older].region == storage[*newer].region && !may_overlap(validation, g, *older, *newer))
                return FAIL(error, "buffers %d and %d overlap while both live", *older, *newer);
        }
        living.count = kept;
        PUSH(validation->arena, &living, *newer);
    }
    return true;
}

// Whether the tile is the next slice of what is left of `wanted`, which then loses it.
static bool takes_next_slice(const Tile *tile, bool may_slice, Tile *wanted) {
    Box slice = wanted->box;
    int32_t depth = tile->box.extent.depth;
    if (may_slice && depth > 0 && depth < slice.extent.depth && depth % BRICK_DEPTH == 0)
        slice.extent.depth = depth;
    wanted->box.c += slice.extent.depth;
    wanted->box.extent.depth -= slice.extent.depth;
    return tile->part == wanted->part && memcmp(&tile->box, &slice, sizeof slice) == 0 &&
           memcmp(tile->ring_origins, wanted->ring_origins, sizeof tile->ring_origins) == 0;
}

static bool check_tiles(const MapValidation *validation, Error *error) {
    const ScheduleSetting *setting = validation->setting;
    const Decisions *decisions = validation->decisions;
    Decisions unsliced = {.storage = decisions->storage};
    int t = 0;
    FOR_EACH (group, &decisions->groups) {
        unsliced.tiles.count = 0;
        add_group_tiles(validation->arena, setting->flow, *group, &unsliced);
        FOR_EACH (wanted, &unsliced.tiles) {
            const Part *part = part_of_tile(setting->flow, wanted);
            do {
                Box box = wanted->box;
                if (t == decisions->tiles.count ||
                    !takes_next_slice(&decisions->tiles.items[t++], !group->stripe && !part->is_opaque && part->filter,
                                      wanted))
                    return FAIL(error, "the tiles of part %d do not go on with the box of %dx%dx%d at %d, %d, %d",
                                wanted->part, box.extent.height, box.extent.width, box.extent.depth, box.y, box.x,
                                box.c);
            } while (wanted->box.extent.depth > 0);
        }
    }
    return t == decisions->tiles.count || FAIL(error, "tile %d computes nothing new", t);
}

static bool check_blocks(const ScheduleSetting *setting, const Decisions *decisions, Error *error) {
    FOR_EACH (tile, &decisions->tiles) {
        const Part *part = part_of_tile(setting->flow, tile);
        if (part->is_opaque)
            continue;
        Operation operation = describe_tile(setting, decisions->storage, tile);
        BlockChoice choice = tile_block(tile);
        if (!block_suits(setting->costs, part, &operation, &choice))
            return FAIL(error, "tile %d cannot run in blocks of %dx%dx%d with that traversal",
                        (int)(tile - decisions->tiles.items), tile->block.height, tile->block.width, tile->block.depth);
    }
    return true;
}

bool validate_maps(const ScheduleSetting *setting, const Decisions *decisions, Error *error) {
    const Program *program = setting->flow->program;
    for (int b = 0; b < program->buffers.count; b++)
        if (!check_storage(setting, b, &decisions->storage[b], error))
            return FAIL_IN(error, "buffer %d", b);
    Arena scratch = {0};
    MapValidation validation = {&scratch,
                                setting,
                                decisions,
                                {setting->flow, decisions->storage, setting->costs->fast_region,
                                 is_enabled(setting->options, SWITCH_REUSE_INPUTS), NULL, NULL},
                                NEW_ARRAY(&scratch, int, program->parts.count + 2) + 1,
                                NEW_ARRAY(&scratch, int, program->buffers.count),
                                NEW_ARRAY(&scratch, GroupSharing, decisions->groups.count)};
    bool valid = check_groups(&validation, error) && check_overlaps(&validation, error) &&
                 check_tiles(&validation, error) && check_blocks(setting, decisions, error);
    arena_free(&scratch);
    return valid;
}
