// TOSA's operators for the prover, by its reference's own arithmetic.
#pragma once

#include "common/graph/graph.h"
#include "compiler/prove/lift/network.h"

SymbolicNetwork *tosa_symbolic_network(Arena *arena, const Graph *graph);
