// What verify leaves for a closer look at a difference: the inputs that show it, and a command that opens the viewer.
#pragma once

#include "compiler/api/details.h"
#include "viz/request/arguments.h"

// It also removes the witnesses that an earlier run left in --output-dir.
bool save_witnesses(Arena *arena, const Arguments *arguments, const SignatureVerdict *result, Error *error);
