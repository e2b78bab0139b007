// A sweep is a list of points: each a model and one choice from every list of options.
#pragma once

#include "compiler/api/details.h"
#include "viz/request/arguments.h"

#include <math.h>

typedef enum { POINT_PENDING, POINT_OK, POINT_TOO_BIG, POINT_FAILED, POINT_STATUS_COUNT } PointStatus;

const char *point_status_name(PointStatus status);

typedef struct {
    PointStatus status;
    const char *message; // unless it is OK
    int64_t cycles, macs, sram_bytes, arena_bytes, flash_bytes, cpu_operators, npu_operators;
    int64_t cpu_sram_bytes; // the most that CPU operators add to sram_bytes, in scratch memory and unplanned tensors
    int64_t picojoules;     // if the platform has coefficients
    int64_t cpu_instructions, cpu_left_out; // the CpuEstimate
} PointResult;

typedef struct {
    int model;
    NpusimOptions request; // with this point's choices
    CompileOptions options;
    bool shares_budget; // the budget is --max-sram, and the model's file needs part of it
    uint64_t key;       // of all that the result depends on
    PointResult result;
    bool best; // on the front: see verdict.h
} Point;

typedef struct {
    const Arguments *arguments;
    const NpusimModel **models;
    LIST(Point) points; // by model
    bool compares_platforms;
    double max_seconds, max_sram; // INFINITY where there is no limit
} Sweep;

// Loads the models and lists the points, leaving out the combinations that no system can have.
bool sweep_plan(Arena *arena, const Arguments *arguments, Sweep *sweep, Error *error);

static inline double point_seconds(const Point *point) {
    return (double)point->result.cycles / (point->options.target.platform.clock_mhz * 1e6);
}

// With the estimate for the CPU.
static inline double point_whole_seconds(const Point *point) {
    return target_seconds(&point->options.target, point->result.cycles + point->result.cpu_instructions);
}

// Inferences a second, by that estimate. This and the next are NAN where they are not known.
static inline double point_rate(const Point *point) {
    return point->result.cycles ? 1 / point_whole_seconds(point) : NAN;
}

static inline double point_joules(const Point *point) {
    bool known = point->result.status == POINT_OK && point->options.target.platform.energy.given;
    return known ? (double)point->result.picojoules * 1e-12 : NAN;
}
