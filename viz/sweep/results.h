// Each point's result is a small file of its own, named by the point's key. That is all there is to resuming a sweep,
// and to sharing one out among machines.
#pragma once

#include "viz/sweep/points.h"

// Fills in the result if the folder has it. One from another build of this version counts only with `any_build`.
void point_recall(Arena *arena, const Sweep *sweep, Point *point, bool any_build);

// Compiles and simulates one point, and saves nothing.
void point_compute(Arena *arena, const Sweep *sweep, Point *point);

// Compiles and simulates those of `count` points that are pending, in parallel, saving each result as it comes.
bool points_compute(Arena *arena, const Sweep *sweep, Point *points, int count, Error *error);
