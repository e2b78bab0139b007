// Advice that a profile gives only after compiling again.
#pragma once

#include "compiler/api/handles.h"

// Fills in what the next larger NPU would save with the same memories. It says nothing where it cannot compare.
void recompile_for_larger_npu(Arena *arena, const Baseline *baseline, Profile *profile);
