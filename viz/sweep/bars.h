// The plot that compares platforms: a bar of time for each, under its name.
#pragma once

#include "viz/sweep/points.h"

// Whether each platform has just one point for each model.
bool suits_bars(const Sweep *sweep);

int bars_height(const Sweep *sweep);
void draw_bars(Arena *arena, FILE *stream, const Sweep *sweep, int model, int width);
