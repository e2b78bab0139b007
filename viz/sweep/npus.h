// The NPUs of a sweep: each one that is named, with each combination of the values of --npu-field.
#pragma once

#include "viz/request/arguments.h"

// Each item is as --accelerator-config takes it. Combinations that are no valid NPU are left out, with a note.
bool list_npus(Arena *arena, const SweepArguments *given, StringList *npus, Error *error);
