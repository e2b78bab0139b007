// A plan unrolled: one step for each kernel operation or CPU operator, in order.
#pragma once

#include "compiler/emit/constants.h"
#include "compiler/schedule/plan.h"

// Scale records travel with their weights, unless other parts use those weights with other records.
typedef enum { ROLE_INPUT, ROLE_INPUT2, ROLE_WEIGHTS, ROLE_SCALES, ROLE_TABLE, ROLE_COUNT } ChunkRole;

typedef struct {
    int part;
    bool on_cpu;
    bool has_room;              // the plan left room for its constants
    Operation operation;        // without its block, and with constant operands at offset 0
    BlockChoice staged, direct; // with its constants in the fast region, and where they are stored
    int chunks[ROLE_COUNT];
    ChunkRole stageable; // the role whose chunk `staged` stands for; it may have none
} PlannedStep;

static inline int stageable_chunk(const PlannedStep *step) {
    return step->chunks[step->stageable];
}

typedef struct {
    LIST(PlannedStep) steps;
    Constants constants;
    int slices; // how many steps there are because weights were sliced
} Steps;

// A part that runs whole is cut along its depth into slices of about `slice_bytes` of weights, if it has room to stage
// them under `limit`, so that one slice can load while another is used.
Steps unroll_plan(Arena *arena, const Planner *planner, const Plan *plan, int64_t limit, int64_t slice_bytes);

enum { NOT_STAGED = -1 };

// The step's operation but for its table and BLOCKDEP, with its stageable chunk at `address` of the fast region.
Operation step_operation(const CostModel *costs, const Steps *steps, int index, int64_t address);

// Replaces the staged or the direct block. Another depth or traversal is only for a step that has its weights to
// itself.
void step_change_block(const Planner *planner, Steps *steps, int index, bool staged, const BlockChoice *choice);
