// The stages that make a program. Each validates what it leaves, and shows it to CompileOptions.after_pass.
#pragma once

#include "compiler/ir/front_end.h"

// Source operators to parts. The front end hands each piece of arithmetic to compiler/legalise as it goes, since it
// chooses among lowerings by the cycles of the legal parts, and leaves to the CPU what has none.
// The program lives in `arena` and points into the network.
bool import_and_legalise(Arena *arena, SourceNetwork source, const CompileOptions *options, Program *program,
                         Error *error);

// Runs the enabled passes. `changed` gets, under each one's switch, whether it changed the program.
bool optimise(Arena *arena, const CompileOptions *options, Program *program, bool changed[SWITCH_COUNT], Error *error);
