// Turns a plan's buffers into items for the allocator, with a group as the unit of time, and takes its answers back.
#include "compiler/schedule/plan/allocate.h"
#include "compiler/schedule/plan/plan.h"

#include "common/base/integers.h"

int *groups_of_parts(Arena *arena, const Plan *plan, int part_count) {
    int *group_of = NEW_ARRAY(arena, int, part_count + 2) + 1;
    group_of[-1] = -1;
    group_of[part_count] = plan->groups.count;
    for (int g = 0; g < plan->groups.count; g++)
        for (int i = 0; i < plan->groups.items[g].group.count; i++)
            group_of[plan->groups.items[g].group.first + i] = g;
    return group_of;
}

// Items are numbered as the buffers are. Then each group has one for its rolling buffers, and then one for the
// constants that it counts on staging.
typedef struct {
    Plan *plan;
    Occupancy occupancy;
    int buffer_count;
    Item *items;
    uint8_t *regions;
    int *ring_groups;      // for each buffer that rolls
    int *in_place_outputs; // for each group
    Storage *storage;      // the plan's, as it will be
    SearchMemo *memo;
} PlanItems;

static void add_cascade_items(PlanItems *placement, int g) {
    const Occupancy *occupancy = &placement->occupancy;
    Cascade cascade;
    CascadeNeeds needs = {0};
    cascade_init(&cascade, occupancy->flow, occupancy->storage, placement->plan->groups.items[g].group);
    cascade_walk(&cascade, &needs, NULL, NULL);
    if (cascade.in_place_output >= 0 && occupancy->reuses_inputs) {
        // The rings are sized for both directions, so that the allocator is free to put the output on either side.
        Item *output =
            &placement->items[placement->in_place_outputs[g] = cascade.slots[cascade.in_place_output].buffer];
        output->overwrites = cascade.slots[cascade.in_place_input].buffer;
        output->lead_below = needs.lead;
        needs.lead = 0;
        cascade.group.backwards = true;
        cascade_walk(&cascade, &needs, NULL, NULL);
        output->lead_above = needs.lead;
    }
    Storage rings[MAX_CASCADE_BUFFERS];
    int64_t bytes = cascade_pack_rings(&cascade, &needs, occupancy->region, rings);
    placement->items[placement->buffer_count + g] = (Item){bytes, ADDRESS_ALIGNMENT, g, g, .overwrites = NO_ITEM};
    placement->regions[placement->buffer_count + g] = bytes ? occupancy->region : REGION_CONSTANTS;
    for (int s = 0; s < cascade.slot_count; s++)
        if (cascade.slots[s].rolls) {
            int buffer = cascade.slots[s].buffer;
            placement->storage[buffer] = rings[s];
            placement->regions[buffer] = REGION_CONSTANTS; // it needs no item of its own
            placement->ring_groups[buffer] = g;
        }
}

static void add_items(Arena *arena, const Planner *planner, PlanItems *placement) {
    const Flow *flow = planner->flow;
    const Plan *plan = placement->plan;
    int *group_of = groups_of_parts(arena, plan, flow->program->parts.count);
    int exposed_alignment = (int)max64(planner->options->cpu_tensor_alignment, ADDRESS_ALIGNMENT);
    for (int b = 0; b < placement->buffer_count; b++) {
        if (!is_computed(flow, b))
            continue;
        const BufferFlow *use = &flow->buffers[b];
        placement->regions[b] = plan->storage[b].region;
        placement->items[b] =
            (Item){storage_bytes(flow, b, &plan->storage[b]), use->exposed ? exposed_alignment : ADDRESS_ALIGNMENT,
                   group_of[use->first], group_of[use->last], .overwrites = NO_ITEM};
    }
    for (int g = 0; g < plan->groups.count; g++) {
        const Group *group = &plan->groups.items[g].group;
        placement->in_place_outputs[g] = NO_BUFFER;
        int input = group->stripe ? NO_BUFFER : in_place_input(&placement->occupancy, group->first);
        if (group->stripe) {
            add_cascade_items(placement, g);
        } else if (input != NO_BUFFER) {
            Item *output = &placement->items[flow->program->parts.items[group->first].output.buffer];
            output->overwrites = input;
            output->coincides = true;
        }
    }
}

// Above the maps' peak, `limit` leaves room at all times. A group that needs more has its room placed with the maps.
static bool reserve_for_constants(PlanItems *placement, int64_t limit) {
    const Plan *plan = placement->plan;
    bool reserves = false;
    for (int g = 0; g < plan->groups.count; g++) {
        int64_t bytes = round_up(plan->groups.items[g].constant_bytes, ADDRESS_ALIGNMENT);
        if (bytes <= max64(limit - plan->peak, 0) || plan->groups.items[g].stays)
            continue;
        int item = placement->buffer_count + plan->groups.count + g;
        placement->items[item] = (Item){bytes, ADDRESS_ALIGNMENT, g, g, .overwrites = NO_ITEM};
        placement->regions[item] = placement->occupancy.region;
        reserves = true;
    }
    return reserves;
}

static int64_t allocate_region(Arena *arena, PlanItems *placement, int region, int64_t goal, int effort) {
    int total = placement->buffer_count + 2 * placement->plan->groups.count, count = 0;
    Item *items = NEW_ARRAY(arena, Item, total);
    int *renumbered = NEW_ARRAY(arena, int, total);
    for (int i = 0; i < total; i++)
        if (placement->regions[i] == region)
            items[renumbered[i] = count++] = placement->items[i];
    for (int i = 0; i < count; i++)
        items[i].overwrites = items[i].overwrites == NO_ITEM ? NO_ITEM : renumbered[items[i].overwrites];
    int64_t bytes = allocate(items, count, goal, effort, placement->memo);
    for (int i = 0; i < total; i++)
        if (placement->regions[i] == region)
            placement->items[i].offset = items[renumbered[i]].offset;
    return bytes;
}

// If the maps do not fit `limit` beside the room for constants, the constants must make do with what holes there are.
static int64_t allocate_fast_region(Arena *arena, PlanItems *placement, int64_t limit, int effort) {
    const Plan *plan = placement->plan;
    int region = placement->occupancy.region, maps = placement->buffer_count + plan->groups.count;
    if (!reserve_for_constants(placement, limit) || allocate_region(arena, placement, region, limit, effort) > limit) {
        memset(placement->regions + maps, REGION_CONSTANTS, (size_t)plan->groups.count);
        return allocate_region(arena, placement, region, plan->peak, effort);
    }
    int64_t end = 0;
    for (int i = 0; i < maps; i++)
        if (placement->regions[i] == region)
            end = max64(end, placement->items[i].offset + placement->items[i].bytes);
    return end;
}

// The bytes that live together bound a region that has no limit of its own.
static int64_t busiest_time(Arena *arena, const Planner *planner, const Plan *plan, uint8_t region) {
    Occupancy occupancy = occupancy_of(arena, planner->flow, plan->storage, region, false);
    int64_t bytes = occupancy.born[0];
    for (int p = 0; p < planner->flow->program->parts.count; p++)
        bytes = max64(bytes, bytes_alive(&occupancy, p, 1));
    return bytes;
}

void place_plan(const Planner *planner, Plan *plan, int64_t limit) {
    Arena scratch = {0};
    int buffers = planner->flow->program->buffers.count, groups = plan->groups.count;
    PlanItems placement = {plan,
                           planner_occupancy(&scratch, planner, plan->storage),
                           buffers,
                           NEW_ARRAY(&scratch, Item, buffers + 2 * groups),
                           NEW_ARRAY(&scratch, uint8_t, buffers + 2 * groups),
                           NEW_ARRAY(&scratch, int, buffers),
                           NEW_ARRAY(&scratch, int, groups),
                           copy_storage(planner, plan->storage),
                           planner->costs->memo};
    add_items(&scratch, planner, &placement);
    for (int region = REGION_ARENA; region <= REGION_PERSISTENT; region++) {
        int effort = planner->options->effort;
        plan->region_bytes[region] =
            region == planner->costs->fast_region
                ? allocate_fast_region(&scratch, &placement, limit, effort)
                : allocate_region(&scratch, &placement, region, busiest_time(&scratch, planner, plan, region), effort);
    }
    for (int b = 0; b < buffers; b++) {
        Storage *storage = &placement.storage[b];
        storage->offset += placement.items[storage->ring_lines ? buffers + placement.ring_groups[b] : b].offset;
    }
    for (int g = 0; g < groups; g++) {
        if (placement.in_place_outputs[g] == NO_BUFFER)
            continue;
        const Item *output = &placement.items[placement.in_place_outputs[g]],
                   *input = &placement.items[output->overwrites];
        bool apart = output->offset >= input->offset + input->bytes || input->offset >= output->offset + output->bytes;
        plan->groups.items[g].group.backwards = !apart && input->offset - output->offset < output->lead_below;
    }
    plan->storage = placement.storage;
    arena_free(&scratch);
}
