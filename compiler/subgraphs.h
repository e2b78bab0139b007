// Which subgraphs of a model are compiled, and how they share one arena.
//
// A subgraph with one caller lies in a buffer of that caller, which lives only while the IF or WHILE runs. Signatures
// never run at once, so they lie on top of each other. A subgraph with state or with several callers lies apart.
#pragma once

#include "compiler/compiler.h"
#include "compiler/emit/streams.h"

// The budget is for the whole arena. Of `result` it sets only what is said about the budget.
bool schedule_model(Arena *arena, const Model *source, const CompileOptions *options, ModelSchedule *whole,
                    Compilation *result, Error *error);

// For each subgraph: why it stays as it is, or NULL if it is compiled.
const char **reasons_to_leave(Arena *arena, const Model *source, const CompileOptions *options);

// Whether the NPU can take the branches itself. Only TOSA's blocks are sure to have no work for the CPU.
bool can_join_blocks(const Model *source, const CompileOptions *options);
