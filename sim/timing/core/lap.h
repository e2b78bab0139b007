// A long operation soon settles into laps: runs of jobs after which every unit stands as it did before, only later and
// further on. Laps that will go the same way are skipped, by adding to each member of the state what one lap adds.
//
// One walk over the state does both halves of that, so that they cannot disagree. The first time it compares the
// present with the start of the lap, and lowers `count` to the laps that can be skipped. The second time it skips them.
#pragma once

#include "sim/timing/core/engine.h"

#include <math.h>

typedef struct {
    int64_t start, end; // cycles
    int64_t count;      // of further laps; 0 once anything has been found to differ
    bool is_skipping;
} Lap;

static inline int64_t lap_cycles(const Lap *lap) {
    return lap->end - lap->start;
}

static inline void lap_require(Lap *lap, bool holds) {
    if (!holds && !lap->is_skipping)
        lap->count = 0;
}

// Real numbers that stand for the same amount differ by their rounding errors.
static inline void lap_require_near(Lap *lap, double now, double then) {
    lap_require(lap, fabs(now - then) < ROUNDING_NOISE * ROUNDING_NOISE);
}

// Something that grows by `step` in each lap may grow by no more than `room`.
static inline void lap_limit(Lap *lap, int64_t room, int64_t step) {
    if (step > 0 && !lap->is_skipping && room / step < lap->count)
        lap->count = max64(room / step, 0);
}

// A tally, on which nothing depends.
static inline void lap_tally(const Lap *lap, int64_t *now, int64_t then) {
    if (lap->is_skipping)
        *now += lap->count * (*now - then);
}

static inline void lap_position(Lap *lap, int64_t *now, int64_t then, int64_t step) {
    lap_require(lap, *now - then == step);
    lap_tally(lap, now, then);
}

// A time moves with the laps or stays as it is. One that stays must have passed, or the laps must end before it.
static inline void lap_time(Lap *lap, int64_t *now, int64_t then) {
    if (*now != then)
        lap_position(lap, now, then, lap_cycles(lap));
    else if (then > lap->start && then != TIMING_FOREVER)
        lap_limit(lap, then - 1 - lap->end, lap_cycles(lap));
}

// A time that is only waited for. Once it has come, it does not matter when.
static inline void lap_deadline(Lap *lap, int64_t *now, int64_t then) {
    lap_require(lap, max64(*now - lap->end, 0) == max64(then - lap->start, 0));
    if (lap->is_skipping)
        *now += lap->count * lap_cycles(lap);
}

// The beats that each port has moved since a lap began, at each event. An adapter's periods do not keep step with the
// laps, so this is needed to tell whether its cap will be reached.
enum { MOST_LAP_EVENTS = 2048 };
typedef struct {
    int count;
    struct {
        int64_t time;
        double beats[PORT_COUNT];
    } events[MOST_LAP_EVENTS];
    double beat_rates[PORT_COUNT]; // since the last event
} BeatLog;

// To be called at the end of each cycle with an event. Returns false if the log is full.
static inline bool log_beats(BeatLog *log, const TimingCore *core) {
    if (log->count == MOST_LAP_EVENTS)
        return false;
    __typeof__(&log->events[0]) event = &log->events[log->count++];
    event->time = core->now;
    for (int port = 0; port < PORT_COUNT; port++) {
        event->beats[port] = event[-1].beats[port] + log->beat_rates[port] * (double)(event->time - event[-1].time);
        log->beat_rates[port] = core->ports[port].beat_rate;
    }
    return true;
}

void start_beat_log(BeatLog *log, const TimingCore *core);

// The walks over the clock, the ports and the accounts. The gates come last, as their cost grows with the count.
void lap_core(Lap *lap, TimingCore *core, const TimingCore *then);
void lap_record(Lap *lap, OperationTiming *record, const OperationTiming *then);
void lap_gates(Lap *lap, TimingCore *core, const TimingCore *then, const BeatLog *log);
