#pragma once

#include "common/graph/graph.h"

// Reads and validates a .tflite. The model points into `file`, which must outlive it.
bool tflite_read(Arena *arena, Bytes file, Model *model, Error *error);

bool tflite_write(Arena *arena, const Model *model, Bytes *file, Error *error);
