#pragma once

#include "compiler/schedule/loads.h"
#include "compiler/schedule/schedule.h"

// Interleaves steps and loads, adds the waits, emits the words and simulates them. It fills the schedule's streams
// and cycles.
bool assemble(Arena *arena, const Planner *planner, const Steps *steps, const Loads *loads, Schedule *schedule,
              Error *error);
