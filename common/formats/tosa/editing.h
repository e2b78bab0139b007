// What the steps that rewrite a TOSA graph after it is read have in common.
#pragma once

#include "common/graph/tosa.h"

// Returns its number.
int append_tensor(Arena *arena, Graph *graph, Tensor tensor);

void append_operator(Arena *arena, Graph *graph, Operator op);

// One with no attributes and one output.
void append_plain_operator(Arena *arena, Graph *graph, OpCode code, const int *inputs, int count, int output);

// A file may list its operators in any order. Each goes after those that it reads, and otherwise keeps its place.
bool sort_operators(Arena *scratch, Graph *graph, Error *error);
