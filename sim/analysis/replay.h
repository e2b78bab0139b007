// The timing engine at any cycle of an inference, and what its units did over any span. It keeps snapshots of the
// engine and runs on from the nearest. Cycles count through all the streams.
#pragma once

#include "sim/simulator.h"
#include "sim/timing/timing.h"

typedef struct Replay Replay;

// `result` must have the timing of a run on this platform. All three must outlive the replay.
Replay *replay_create(Arena *arena, const Image *compiled, const Platform *platform, const RunResult *result);

// Operations and `since` are the stream's own.
typedef struct {
    int stream; // NO_STREAM if nothing was timed
    UnitState units[UNIT_COUNT];
    TimingProgress progress;
} UnitSnapshot;

UnitSnapshot replay_moment(const Replay *replay, int64_t cycle);

typedef float CauseShares[UNIT_COUNT][CAUSE_COUNT];

typedef struct {
    int stream;
    TimingEvent event; // an EVENT_STATE, in the inference's cycles
} StateSpan;

// Cycles [from, to) in equal columns.
typedef struct {
    int64_t from, to;
    int column_count;
    CauseShares *columns;  // the part of each column that each unit spent on each cause other than CAUSE_IDLE
    LIST(StateSpan) spans; // empty unless there are few enough to tell apart
} Activity;

// There are fewer columns than `most_columns` if there are fewer cycles.
Activity replay_activity(Arena *arena, const Replay *replay, int64_t from, int64_t to, int most_columns);
