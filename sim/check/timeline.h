// Judges a broken rule of order by the timeline: did the two accesses really meet in the wrong order?
#pragma once

#include "common/formats/platform.h"
#include "common/isa/dependency.h"
#include "sim/check/reporter.h"

typedef struct {
    FindingKind kind;
    int earlier, later; // operations; the same one when its output overlaps its input
    Conflict conflict;
    int fix; // the wait's parameter, or the BLOCKDEP, that would do

    // The verdict
    bool happens;
    int64_t earlier_end, later_start; // of the two accesses that meet
} Race;

// Times the stream once, and fills in each race's verdict. One that happens gets the bytes that it spoils.
void judge_races(const NpuConfig *npu, const Platform *platform, const Stream *stream, Race *races, int count);
