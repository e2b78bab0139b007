// What follows from a stream's registers alone, worked out once for the guard and all the checks: where each operation
// reads and writes, and how much work it is. It holds no verdict.
#pragma once

#include "common/image/stream.h"
#include "common/isa/dependency.h"

// How far one access reaches, in the region that the stream names.
typedef struct {
    Access access;
    int region;
    Interval bytes;
} AccessReach;

typedef struct {
    double work; // for the simulator, in about the effort of one multiply-accumulate
    int count;
    const AccessReach *reaches; // of all but its working buffers
} Demand;

typedef struct {
    Arena *arena;
    // Each has one for every operation.
    Demand *demands;
    KnownOperation *operations; // unaliased, and without reads of constants
    const Footprint **spoiled;  // the unused channels of the OFM's last brick, or NULL
} Survey;

// The demand points into `room`.
Demand survey_demand(const NpuConfig *npu, const Operation *operation, AccessReach room[ACCESS_COUNT]);

// The survey lives in `arena`, where the checks may add to it. The stream's aliases must be resolved.
Survey survey_stream(Arena *arena, const NpuConfig *npu, const Stream *stream, const StoreList *stores);
