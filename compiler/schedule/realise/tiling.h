// Gives each tile its operation, and finds the constants that it reads.
#pragma once

#include "compiler/emit/constants.h"
#include "compiler/schedule/decisions/decisions.h"

// Scale records travel with their weights, unless other parts use those weights with other records.
typedef enum { ROLE_INPUT, ROLE_INPUT2, ROLE_WEIGHTS, ROLE_SCALES, ROLE_TABLE, ROLE_COUNT } ChunkRole;

typedef struct {
    bool ends_stream;    // its part is opaque
    Operation operation; // with its block, and with constant operands at offset 0
    int chunks[ROLE_COUNT];
    ChunkRole stageable; // the role whose chunk may be staged; it may have none
} BoundTile;

static inline int stageable_chunk(const BoundTile *tile) {
    return tile->chunks[tile->stageable];
}

typedef struct {
    BoundTile *tiles;
    int count;
    Constants constants; // with the sizes to expect, until they are encoded
} Tiling;

Tiling bind_tiles(Arena *arena, const ScheduleSetting *setting, const Decisions *decisions);

// The tile's operation but for its table and BLOCKDEP, with its stageable chunk at `address` of the fast region.
Operation tile_operation(const CostModel *costs, const Tiling *tiling, int index, int64_t address);

// The tiles during which a buffer holds its addresses.
typedef struct {
    int buffer;
    int64_t start, end;
    int first, last; // -1 and the count of tiles stand for the caller
} Occupant;

typedef LIST(Occupant) OccupantList;

// Those of the fast region, by their first tile.
OccupantList find_occupants(Arena *arena, const ScheduleSetting *setting, const Decisions *decisions);
