// The compiled model: an `ethos-u` operator for each stream, the CPU operators between them, and the arena's plan.
#pragma once

#include "compiler/emit/streams.h"
#include "compiler/options.h"

bool build_container(Arena *arena, const Model *source, const Schedule *schedule, const CompileOptions *options,
                     Model *model, Error *error);
