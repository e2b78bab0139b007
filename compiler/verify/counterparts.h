// The source graph as matching needs it: who makes and reads each tensor, and which of them a compiled model names.
#pragma once

#include "common/image/image.h"

typedef struct {
    const Graph *graph;
    int *producers;   // for each tensor: an operator, or NO_SOURCE
    IntList *readers; // for each tensor
    bool *varies;     // for each tensor: whether it depends on an input or a variable
    int *of_compiled; // for each tensor of the compiled graph: the same one in the source, or NO_TENSOR
} Counterparts;

// Inputs and outputs correspond by position, and other tensors by a name that only one has.
Counterparts counterparts_find(Arena *arena, const Graph *source, const Image *compiled);

// Marks the operators upstream of a tensor's own, as far back as the tensors that are `known`.
void counterparts_mark_upstream(const Counterparts *source, int tensor, const bool *known, bool *reached);
