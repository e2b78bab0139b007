#include "compiler/schedule/plan/cascade.h"

#include "common/base/integers.h"
#include "common/base/sort.h"

static int slot_of(Cascade *cascade, int buffer) {
    if (!is_computed(cascade->flow, buffer))
        return -1;
    for (int s = 0; s < cascade->slot_count; s++)
        if (cascade->slots[s].buffer == buffer)
            return s;
    cascade->slots[cascade->slot_count] =
        (CascadeSlot){buffer, lines_of(cascade->flow->buffers[buffer].extent, cascade->group.axis), 0, 0, false};
    return cascade->slot_count++;
}

static bool has_lines(const BufferFlow *use, Axis axis) {
    return use->grid == GRID_BOXES || (use->grid == GRID_ROWS && axis == AXIS_Y);
}

static void measure_bytes(CascadePort *port, const Cascade *cascade, const View *view) {
    const BufferFlow *use = &cascade->flow->buffers[view->buffer];
    Axis axis = cascade->group.axis;
    if (cascade->storage[view->buffer].layout == LAYOUT_NHCWB16) {
        int64_t row = use->extent.width * round_up(use->extent.depth, BRICK_DEPTH) * use->element_bytes;
        port->low = box_in_grid(use, view).y * row;
        port->high = port->low + view->extent.height * row;
        port->line_bytes = axis == AXIS_Y ? row : 0;
        return;
    }
    view_bounds(view, &port->low, &port->high);
    port->line_bytes = axis == AXIS_C ? 0 : max64(axis == AXIS_Y ? view->stride_y : view->stride_x, 0);
}

static CascadePort port_of(Cascade *cascade, const View *view) {
    CascadePort port = {.slot = slot_of(cascade, view->buffer), .lines = lines_of(view->extent, cascade->group.axis)};
    if (port.slot < 0)
        return port;
    const BufferFlow *use = &cascade->flow->buffers[view->buffer];
    if (has_lines(use, cascade->group.axis)) {
        Box box = box_in_grid(use, view);
        port.first_line = *origin_along(&box, cascade->group.axis);
    }
    port.line_step = row_step(use, view);
    measure_bytes(&port, cascade, view);
    return port;
}

// No tile wraps around in depth, so a buffer rolls along it only if all who use it take the same slices.
static bool takes_same_slices(const Cascade *cascade, const CascadePort *port, const View *view) {
    return cascade->group.axis != AXIS_C ||
           (view->extent.depth == cascade->flow->buffers[view->buffer].extent.depth && port->propagator.step);
}

static bool add_part(Cascade *cascade, int index) {
    const Part *part = &cascade->flow->program->parts.items[cascade->group.first + index];
    Axis axis = cascade->group.axis;
    CascadePart *member = &cascade->parts[index];
    member->granule = stripe_granule(part, axis);
    if (!member->granule || cascade->slot_count + PART_OPERANDS > MAX_CASCADE_BUFFERS)
        return false;
    member->earlier = (1U << index) - 1;
    member->lines = lines_of(part->output.extent, axis);
    const View *inputs[2];
    member->input_count = part_inputs(part, inputs);
    for (int i = 0; i < member->input_count; i++) {
        CascadePort *port = &member->inputs[i];
        *port = port_of(cascade, inputs[i]);
        port->propagator = propagator_of(part, inputs[i], axis);
        if (port->slot < 0)
            continue;
        CascadeSlot *slot = &cascade->slots[port->slot];
        slot->readers |= 1U << index;
        if (slot->writers &&
            !(has_lines(&cascade->flow->buffers[slot->buffer], axis) && takes_same_slices(cascade, port, inputs[i])))
            return false;
    }
    member->output = port_of(cascade, &part->output);
    member->output.propagator.step = 1;
    CascadeSlot *slot = &cascade->slots[member->output.slot];
    slot->writers |= 1U << index;
    // Stripes keep only the order from a writer to its later readers, which is enough where no byte is written twice.
    return !cascade->flow->buffers[slot->buffer].variable;
}

static bool can_roll(const Cascade *cascade, const CascadeSlot *slot) {
    const BufferFlow *use = &cascade->flow->buffers[slot->buffer];
    const Group *group = &cascade->group;
    if (use->exposed || !slot->readers || use->first < group->first || use->last >= group->first + group->count)
        return false;
    FOR_EACH (writer, &use->writers)
        if (!takes_same_slices(cascade, &cascade->parts[*writer - group->first].output,
                               &cascade->flow->program->parts.items[*writer].output))
            return false;
    return true;
}

static int64_t slot_bytes(const Cascade *cascade, int slot) {
    int buffer = cascade->slots[slot].buffer;
    return storage_bytes(cascade->flow, buffer, &cascade->storage[buffer]);
}

static void choose_in_place_pair(Cascade *cascade) {
    const Group *group = &cascade->group;
    int64_t best = 0;
    cascade->in_place_input = cascade->in_place_output = -1;
    for (int input = 0; input < cascade->slot_count && group->axis != AXIS_C; input++) {
        const CascadeSlot *old = &cascade->slots[input];
        if (old->writers || cascade->flow->buffers[old->buffer].last >= group->first + group->count)
            continue;
        for (int output = 0; output < cascade->slot_count; output++) {
            const CascadeSlot *new = &cascade->slots[output];
            if (new->rolls || !new->writers || cascade->flow->buffers[new->buffer].first < group->first ||
                cascade->storage[new->buffer].region != cascade->storage[old->buffer].region)
                continue;
            int64_t shared = min64(slot_bytes(cascade, input), slot_bytes(cascade, output));
            if (shared > best) {
                best = shared;
                cascade->in_place_input = input;
                cascade->in_place_output = output;
            }
        }
    }
}

bool cascade_init(Cascade *cascade, const Flow *flow, const Storage *storage, Group group) {
    cascade->flow = flow;
    cascade->storage = storage;
    cascade->group = group;
    cascade->group.count = cascade->slot_count = 0;
    return cascade_extend(cascade, group.count);
}

bool cascade_extend(Cascade *cascade, int count) {
    while (cascade->group.count < count)
        if (!add_part(cascade, cascade->group.count++))
            return false;
    for (int s = 0; s < cascade->slot_count; s++)
        cascade->slots[s].rolls = can_roll(cascade, &cascade->slots[s]);
    for (int p = 0; p < count; p++)
        cascade->parts[p].sets_pace = !(cascade->slots[cascade->parts[p].output.slot].readers >> p >> 1);
    choose_in_place_pair(cascade);
    return true;
}

int64_t cascade_pack_rings(const Cascade *cascade, const CascadeNeeds *needs, int region, Storage *rings) {
    int order[MAX_CASCADE_BUFFERS], count = 0;
    int64_t bytes[MAX_CASCADE_BUFFERS] = {0}, total = 0;
    for (int s = 0; s < cascade->slot_count; s++) {
        int buffer = cascade->slots[s].buffer;
        if (!cascade->slots[s].rolls)
            continue;
        rings[s] = (Storage){.region = region,
                             .layout = cascade->storage[buffer].layout,
                             .ring_lines = (int32_t)max64(needs->ring_lines[s], 1),
                             .ring_axis = cascade->group.axis};
        bytes[s] = storage_bytes(cascade->flow, buffer, &rings[s]);
        order[count++] = s;
    }
    sort_by_falling_key(order, count, bytes);
    for (int i = 0; i < count; i++) {
        int s = order[i];
        for (int j = 0; j < i; j++) {
            int other = order[j];
            bool clash = (needs->full_together[s] >> other | needs->full_together[other] >> s) & 1;
            if (clash && rings[s].offset < rings[other].offset + bytes[other] &&
                rings[other].offset < rings[s].offset + bytes[s]) {
                rings[s].offset = rings[other].offset + bytes[other];
                j = -1; // the new place may clash with one that was passed
            }
        }
        total = max64(total, rings[s].offset + bytes[s]);
    }
    return total;
}
