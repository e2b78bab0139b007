// Judges a broken rule of order by the timeline: did the two accesses really meet in the wrong order?
#pragma once

#include "common/isa/dependency.h"
#include "common/target/platform.h"
#include "sim/check/reporter.h"

typedef enum { RACE_NOT_JUDGED, RACE_ORDER_HOLDS, RACE_HAPPENS } RaceVerdict;

typedef struct {
    FindingKind kind;
    int earlier, later; // operations; the same one when its output overlaps its input
    Conflict conflict;
    int fix; // the wait's parameter, or the BLOCKDEP, that would do

    RaceVerdict verdict;
    int64_t earlier_end, later_start; // of the two accesses that meet
} Race;

// Times the stream once, and fills in each race's verdict. One that happens gets the bytes that it spoils. Those
// that `work_limit` comparisons do not settle are not judged.
void judge_races(const NpuConfig *npu, const Platform *platform, const Stream *stream, Race *races, int count,
                 int64_t work_limit);
