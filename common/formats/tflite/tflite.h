// TensorFlow Lite's model files.
#pragma once

#include "common/graph/graph.h"

bool is_tflite(Bytes file);

// The model as the file has it, pointing into `file`. Its indices are valid, but its open shapes are not worked out and
// it is not validated: tflite_read, in common/image/load.h, does both.
bool tflite_parse(Arena *arena, Bytes file, Model *model, Error *error);

// Of a parsed tensor: the last axis that it was exported with no extent for, or -1; and whether it has no axes at all.
int tflite_last_open_axis(const Tensor *tensor);
bool tflite_omits_shape(const Tensor *tensor);

// Constants are 16-byte aligned in the file, and tensors whose `data` is the same pointer share a buffer.
bool tflite_write(Arena *arena, const Model *model, Bytes *file, Error *error);
