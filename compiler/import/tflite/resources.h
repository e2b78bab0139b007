// Resource variables as variable tensors, which the NPU can read and write in the arena.
#pragma once

#include "compiler/import/tflite/importer.h"

// The model with a variable tensor in place of each handle, and nothing left for VAR_HANDLE and CALL_ONCE to do.
// Operators keep their numbers. It is `source` itself unless that can be done for all its variables.
const Model *hold_resources(Arena *arena, const Model *source, const CompileOptions *options);

// False for any operator but one that hold_resources has rewritten.
bool lower_held_resource(Builder *builder, const Operator *op);
