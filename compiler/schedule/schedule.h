// From a program to command streams: the fewest cycles in the memory allowed, or the least memory.
#pragma once

#include "compiler/emit/streams.h"
#include "compiler/ir/options.h"
#include "compiler/schedule/search/draft.h"

typedef struct {
    int64_t cycles, bytes;   // of the fast region
    int64_t map_bytes;       // the least that it runs in, with no constants staged
    int64_t arena_bytes;     // the same for the runtime's arena, which spans the arena's tensor and the cache's
    int64_t expected_cycles; // as they were before the weights were encoded, and so comparable with any draft's
} DraftFigures;

// NULL if --optimise Performance finds no plan within the budget. Size takes no notice of the arena's budget.
Draft *schedule_draft(Arena *arena, const Program *program, const CompileOptions *options);
DraftFigures draft_figures(const Draft *draft);

// No constants are staged beyond `budget`. The schedule points into the draft's arena.
bool schedule_finish(Draft *draft, int64_t budget, Schedule *schedule, Error *error);

// Validates and realises any decisions. `encoded` may hold some of the weights already, or be NULL.
bool schedule_realise(Arena *arena, const ScheduleSetting *setting, const Decisions *decisions,
                      const Constants *encoded, Schedule *schedule, Error *error);

// Gives up the memory that buys only the last of the draft's lead over `slower_cycles`.
void draft_keep_most_of_gain(Draft *draft, int64_t slower_cycles);

// The largest buffers at the memory peak, in words.
const char *draft_peak_text(const Draft *draft);
