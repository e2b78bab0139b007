// Keeps look-up tables in the NPU's table area, and replaces those used longest ago. There is nothing to decide.
#pragma once

#include "compiler/schedule/realise/tiling.h"

// A transfer out of the constants.
typedef struct {
    int after, user; // as in a StagingFetch
    int chunk;
    int64_t skip, bytes; // the piece of the chunk
    uint8_t region;
    int64_t address;
} Fetch;

typedef LIST(Fetch) FetchList;

typedef struct {
    FetchList fetches; // in the order of issue
    uint8_t *indices;  // for each tile
} TableFetches;

TableFetches fetch_tables(Arena *arena, const NpuConfig *npu, const Decisions *decisions, const Tiling *tiling);
