#pragma once

#include "viz/request/samples.h"

// Runs the reference interpreter `repeat` times on each sample, each time from the model's initial state.
bool reference_run_samples(Arena *arena, const Arguments *arguments, const NpusimModel *source, const Samples *inputs,
                           int repeat, Samples *outputs, Error *error);
