// What an operator that the reference lacks keeps from being computed. The rest of the network still runs.
#pragma once

#include "common/graph/graph.h"

// For each tensor of a subgraph: NULL, or a message that names the unknown operator on which its value may depend.
// Custom operators with `external_code`, which may be NULL, count as known.
const char *const *blocked_tensors(Arena *arena, const Model *model, int graph, const char *external_code);

// The same for each output of the subgraph, with NPU operators as known.
const char *const *blocked_outputs(Arena *arena, const Model *model, int graph);
