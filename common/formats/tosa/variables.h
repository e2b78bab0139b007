// In a file, any operator of any block may read or write a variable, in the order in which they are listed. Tensors of
// one name are one variable, and their data is its first value. This leaves the form that tosa.h describes.
#pragma once

#include "common/graph/tosa.h"

bool isolate_variables(Arena *arena, Model *model, Error *error);
