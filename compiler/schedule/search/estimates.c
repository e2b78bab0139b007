#include "compiler/schedule/search/estimates.h"

#include "compiler/schedule/plan/shared_filters.h"
#include "compiler/schedule/search/thresholds.h"

#include <math.h>
#include <stdlib.h>

// A few stripes are measured as they are, since their cycles go in steps. More are measured at powers of two.
enum { FEW_STRIPES = 4, POWERS_OF_TWO = 32, STRIPE_SIZES = POWERS_OF_TWO + FEW_STRIPES + 1 };

typedef struct {
    PartEstimate *stripes[AXIS_COUNT]; // of one stripe, by size; all zero until it is measured
    PartEstimate whole;
    int64_t bytes;
} PartFigures;

struct Estimator {
    Arena *arena;
    const Planner *planner;
    PartFigures *parts;
    FilterUsers users;
};

Estimator *estimator_create(Arena *arena, const Planner *planner) {
    Estimator *estimator = NEW(arena, Estimator);
    *estimator = (Estimator){arena, planner, NEW_ARRAY(arena, PartFigures, planner->flow->program->parts.count),
                             find_filter_users(arena, planner->flow->program)};
    return estimator;
}

int64_t direct_read_bytes(const Part *part, Extent output, Extent block, int64_t constant_bytes) {
    bool has_weights = part->filter || part->scales;
    return constant_bytes *
           (has_weights ? divide_up(output.height, block.height) * divide_up(output.width, block.width) : 1);
}

int64_t fetch_overhead(const CostModel *costs) {
    return port_cycles(costs, FETCH_COMMAND_BYTES) + (costs->npu->dmas_in_flight > 1 ? 0 : costs->dma_cycles);
}

int64_t slice_overhead(const CostModel *costs) {
    return fetch_overhead(costs) + port_cycles(costs, TILE_COMMAND_BYTES + SLICE_HEADER_BYTES);
}

int64_t slice_cycles(const CostModel *costs) {
    return LINKS_PER_SLICE * costs->link_cycles;
}

static PartEstimate measure(const Planner *planner, const Part *part, Box box, int64_t bytes) {
    CostModel *costs = planner->costs;
    Operation operation = planner_operation(planner, part, box);
    BlockChoice staged = choose_block(costs, part, &operation, (BlockRequest){.staged = costs->can_stage});
    BlockChoice direct = bytes ? choose_block(costs, part, &operation, (BlockRequest){.staged = false}) : staged;
    bytes = bytes * box.extent.depth / part->output.extent.depth;
    return (PartEstimate){cycles_in_stream(costs, &staged),
                          cycles_in_stream(costs, &direct) + (bytes ? costs->dma_cycles / 2 : 0),
                          reading_cycles(costs, direct_read_bytes(part, box.extent, direct.block, bytes))};
}

static PartFigures *figures_of(Estimator *estimator, int index) {
    const Planner *planner = estimator->planner;
    const Part *part = &planner->flow->program->parts.items[index];
    PartFigures *figures = &estimator->parts[index];
    if (!figures->whole.staged && !part->is_opaque) {
        figures->bytes = planner->costs->can_stage ? part_constant_bytes(planner, part) : 0;
        figures->whole = measure(planner, part, whole_output(part), figures->bytes);
    }
    return figures;
}

static PartEstimate stripe_estimate(Estimator *estimator, int index, Axis axis, int32_t lines, int size) {
    const Part *part = &estimator->planner->flow->program->parts.items[index];
    PartFigures *figures = figures_of(estimator, index);
    if (lines >= lines_of(part->output.extent, axis))
        return figures->whole;
    if (!figures->stripes[axis])
        figures->stripes[axis] = NEW_ARRAY(estimator->arena, PartEstimate, STRIPE_SIZES);
    PartEstimate *estimate = &figures->stripes[axis][size];
    if (!estimate->staged) {
        Box box = whole_output(part);
        *extent_along(&box.extent, axis) = lines;
        *estimate = measure(estimator->planner, part, box, figures->bytes);
    }
    return *estimate;
}

// Stripes between two sizes that are measured lie on the line between them.
static PartEstimate striped_estimate(Estimator *estimator, int index, Axis axis, int32_t stripes) {
    int32_t lines = lines_of(estimator->planner->flow->program->parts.items[index].output.extent, axis);
    if (stripes <= 1)
        return stripes ? figures_of(estimator, index)->whole : (PartEstimate){0};
    if (stripes <= FEW_STRIPES && axis != AXIS_C) {
        int32_t each = (int32_t)divide_up(lines, stripes);
        each = each > 3 ? (int32_t)round_up(each, min64(lines_of(estimator->planner->costs->npu->micro_block, axis), 2))
                        : each;
        PartEstimate one = stripe_estimate(estimator, index, axis, each, POWERS_OF_TWO + stripes);
        int64_t staged = one.staged * lines / each, reading = one.direct_reading * stripes;
        return (PartEstimate){staged, max64(staged + (one.direct - one.staged) * stripes, reading), reading};
    }
    int32_t low = axis == AXIS_C ? BRICK_DEPTH : 1;
    while ((int64_t)2 * low * stripes <= lines)
        low *= 2;
    int64_t high = min64(2 * low, lines), extra = max64(lines - (int64_t)low * stripes, 0), step = max64(high - low, 1);
    PartEstimate thin = stripe_estimate(estimator, index, axis, low, __builtin_ctz(low));
    PartEstimate tall = extra ? stripe_estimate(estimator, index, axis, (int32_t)high, __builtin_ctz(low) + 1) : thin;
    return (PartEstimate){thin.staged * stripes + (tall.staged - thin.staged) * extra / step,
                          thin.direct * stripes + (tall.direct - thin.direct) * extra / step,
                          thin.direct_reading * stripes + (tall.direct_reading - thin.direct_reading) * extra / step};
}

int64_t room_for_weights(int64_t bytes, int64_t channels, int64_t depth) {
    if (channels < depth)
        bytes = bytes * channels / depth + SLICE_HEADER_BYTES;
    return round_up(bytes + bytes / SIZE_MARGIN_DIVISOR, ADDRESS_ALIGNMENT);
}

// Slices of a part's depth need only their own weights, and the next slice's.
static int64_t room_for_slices(const Part *part, int64_t bytes, int64_t channels) {
    int64_t depth = part->output.extent.depth;
    if (!part->filter)
        return round_up(bytes, ADDRESS_ALIGNMENT);
    return 2 * channels < depth ? 2 * room_for_weights(bytes, channels, depth) : room_for_weights(bytes, depth, depth);
}

MemberEstimate estimate_whole_part(Estimator *estimator, int part) {
    const PartFigures *figures = figures_of(estimator, part);
    const Part *whole = &estimator->planner->flow->program->parts.items[part];
    int64_t room = figures->bytes ? room_for_slices(whole, figures->bytes, BRICK_DEPTH) : 0;
    MemberEstimate member = {0, figures->whole, figures->bytes, room, .tiles = !whole->is_opaque};
    member.uses = estimator->users.uses[estimator->users.first_users[part]];
    if (room < figures->bytes) {
        CostModel *costs = estimator->planner->costs;
        Operation operation = planner_operation(estimator->planner, whole, whole_output(whole));
        member.depth = whole->output.extent.depth;
        member.block_depth = choose_block(costs, whole, &operation, (BlockRequest){.staged = true}).block.depth;
        BlockChoice shallow = choose_block(costs, whole, &operation, (BlockRequest){true, .max_depth = BRICK_DEPTH});
        member.shallow = cycles_in_stream(costs, &shallow);
    }
    return member;
}

static double gain_per_byte(const MemberEstimate *member) {
    const PartEstimate *estimate = &member->estimate;
    int64_t gain = estimate->direct - estimate->staged + estimate->direct_reading / READING_WORTH_DIVISOR;
    return (double)gain / (double)(member->room + 1);
}

static int by_gain_per_byte(const void *a, const void *b) {
    const MemberEstimate *x = a, *y = b;
    double lead = gain_per_byte(x) - gain_per_byte(y);
    return lead != 0 ? (lead < 0) - (lead > 0) : x->index - y->index;
}

MemberEstimate *estimate_cascade(Estimator *estimator, Group group, const int32_t *stripe_counts) {
    MemberEstimate *members = NEW_ARRAY(estimator->arena, MemberEstimate, group.count);
    for (int i = 0; i < group.count; i++) {
        int p = group.first + i;
        int64_t bytes = figures_of(estimator, p)->bytes;
        const Part *part = &estimator->planner->flow->program->parts.items[p];
        int64_t room = room_for_slices(part, bytes, group.axis == AXIS_C ? group.stripe : INT32_MAX);
        members[i] = (MemberEstimate){i, striped_estimate(estimator, p, group.axis, stripe_counts[i]), bytes, room,
                                      .tiles = stripe_counts[i]};
    }
    qsort(members, group.count, sizeof *members, by_gain_per_byte);
    return members;
}

static void add_direct(const MemberEstimate *member, PortDemand *demand) {
    demand->work += member->estimate.direct;
    demand->reading += member->estimate.direct_reading;
}

static void add_staged(const CostModel *costs, const MemberEstimate *member, GroupOption *option) {
    option->planned.staged |= 1U << member->index;
    option->planned.constant_bytes += member->room;
    option->demand.work += member->estimate.staged;
    option->demand.fetching += port_cycles(costs, member->bytes) + fetch_overhead(costs);
}

// Stripes across the map each need all the weights, so those that are staged stay for the whole cascade.
static void stage_cascade(const CostModel *costs, const MemberEstimate *members, int64_t room, GroupOption *option) {
    PortDemand *demand = &option->demand;
    int64_t rounds = 1;
    for (const MemberEstimate *member = members; member < members + option->planned.group.count; member++) {
        bool gains = member->bytes && (member->tiles > 1 || member->estimate.direct > member->estimate.staged);
        if (gains && option->planned.constant_bytes + member->room <= room)
            add_staged(costs, member, option);
        else
            add_direct(member, demand);
        rounds = max64(rounds, member->tiles);
    }
    int64_t kept = port_cycles(costs, option->planned.constant_bytes);
    demand->first = max64(min64(kept, demand->fetching) - (demand->work - demand->reading) / rounds, 0);
    demand->room_at_end -= kept;
}

// A slice that is not as deep as the part's best block reads the input more often.
static int64_t cycles_lost_to_slices(const MemberEstimate *member, int64_t slices) {
    int64_t channels = max64(member->depth / slices, BRICK_DEPTH), deep = member->block_depth;
    if (channels >= deep)
        return 0;
    int64_t lost = max64(member->shallow - member->estimate.staged, 0);
    return lost * BRICK_DEPTH * (deep - channels) / (channels * (deep - BRICK_DEPTH));
}

// The first slice is as small as balances its wait against the cost of more slices.
static void stage_in_slices(const CostModel *costs, const MemberEstimate *member, int64_t room, GroupOption *option) {
    PortDemand *demand = &option->demand;
    add_staged(costs, member, option);
    int64_t slices = 1;
    demand->first = demand->fetching;
    if (member->room < member->bytes) {
        int64_t smallest = port_cycles(costs, member->room / 2);
        int64_t balanced = (int64_t)sqrt((double)(slice_overhead(costs) * demand->fetching));
        demand->first = min64(max64(smallest, balanced), demand->fetching);
        slices = divide_up(member->bytes, max64(room / SLICES_IN_ROOM, member->room / 2));
    }
    demand->room_at_end -= demand->fetching / slices;
    demand->fetching += (slices - 1) * slice_overhead(costs);
    demand->work += (slices - 1) * slice_cycles(costs) + cycles_lost_to_slices(member, slices);
}

// Weights that other parts use too are fetched once, and stay.
static void stage_for_good(const CostModel *costs, const MemberEstimate *member, GroupOption *option) {
    add_staged(costs, member, option);
    option->planned.constant_bytes = room_for_weights(member->bytes, 1, 1);
    option->planned.stays = true;
    option->demand.room_at_end -= option->demand.fetching;
    option->demand.fetching /= member->uses;
}

// With room for one slice only, fetching and work take turns.
static void stage_by_turns(const CostModel *costs, const MemberEstimate *member, GroupOption *option) {
    int64_t slices = divide_up(member->bytes, member->room / 2);
    int64_t fetching = port_cycles(costs, member->bytes) + slices * (slice_overhead(costs) + costs->dma_cycles);
    option->planned.staged = 1;
    option->planned.constant_bytes = member->room / 2;
    option->demand.work += member->shallow + fetching + slices * slice_cycles(costs);
    option->demand.reading += fetching;
    option->demand.room_at_end = 0;
}

int group_options(const CostModel *costs, PlannedGroup planned, const MemberEstimate *members, int64_t room,
                  GroupOption options[MOST_GROUP_OPTIONS]) {
    int64_t tiles = 0, free_cycles = port_cycles(costs, min64(room, AMPLE_ROOM));
    for (int i = 0; i < planned.group.count; i++)
        tiles += members[i].tiles;
    GroupOption bare = {planned, {.room = free_cycles, .room_at_end = free_cycles}};
    bare.demand.reading = costs->can_stage ? reading_cycles(costs, tiles * TILE_COMMAND_BYTES) : 0;
    options[0] = options[1] = bare;
    if (planned.group.stripe) {
        stage_cascade(costs, members, room, options);
        return 1;
    }
    if (!tiles) // nothing is fetched across a CPU operator
        options[0].demand.room = options[0].demand.room_at_end = 0;
    add_direct(members, &options[0].demand);
    if (members->bytes && members->uses > 1 && room_for_weights(members->bytes, 1, 1) <= room)
        stage_for_good(costs, members, &options[1]);
    else if (members->bytes && members->room <= room)
        stage_in_slices(costs, members, room, &options[1]);
    else if (members->room < members->bytes && members->room / 2 <= room)
        stage_by_turns(costs, members, &options[1]);
    else
        return 1;
    return 2;
}
