// From a program to command streams: the fewest cycles in the memory allowed, or the least memory.
#pragma once

#include "compiler/emit/streams.h"
#include "compiler/options.h"

// A schedule whose weights are not encoded yet, so that it is cheap to make and throw away.
typedef struct Draft Draft;

typedef struct {
    int64_t cycles, bytes; // of the fast region
} DraftFigures;

// NULL if --optimise Performance finds no plan within the budget. Size takes no notice of the arena's budget.
Draft *schedule_draft(Arena *arena, const Program *program, const CompileOptions *options);
DraftFigures draft_figures(const Draft *draft);

// The schedule points into the draft's arena.
bool schedule_finish(Draft *draft, Schedule *schedule, Error *error);

// The largest buffers at the memory peak, in words.
const char *draft_peak_text(const Draft *draft);
