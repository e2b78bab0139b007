// What a compilation reports: its sizes, and the operators that it left to the CPU.
#pragma once

#include "compiler/subgraphs.h"

void summarise_compilation(Arena *arena, const ModelSchedule *whole, const CompileOptions *options,
                           Compilation *result);
