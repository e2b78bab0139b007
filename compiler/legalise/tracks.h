// Where a resize samples its input along one axis, and how few windows can cover that.
#pragma once

#include "compiler/ir/geometry.h"

// input[low] + (input[low + 1] - input[low]) * fraction / denominator
typedef struct {
    int32_t low, fraction;
} Sample;

typedef struct {
    int32_t count, denominator;
    Sample *samples;
    double error; // the furthest that the source's position, where it uses floats, is from the exact one
} Sampling;

// Output i is input i.
Sampling identity_sampling(Arena *arena, int32_t count);

// Evenly spaced outputs with one fraction, whose inputs are evenly spaced too: what one window can compute.
typedef struct {
    Run outputs, inputs;
    int32_t fraction;
} Track;

typedef LIST(Track) TrackList;

// Covers every output with few tracks.
TrackList sampling_tracks(Arena *arena, const Sampling *sampling);
