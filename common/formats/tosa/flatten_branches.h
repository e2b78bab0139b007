#pragma once

#include "common/graph/tosa.h"

// Replaces each COND_IF whose blocks call no others, and can run whatever the condition, with the operators of both
// blocks and a SELECT for each output, and drops the blocks that nothing calls then. A single command stream can hold
// that. The model must be valid.
void flatten_branches(Arena *arena, Model *model);
