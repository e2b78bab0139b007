// The transfers that bring constants closer before they are needed: tables into the NPU, weights and operands into
// whatever the feature maps leave free of the fast region.
#pragma once

#include "compiler/schedule/realise/tiles.h"

typedef struct {
    int after; // the tile behind which it is issued; the one before a stream's first tile for that stream's start
    int user;  // the first tile that needs it
    int chunk;
    int64_t skip, bytes; // the piece of the chunk
    uint8_t region;
    int64_t address;
} Fetch;

typedef LIST(Fetch) FetchList;

typedef struct {
    FetchList tables, constants; // each in the order of issue
    uint8_t *table_indices;      // for each tile
    int64_t *addresses;          // for each tile, where its stageable chunk is, or NOT_STAGED
    int64_t end;                 // of the highest fetch in the fast region
} Fetches;

// Ways to differ from what the prefetcher would do for a tile.
typedef enum {
    OVERRIDE_FROM_TOP = 1, // take the highest place, not the lowest
    OVERRIDE_STAGING = 2,  // stage what it would not, or the other way round
    OVERRIDE_SOONER = 4,   // issue the fetch a tile sooner, even if the port is still busy
    OVERRIDE_LATER = 8,
} PrefetchOverride;

typedef struct {
    int64_t limit;            // of the fast region
    bool eager;               // stage whatever can start early, even if that tile alone would finish sooner without
    double pace;              // how much longer than expected to suppose that a transfer takes
    const uint8_t *overrides; // for each tile, or NULL
} PrefetchPolicy;

// tables.c
void fetch_tables(Arena *arena, const NpuConfig *npu, const Tiling *tiling, Fetches *fetches);

// prefetch.c; the tables come first.
void prefetch_constants(Arena *arena, const Planner *planner, const Plan *plan, const Tiling *tiling,
                        PrefetchPolicy policy, Fetches *fetches);
