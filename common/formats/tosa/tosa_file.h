// .tosa files: the FlatBuffers form of TOSA 1.0.
#pragma once

#include "common/graph/tosa.h"

bool is_tosa_file(Bytes file);

// Reads and validates. The model points into `file`, which must outlive it.
bool tosa_read(Arena *arena, Bytes file, Model *model, Error *error);

// Each tensor needs a name of its own, and so does each graph.
bool tosa_write(Arena *arena, const Model *model, Bytes *file, Error *error);
