#pragma once

#include "viz/sweep/points.h"

// An SVG with a panel for each model: time against SRAM, a colour for each NPU, and the limits if there are any.
void sweep_write_plot(Arena *arena, FILE *stream, const Sweep *sweep);
