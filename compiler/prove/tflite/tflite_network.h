// TFLite's operators for the prover, by the reference's own arithmetic.
#pragma once

#include "common/graph/graph.h"
#include "compiler/prove/lift/network.h"

// A graph that the reference has run. It may be a compiled model's, whose streams the caller lifts itself.
SymbolicNetwork *tflite_symbolic_network(Arena *arena, const Model *model, const Graph *graph);
