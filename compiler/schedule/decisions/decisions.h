// A schedule as a plain value: everything that the search decides about a program, and nothing that follows from it.
// It holds no pointer into the program or the search, so it can be written out, changed and read back.
#pragma once

#include "compiler/cost/cost.h"
#include "compiler/schedule/plan/cascade.h"

enum { NOT_STAGED = -1 };

// The box of a part's output that one kernel operation computes: all of it, a stripe, or a slice of its channels. A
// CPU operator counts as one tile.
typedef struct {
    int part;
    Box box;
    int32_t ring_origins[PART_OPERANDS];
    Extent block;
    Traversal traversal;
    int64_t staged_at; // where in the fast region it finds its constants, or NOT_STAGED
} Tile;

// A transfer that stages a tile's constants. It brings them from byte `skip` up to where the next one for the same
// tile starts, or to their end. Later tiles may use the same copy.
typedef struct {
    int after; // the tile behind which it is issued; the one before a stream's first tile for that stream's start
    int user;
    int64_t skip;
} StagingFetch;

typedef struct {
    LIST(Group) groups;
    Storage *storage;           // for each buffer
    LIST(Tile) tiles;           // in the order in which they run
    LIST(StagingFetch) fetches; // in the order of issue, which is that of their users
} Decisions;

// What decisions are about.
typedef struct {
    const CompileOptions *options;
    const Flow *flow;
    CostModel *costs;
} ScheduleSetting;

static inline const Part *part_of_tile(const Flow *flow, const Tile *tile) {
    return &flow->program->parts.items[tile->part];
}

// A tile for each stripe of the group, or one for its whole part. They have no blocks, and nothing is staged.
void add_group_tiles(Arena *arena, const Flow *flow, Group group, Decisions *decisions);

// All of the tile's operation but its block, constants, table and BLOCKDEP.
Operation describe_tile(const ScheduleSetting *setting, const Storage *storage, const Tile *tile);

static inline BlockChoice tile_block(const Tile *tile) {
    return (BlockChoice){tile->block, tile->traversal, 0, 0};
}

static inline void set_tile_block(Tile *tile, const BlockChoice *choice) {
    tile->block = choice->block;
    tile->traversal = choice->traversal;
}

// The groups and the storage never change once they are placed, so the copy shares those.
Decisions decisions_copy(Arena *arena, const Decisions *decisions);

// For decisions with the same groups and storage.
bool decisions_equal(const Decisions *a, const Decisions *b);
