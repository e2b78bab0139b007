// A STABLEHLO_COMPOSITE names a subgraph of ordinary operators that does its work: its decomposition.
#pragma once

#include "common/graph/graph.h"

// Puts each decomposition in its composite's place, and numbers the operators anew. A subgraph that served only as a
// decomposition is left empty, so that the others keep their numbers. Operators' indices must be valid.
bool inline_composites(Arena *arena, Model *model, Error *error);
