#include "compiler/schedule/steps.h"

#include "common/base/integers.h"
#include "compiler/schedule/candidates.h"

typedef struct {
    Arena *arena;
    const Planner *planner;
    const Plan *plan;
    Steps *steps;
    const bool *scales_apart; // for each part
} Unrolling;

// The steps of an unrolled recurrent layer have one filter, and each has scales of its own.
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
} Lead;

static Lead lead_block(const Unrolling *unrolling, const Part *part, Box box, bool staged, int32_t max_depth) {
    Operation operation = describe(unrolling, part, box, NULL);
    BlockRequest request = {staged, true, max_depth, NULL};
    return (Lead){box.extent, choose_block(unrolling->planner->costs, part, &operation, request)};
}

static void add_chunks(const Unrolling *unrolling, const Part *part, Box box, PlannedStep *step) {
    const Program *program = unrolling->planner->flow->program;
    CostModel *costs = unrolling->planner->costs;
    Constants *constants = &unrolling->steps->constants;
    const View *inputs[2];
    for (int i = 0, count = part_inputs(part, inputs); i < count; i++) {
        const Buffer *buffer = &program->buffers.items[inputs[i]->buffer];
        if (buffer->constant)
            step->chunks[i] = constants_add_plain(constants, (Bytes){buffer->constant, (size_t)buffer->bytes});
        if (inputs[i] == stageable_operand(program, part))
            step->stageable = i;
    }
    if (part->arithmetic.function == FUNCTION_TABLE)
        step->chunks[ROLE_TABLE] = constants_add_plain(constants, part->table);
    if (part->filter || part->scales) {
        Operation operation = step->operation;
        apply_block(costs->npu, &operation, &step->staged);
        estimate_weights(costs, part, &operation);
        bool apart = unrolling->scales_apart[step->part];
        step->chunks[ROLE_WEIGHTS] =
            constants_add_weights(constants, part->filter, apart ? NULL : part->scales, box.c, &operation);
        if (apart)
            step->chunks[ROLE_SCALES] = constants_add_weights(constants, NULL, part->scales, box.c, &operation);
    }
}

// All steps of a part keep the lead block's depth and traversal, so that its weights are encoded once.
static void add_step(const Unrolling *unrolling, int index, Box box, const int32_t *ring_origins, bool staged,
                     const Lead *lead) {
    const Part *part = &unrolling->planner->flow->program->parts.items[index];
    CostModel *costs = unrolling->planner->costs;
    PlannedStep step = {index, part->on_cpu, staged, .chunks = {NO_CHUNK, NO_CHUNK, NO_CHUNK, NO_CHUNK, NO_CHUNK},
                        .stageable = ROLE_WEIGHTS};
    if (!part->on_cpu) {
        step.operation = describe(unrolling, part, box, ring_origins);
        bool has_choice = costs->can_stage &&
                          (part->filter || part->scales || stageable_operand(unrolling->planner->flow->program, part));
        step.staged = step.direct = lead->choice;
        if (memcmp(&box.extent, &lead->output, sizeof box.extent) != 0)
            step.staged = step.direct =
                choose_block(costs, part, &step.operation, (BlockRequest){staged, true, 0, &lead->choice});
        if (has_choice)
            *(staged ? &step.direct : &step.staged) =
                choose_block(costs, part, &step.operation, (BlockRequest){!staged, true, 0, &lead->choice});
        add_chunks(unrolling, part, box, &step);
    }
    PUSH(unrolling->arena, &unrolling->steps->steps, step);
}

static void add_whole_part(const Unrolling *unrolling, const PlannedGroup *planned, int64_t limit,
                           int64_t slice_bytes) {
    int index = planned->group.first;
    const Part *part = &unrolling->planner->flow->program->parts.items[index];
    Box box = whole_output(part);
    if (part->on_cpu) {
        add_step(unrolling, index, box, NULL, false, NULL);
        return;
    }
    int64_t spare = limit - planned->bytes, depth = box.extent.depth;
    int64_t bytes =
        part->filter && unrolling->planner->costs->can_stage ? part_constant_bytes(unrolling->planner, part) : 0;
    // With room for three slices, one can always load however the other two lie.
    int64_t fitting = bytes ? max64(spare / 3 * depth / bytes / BRICK_DEPTH, 1) * BRICK_DEPTH : depth;
    bool staged = planned->staged;
    bool slices = bytes && slice_bytes && bytes * min64(2 * BRICK_DEPTH, depth) / depth <= spare;
    int32_t max_depth = slices && staged && fitting < min64(depth, LIMIT_BLOCK_DEPTH) ? (int32_t)fitting : 0;
    Lead lead = lead_block(unrolling, part, box, staged, max_depth);
    int64_t channels = depth;
    if (slices && min64(fitting, slice_bytes * depth / bytes) < depth) {
        int64_t blocks = divide_up(depth, lead.choice.block.depth);
        int64_t blocks_each = max64(min64(fitting, slice_bytes * depth / bytes) / lead.choice.block.depth, 1);
        channels = divide_up(blocks, divide_up(blocks, blocks_each)) * lead.choice.block.depth;
    }
    for (box.c = 0; box.c < depth; box.c += box.extent.depth) {
        box.extent.depth = (int32_t)min64(channels, depth - box.c);
        unrolling->steps->slices += box.c > 0;
        add_step(unrolling, index, box, NULL, staged, &lead);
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

    // A part's middle stripe is of the usual height, so that one leads.
    Lead leads[MAX_CASCADE_PARTS];
    int32_t seen[MAX_CASCADE_PARTS] = {0};
    FOR_EACH (stripe, &stripes) {
        int i = stripe->part - group->first;
        if (seen[i]++ == (needs.stripe_counts[i] - 1) / 2)
            leads[i] =
                lead_block(unrolling, &parts[stripe->part],
                           stripe_box(&parts[stripe->part], group->axis, stripe->lines), planned->staged >> i & 1, 0);
    }
    FOR_EACH (stripe, &stripes) {
        int i = stripe->part - group->first;
        add_step(unrolling, stripe->part, stripe_box(&parts[stripe->part], group->axis, stripe->lines),
                 stripe->ring_origins, planned->staged >> i & 1, &leads[i]);
    }
    arena_free(&scratch);
}

Steps unroll_plan(Arena *arena, const Planner *planner, const Plan *plan, int64_t limit, int64_t slice_bytes) {
    Steps steps = {.constants = {.arena = arena, .npu = planner->costs->npu}};
    Unrolling unrolling = {arena, planner, plan, &steps, find_scales_apart(arena, planner->flow->program)};
    FOR_EACH (planned, &plan->groups) {
        if (planned->group.stripe)
            add_cascade(&unrolling, planned);
        else
            add_whole_part(&unrolling, planned, limit, slice_bytes);
    }
    return steps;
}

Operation step_operation(const CostModel *costs, const Steps *steps, int index, int64_t address) {
    const PlannedStep *step = &steps->steps.items[index];
    Operation operation = step->operation;
    apply_block(costs->npu, &operation, address == NOT_STAGED ? &step->direct : &step->staged);
    for (ChunkRole role = ROLE_INPUT; role <= ROLE_SCALES; role++) {
        if (step->chunks[role] == NO_CHUNK)
            continue;
        bool staged = role == step->stageable && address != NOT_STAGED;
        uint8_t region = staged ? costs->fast_region : REGION_CONSTANTS;
        int64_t offset = staged ? address : steps->constants.chunks.items[step->chunks[role]].offset;
        if (role >= ROLE_WEIGHTS) {
            bind_weights(&steps->constants, step->chunks[role], region, offset, &operation);
        } else {
            FeatureMap *map = role == ROLE_INPUT ? &operation.ifm : &operation.ifm2;
            map->region = region;
            map->base[0] += offset;
        }
    }
    return operation;
}

void step_change_block(const Planner *planner, Steps *steps, int index, bool staged, const BlockChoice *choice) {
    PlannedStep *step = &steps->steps.items[index];
    const Part *part = &planner->flow->program->parts.items[step->part];
    BlockChoice *own = staged ? &step->staged : &step->direct, *other = staged ? &step->direct : &step->staged;
    bool reorders = part->filter &&
                    (choice->block.depth != own->block.depth || choice->part_kernel_first != own->part_kernel_first);
    *own = *choice;
    if (!reorders)
        return;
    *other = choose_block(planner->costs, part, &step->operation, (BlockRequest){!staged, true, 0, choice});
    Operation operation = step->operation;
    apply_block(planner->costs->npu, &operation, choice);
    estimate_weights(planner->costs, part, &operation);
    constants_reorder(&steps->constants, step->chunks[ROLE_WEIGHTS], &operation);
}
