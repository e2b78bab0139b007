// Finds the laps of a long operation, and skips them. core/lap.h says what they are.
#pragma once

#include "sim/timing/core/lap.h"
#include "sim/timing/pipeline/state.h"

// With fewer block positions left, an operation ends before it has settled and gone round twice.
enum { FEWEST_POSITIONS_TO_WATCH = 8 };

// What one call of pipeline_run remembers. Only `is_on` needs a first value.
typedef struct {
    bool is_on;      // a lap may have begun
    Pipeline start;  // the state then
    int64_t longest; // in block positions; if none is found within so many, a later start is tried
    BeatLog log;
} LapWatch;

// For the end of a cycle in which the input unit has come to a new block position.
void watch_for_laps(LapWatch *watch, Pipeline *timing, int64_t until);

// positions.c: whether the jobs at two block positions, numbered row by row, ask the same of the units and ports.
bool positions_are_alike(const TimingMachine *machine, const KernelPlan *plan, int64_t one, int64_t other);

// The whole depth of the OFM at that position.
Box position_box(const KernelPlan *plan, int64_t position);
