#include "compiler/schedule/plan/occupancy.h"

#include "common/base/integers.h"

int64_t occupied_bytes(const Occupancy *occupancy, int buffer) {
    const Storage *storage = &occupancy->storage[buffer];
    bool counts = is_computed(occupancy->flow, buffer) && storage->region == occupancy->region;
    return counts ? storage_bytes(occupancy->flow, buffer, storage) : 0;
}

Occupancy occupancy_of(Arena *arena, const Flow *flow, const Storage *storage, uint8_t region, bool reuses_inputs) {
    int parts = flow->program->parts.count;
    Occupancy occupancy = {flow,
                           storage,
                           region,
                           reuses_inputs,
                           NEW_ARRAY(arena, int64_t, parts + 2),
                           NEW_ARRAY(arena, int64_t, parts + 2)};
    for (int b = 0; b < flow->program->buffers.count; b++)
        if (is_computed(flow, b)) {
            occupancy.born[flow->buffers[b].first + 1] += occupied_bytes(&occupancy, b);
            occupancy.dead[flow->buffers[b].last + 1] += occupied_bytes(&occupancy, b);
        }
    for (int p = 0; p < parts; p++) {
        occupancy.born[p + 1] += occupancy.born[p];
        occupancy.dead[p + 1] += occupancy.dead[p];
    }
    return occupancy;
}

static bool same_elements(const View *a, const View *b) {
    return a->offset == b->offset && type_bytes(a->type) == type_bytes(b->type) &&
           a->extent.height == b->extent.height && (a->extent.height == 1 || a->stride_y == b->stride_y) &&
           a->extent.width == b->extent.width && (a->extent.width == 1 || a->stride_x == b->stride_x) &&
           a->extent.depth == b->extent.depth;
}

static bool stored_alike(const Occupancy *occupancy, int a, int b) {
    const Storage *storage = occupancy->storage;
    const BufferFlow *buffers = occupancy->flow->buffers;
    return storage[a].region == storage[b].region && storage[a].layout == storage[b].layout &&
           storage_bytes(occupancy->flow, a, &storage[a]) == storage_bytes(occupancy->flow, b, &storage[b]) &&
           (storage[a].layout == LAYOUT_NHWC ||
            (buffers[a].extent.width == buffers[b].extent.width && buffers[a].extent.depth == buffers[b].extent.depth));
}

int in_place_input(const Occupancy *occupancy, int index) {
    const Flow *flow = occupancy->flow;
    const Part *part = &flow->program->parts.items[index];
    if (!occupancy->reuses_inputs || part->is_opaque || reads_all_channels(part->kind) || is_whole_part(part) ||
        !has_one_tap(&part->arithmetic) || flow->buffers[part->output.buffer].first != index)
        return NO_BUFFER;
    const View *inputs[2];
    int count = part_inputs(part, inputs);
    // A result that may come through a chain goes first, since the other input may be what its producer still reads.
    bool second_first = count == 2 && flow->buffers[inputs[1]->buffer].first == index - 1;
    for (int n = 0; n < count; n++) {
        int i = second_first ? 1 - n : n, buffer = inputs[i]->buffer;
        const View *other = inputs[count - 1 - i];
        if (is_computed(flow, buffer) && flow->buffers[buffer].last == index && buffer != part->output.buffer &&
            same_elements(inputs[i], &part->output) && (other->buffer != buffer || same_elements(other, inputs[i])) &&
            stored_alike(occupancy, buffer, part->output.buffer))
            return buffer;
    }
    return NO_BUFFER;
}

int64_t part_bytes(const Occupancy *occupancy, int part) {
    int input = in_place_input(occupancy, part);
    return bytes_alive(occupancy, part, 1) - (input == NO_BUFFER ? 0 : occupied_bytes(occupancy, input));
}

int64_t cascade_bytes(const Occupancy *occupancy, const Cascade *cascade, CascadeNeeds *needs) {
    *needs = (CascadeNeeds){0};
    cascade_skim(cascade, needs);
    Storage rings[MAX_CASCADE_BUFFERS];
    int64_t bytes = bytes_alive(occupancy, cascade->group.first, cascade->group.count) +
                    cascade_pack_rings(cascade, needs, occupancy->region, rings);
    for (int s = 0; s < cascade->slot_count; s++)
        bytes -= cascade->slots[s].rolls ? occupied_bytes(occupancy, cascade->slots[s].buffer) : 0;
    if (cascade->in_place_input >= 0 && occupancy->reuses_inputs) {
        int64_t input = occupied_bytes(occupancy, cascade->slots[cascade->in_place_input].buffer);
        int64_t output = occupied_bytes(occupancy, cascade->slots[cascade->in_place_output].buffer);
        bytes -= clamp64(output - round_up(needs->lead, ADDRESS_ALIGNMENT), 0, input);
    }
    return bytes;
}

int64_t group_bytes(const Occupancy *occupancy, Group group) {
    if (!group.stripe)
        return part_bytes(occupancy, group.first);
    Cascade cascade;
    CascadeNeeds needs;
    cascade_init(&cascade, occupancy->flow, occupancy->storage, group);
    return cascade_bytes(occupancy, &cascade, &needs);
}
