// Where TFLite's resizes sample their input along one axis, in exact integers.
#pragma once

#include "compiler/import/tflite/importer.h"
#include "compiler/legalise/tracks.h"

Sampling nearest_sampling(Arena *arena, int32_t inputs, int32_t outputs, const Options *options);

// TFLite interpolates int8 and int16 at positions of 10 fractional bits, and uint8 in floats.
Sampling bilinear_sampling(Arena *arena, int32_t inputs, int32_t outputs, const Options *options, DataType type);

// Looks for the ratio and offset at which the NPU's own resize takes exactly these samples from so many inputs.
bool sampling_ratio(const Sampling *sampling, int32_t inputs, bool is_nearest, ResizeRatio *ratio);
