// TensorFlow Lite's model files.
#pragma once

#include "common/graph/graph.h"

bool is_tflite(Bytes file);

// Reads and validates a .tflite. The model points into `file`, which must outlive it.
bool tflite_read(Arena *arena, Bytes file, Model *model, Error *error);

// Constants are 16-byte aligned in the file, and tensors whose `data` is the same pointer share a buffer.
bool tflite_write(Arena *arena, const Model *model, Bytes *file, Error *error);
