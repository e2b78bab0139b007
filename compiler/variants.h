// Some passes judge a rewrite by its own parts, and cannot see what it does to layouts, cascades and the memory peak.
// So the network is also drafted without each of those, and the better draft is kept.
#pragma once

#include "compiler/ir/front_end.h"
#include "compiler/schedule/schedule.h"

typedef struct {
    Arena *arena; // holds the options, the program and the draft, which points back at it
    Arena holder; // holds only `arena`, so that its address stays when the variant is moved
    CompileOptions *options;
    Program *program;
    Draft *draft;               // NULL if it does not fit the budget
    bool changed[SWITCH_COUNT]; // which passes changed the program
} Variant;

// The caller frees the result, also after a failure.
bool choose_variant(SourceNetwork source, const CompileOptions *options, Variant *best, Error *error);
// The same with just the passes that the options enable. Only this one calls their `after_pass`.
bool draft_variant(SourceNetwork source, const CompileOptions *options, Variant *variant, Error *error);
bool build_variant(SourceNetwork source, const CompileOptions *options, Variant *variant, Error *error); // no draft
void variant_free(Variant *variant);

void variant_hand_over(Variant *variant, Arena *owner); // its memory, which freeing it then leaves alone
