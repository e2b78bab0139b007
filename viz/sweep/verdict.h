// What a sweep's results mean: the front, the limits, the choice, and what to do if there is none.
#pragma once

#include "viz/sweep/points.h"

// Marks each point that no other of its model beats in NPU size, time, SRAM and, where both have it, energy.
void sweep_mark_front(Sweep *sweep);

typedef enum { LIMITS_MISSED, LIMITS_UNDECIDED, LIMITS_MET } LimitVerdict;

bool sweep_has_limits(const Sweep *sweep);
LimitVerdict limit_verdict(const Sweep *sweep, const Point *point);

// For each model, the fastest point of the smallest NPU that meets the limits, or NULL.
const Point **sweep_choose(Arena *arena, const Sweep *sweep);
void sweep_tell_choice(Arena *arena, const Sweep *sweep, const Point *const *chosen, cJSON *report);

// Fails with ERROR_CHECK if a point failed or a model has no choice. Any advice in the message has been tried.
bool sweep_judge(Arena *arena, const Sweep *sweep, const Point *const *chosen, Error *error);
