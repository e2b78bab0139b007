// A schedule for people, with a line for each group and part.
#pragma once

#include "compiler/schedule/realise/evaluate.h"

const char *summary_text(Arena *arena, const Flow *flow, const Decisions *decisions, const TileTiming *timings);
