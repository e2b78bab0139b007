// State that carries on from sample to sample.
#pragma once

#include "viz/request/samples.h"

// Applies --keep-state and --feed-back to the inputs, and counts those that are `fed` back.
bool streaming_connect(Arena *arena, const Arguments *arguments, const Graph *graph, Samples *inputs, int *fed,
                       Error *error);
