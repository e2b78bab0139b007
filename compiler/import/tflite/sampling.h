// Where TFLite's resizes sample their input along one axis, in exact integers.
#pragma once

#include "compiler/import/tflite/importer.h"
#include "compiler/ir/geometry.h"

// input[low] + (input[low + 1] - input[low]) * fraction / denominator
typedef struct {
    int32_t low, fraction;
} Sample;

typedef struct {
    int32_t count, denominator;
    Sample *samples;
    double error; // the furthest that TFLite's position, where it uses floats, is from the exact one
} Sampling;

Sampling nearest_sampling(Arena *arena, int32_t inputs, int32_t outputs, const Options *options);

// TFLite interpolates int8 and int16 at positions of 10 fractional bits, and uint8 in floats.
Sampling bilinear_sampling(Arena *arena, int32_t inputs, int32_t outputs, const Options *options, DataType type);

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
