// A model exported with an open batch stores 1 for every dimension that the converter could not fix, even one that is
// the batch times something. TensorFlow Lite works the real extents out when it allocates, and so does this.
#pragma once

#include "common/graph/graph.h"

// Gives the computed tensors with `is_open` the shapes that follow from the inputs' own. The operators' indices must be
// valid. Whatever else is wrong with the graph is left for validation to explain.
void resolve_open_shapes(Graph *graph, const bool *is_open);

// Sets `shape_varies` where it applies. The function above does so too.
void mark_varying_shapes(Graph *graph, const bool *is_open);
