// The one judge of a schedule: the timing engine, on its whole streams.
#pragma once

#include "compiler/schedule/realise/realise.h"

typedef struct {
    int64_t cycles; // for which it is the oldest unfinished operation; waits for a fetch are not among them
    int64_t command_bytes;
} TileTiming;

// The cycles of all streams. `timings` has an entry for each tile, or is NULL.
int64_t evaluate(const NpuConfig *npu, const Platform *platform, const Tiling *tiling, const Realisation *realisation,
                 TileTiming *timings);
