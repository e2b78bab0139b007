#pragma once

#include "compiler/emit/streams.h"
#include "compiler/schedule/realise/fetches.h"

// Interleaves tiles and fetches, adds the waits, emits the words and simulates them. It fills the schedule's streams
// and cycles.
bool assemble(Arena *arena, const Planner *planner, const Tiling *tiling, const Fetches *fetches, Schedule *schedule,
              Error *error);
