// A model exported with an open batch stores 1 for every dimension that the converter could not fix, even one that is
// the batch times something. TensorFlow Lite works the real extents out when it allocates, and so does this.
#pragma once

#include "common/graph/graph.h"

// Works out the shapes of a graph from tflite_parse, and sets `shape_varies` where it applies. Whatever else is wrong
// with the graph is left for validation to explain.
void complete_open_shapes(Arena *arena, Graph *graph);

// The part of that which sets `shape_varies`, given the tensors whose shapes are open.
void mark_varying_shapes(Graph *graph, const bool *is_open);

// An open height or length is stored as 1, which few networks can work on. If the graph has such an input, this says so
// before the error's message. It returns false.
bool blame_open_input(const Graph *graph, Error *error);
