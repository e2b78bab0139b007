// A plan says which parts run together and in what stripes, and where every computed buffer lies.
#pragma once

#include "compiler/cost/cost.h"
#include "compiler/schedule/plan/occupancy.h"

typedef struct {
    Group group;
    int64_t bytes;          // of the fast region, for feature maps
    int64_t constant_bytes; // and for the staged constants that its cycles count on
    uint32_t staged;        // bit n: those of its part n
    bool stays;             // they are fetched once for several groups, so they need the same room in all
} PlannedGroup;

typedef struct {
    LIST(PlannedGroup) groups;
    Storage *storage;    // for each buffer
    int64_t cycles;      // estimated
    int64_t peak;        // the most bytes that a group needs
    int64_t least_limit; // the same with the constants that they count on staging
    int64_t region_bytes[REGION_COUNT];
} Plan;

typedef struct {
    Arena *arena;
    const CompileOptions *options;
    const Flow *flow;
    CostModel *costs;
    Storage *storage;     // each buffer's region, and its layout while no memory is spent on padding bricks
    int64_t *brick_gains; // for each buffer, the cycles that padded bricks would save
    struct Candidates *candidates;
} Planner;

static inline Occupancy planner_occupancy(Arena *arena, const Planner *planner, const Storage *storage) {
    return occupancy_of(arena, planner->flow, storage, planner->costs->fast_region,
                        is_enabled(planner->options, SWITCH_REUSE_INPUTS));
}

// A box of the part, on buffers that are kept whole as the planner has them now.
static inline Operation planner_operation(const Planner *planner, const Part *part, Box box) {
    Storage operands[PART_OPERANDS];
    operand_storage(part, planner->storage, operands);
    return describe_operation(planner->costs->npu, planner->flow, part, box, operands);
}

static inline Storage *copy_storage(const Planner *planner, const Storage *storage) {
    return arena_copy(planner->arena, storage, planner->flow->program->buffers.count * sizeof(Storage));
}

// layout.c
// Where a buffer lies, unless it spills from a dedicated SRAM to the arena.
uint8_t home_region(const Flow *flow, const CompileOptions *options, int buffer);
Planner planner_create(Arena *arena, const CompileOptions *options, const Flow *flow, CostModel *costs);
// A planner whose maps lie in padded bricks wherever those gain more than `negligible` cycles.
// NULL if the plan has all of them.
Planner *planner_with_padding(const Planner *planner, const Plan *plan, int64_t negligible);
// About the size of the part's weights, scale records or stageable operand.
int64_t part_constant_bytes(const Planner *planner, const Part *part);
// Spends what the plan leaves of `limit` on padded bricks.
void pad_bricks(const Planner *planner, Plan *plan, int64_t limit);

// place.c
// Gives every buffer its offset, and every cascade its direction. The room for staged constants is placed with
// the maps, if all can stay within `limit`. Otherwise the maps take as little as they can.
void place_plan(const Planner *planner, Plan *plan, int64_t limit);
// The index of each part's group. It also has entries at -1 and at `part_count`, for the caller.
int *groups_of_parts(Arena *arena, const Plan *plan, int part_count);

// peak_text.c
// The largest buffers at the memory peak.
const char *plan_peak_text(Arena *arena, const Flow *flow, const Plan *plan);
