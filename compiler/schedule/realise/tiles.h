// A plan unrolled into tiles, in order. A tile is the box of a part's output that one kernel operation computes: all of
// it, a stripe, or a slice of its channels. A CPU operator counts as one tile.
#pragma once

#include "compiler/emit/constants.h"
#include "compiler/schedule/plan/plan.h"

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
} Tile;

static inline int stageable_chunk(const Tile *tile) {
    return tile->chunks[tile->stageable];
}

typedef struct {
    LIST(Tile) tiles;
    Constants constants;
    int slices; // how many tiles there are because weights were sliced
} Tiling;

// A part that runs whole is cut along its depth into slices of about `slice_bytes` of weights, if it has room to stage
// them under `limit`, so that one slice can fetch while another is used.
Tiling unroll_plan(Arena *arena, const Planner *planner, const Plan *plan, int64_t limit, int64_t slice_bytes);

enum { NOT_STAGED = -1 };

// The tile's operation but for its table and BLOCKDEP, with its stageable chunk at `address` of the fast region.
Operation tile_operation(const CostModel *costs, const Tiling *tiling, int index, int64_t address);

// Replaces the staged or the direct block. Another depth or traversal is only for a tile that has its weights to
// itself.
void tile_change_block(const Planner *planner, Tiling *tiling, int index, bool staged, const BlockChoice *choice);
