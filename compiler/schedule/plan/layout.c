// Which region each buffer goes to, and whether it lies in bricks.
#include "compiler/schedule/plan/occupancy.h"
#include "compiler/schedule/plan/plan.h"

#include "common/base/integers.h"

#include <stdlib.h>

static bool any_on_npu(const Program *program, const IntList *parts) {
    FOR_EACH (part, parts)
        if (!runs_on_cpu(&program->parts.items[*part]))
            return true;
    return false;
}

uint8_t home_region(const Flow *flow, const CompileOptions *options, int buffer) {
    const BufferFlow *use = &flow->buffers[buffer];
    if (!is_computed(flow, buffer))
        return REGION_CONSTANTS;
    // A dedicated SRAM is the NPU's alone, and keeps nothing from one of its operators to the next.
    if (!use->shared && !use->spans_cpu)
        return fast_region_of(&options->target);
    if (use->variable && options->separate_persistent_region)
        return REGION_PERSISTENT;
    if (!options->separate_io_regions)
        return REGION_ARENA;
    if (options->joins_blocks) // into one stream
        return use->first < 0 ? REGION_INPUTS : use->last == flow->program->parts.count ? REGION_OUTPUTS : REGION_ARENA;
    if (any_on_npu(flow->program, &use->writers)) // a variable is listed among a stream's inputs
        return use->variable ? REGION_INPUTS : REGION_OUTPUTS;
    return any_on_npu(flow->program, &use->readers) ? REGION_INPUTS : REGION_ARENA;
}

static int64_t cycles_of_parts(const Planner *planner, const IntList *parts) {
    int64_t cycles = 0;
    FOR_EACH (index, parts) {
        const Part *part = &planner->flow->program->parts.items[*index];
        Operation operation = planner_operation(planner, part, whole_output(part));
        cycles +=
            choose_block(planner->costs, part, &operation, (BlockRequest){.staged = true, .simulate = true}).cycles;
    }
    return cycles;
}

static int64_t cycles_around(const Planner *planner, int buffer, Layout layout) {
    const BufferFlow *use = &planner->flow->buffers[buffer];
    planner->storage[buffer].layout = layout;
    return cycles_of_parts(planner, &use->writers) + cycles_of_parts(planner, &use->readers);
}

// Bricks cost memory where they pad the channels, and in a map of one row, whose columns then cannot be overwritten in
// place.
static bool bricks_cost_memory(const BufferFlow *use) {
    return use->extent.depth % BRICK_DEPTH != 0 || (use->extent.height == 1 && use->extent.width > 1);
}

static void choose_layouts(const Planner *planner) {
    const BufferFlow *buffers = planner->flow->buffers;
    int count = planner->flow->program->buffers.count;
    for (int b = 0; b < count; b++)
        planner->storage[b].layout = buffers[b].brickable && buffers[b].extent.depth > BRICK_DEPTH;
    for (int b = 0; b < count; b++) {
        if (!buffers[b].brickable || buffers[b].extent.depth == BRICK_DEPTH)
            continue;
        int64_t gain = cycles_around(planner, b, LAYOUT_NHWC) - cycles_around(planner, b, LAYOUT_NHCWB16);
        planner->storage[b].layout = gain > 0 ? LAYOUT_NHCWB16 : LAYOUT_NHWC;
        planner->brick_gains[b] = bricks_cost_memory(&buffers[b]) ? gain : 0;
    }
    for (int b = 0; b < count; b++)
        if (bricks_cost_memory(&buffers[b]))
            planner->storage[b].layout = LAYOUT_NHWC;
}

Planner planner_create(Arena *arena, const CompileOptions *options, const Flow *flow, CostModel *costs) {
    int count = flow->program->buffers.count;
    Planner planner = {arena,
                       options,
                       flow,
                       costs,
                       NEW_ARRAY(arena, Storage, count),
                       NEW_ARRAY(arena, int64_t, count),
                       .candidates = NULL};
    for (int b = 0; b < count; b++)
        planner.storage[b].region = home_region(flow, options, b);
    if (is_enabled(options, SWITCH_BRICK_LAYOUT))
        choose_layouts(&planner);
    return planner;
}

Planner *planner_with_padding(const Planner *planner, const Plan *plan, int64_t negligible) {
    int count = planner->flow->program->buffers.count;
    Planner *padded = arena_copy(planner->arena, planner, sizeof *planner);
    padded->storage = copy_storage(planner, planner->storage);
    padded->brick_gains = arena_copy(planner->arena, planner->brick_gains, count * sizeof(int64_t));
    padded->candidates = NULL;
    bool forgoes = false;
    for (int b = 0; b < count; b++)
        if (planner->brick_gains[b] > negligible) {
            forgoes |= plan->storage[b].layout == LAYOUT_NHWC;
            padded->storage[b].layout = LAYOUT_NHCWB16;
            padded->brick_gains[b] = 0;
        }
    return forgoes ? padded : NULL;
}

int64_t part_constant_bytes(const Planner *planner, const Part *part) {
    const View *operand = stageable_operand(planner->flow->program, part);
    if (operand)
        return planner->flow->program->buffers.items[operand->buffer].bytes;
    Operation operation = planner_operation(planner, part, whole_output(part));
    BlockChoice choice = choose_block(planner->costs, part, &operation, (BlockRequest){.staged = true});
    apply_block(planner->costs->npu, &operation, &choice);
    return estimate_weights(planner->costs, part, &operation);
}

typedef struct {
    int buffer;
    double gain_per_byte;
} Upgrade;

static int by_gain(const void *a, const void *b) {
    const Upgrade *x = a, *y = b;
    return x->gain_per_byte != y->gain_per_byte ? (x->gain_per_byte < y->gain_per_byte ? 1 : -1)
                                                : x->buffer - y->buffer;
}

// Returns the bytes that the buffer grew by.
static int64_t set_layout(Plan *plan, const Occupancy *occupancy, int buffer, Layout layout) {
    int64_t before = occupied_bytes(occupancy, buffer);
    plan->storage[buffer].layout = layout;
    return occupied_bytes(occupancy, buffer) - before;
}

// `growth` holds what each group's whole buffers have grown by since `occupancy` was summed.
static bool try_bricks(Plan *plan, const Occupancy *occupancy, int buffer, int first, int last, int64_t *growth,
                       int64_t limit) {
    int64_t grown = set_layout(plan, occupancy, buffer, LAYOUT_NHCWB16);
    for (int g = first; g <= last; g++) {
        const PlannedGroup *planned = &plan->groups.items[g];
        int64_t bytes = group_bytes(occupancy, planned->group) + growth[g] + grown;
        if (bytes > planned->bytes && bytes + planned->constant_bytes > limit) {
            set_layout(plan, occupancy, buffer, LAYOUT_NHWC);
            return false;
        }
    }
    for (int g = first; g <= last; g++) {
        growth[g] += grown;
        plan->groups.items[g].bytes = group_bytes(occupancy, plan->groups.items[g].group) + growth[g];
        plan->peak = max64(plan->peak, plan->groups.items[g].bytes);
    }
    return true;
}

void pad_bricks(const Planner *planner, Plan *plan, int64_t limit) {
    Arena scratch = {0};
    const Flow *flow = planner->flow;
    LIST(Upgrade) upgrades = {0};
    for (int b = 0; b < flow->program->buffers.count; b++)
        if (planner->brick_gains[b] > 0) {
            int64_t padding =
                storage_bytes(flow, b, &(Storage){.layout = LAYOUT_NHCWB16}) - storage_bytes(flow, b, &(Storage){0});
            PUSH(&scratch, &upgrades, (Upgrade){b, (double)planner->brick_gains[b] / (double)(padding + 1)});
        }
    if (upgrades.count)
        qsort(upgrades.items, upgrades.count, sizeof(Upgrade), by_gain);
    Occupancy occupancy = planner_occupancy(&scratch, planner, plan->storage);
    int *group_of = groups_of_parts(&scratch, plan, flow->program->parts.count);
    int64_t *growth = NEW_ARRAY(&scratch, int64_t, plan->groups.count);
    FOR_EACH (upgrade, &upgrades) {
        const BufferFlow *use = &flow->buffers[upgrade->buffer];
        if (try_bricks(plan, &occupancy, upgrade->buffer, group_of[use->first], group_of[use->last], growth, limit))
            plan->cycles -= planner->brick_gains[upgrade->buffer];
    }
    arena_free(&scratch);
}
