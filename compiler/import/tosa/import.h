// The front end for TOSA graphs. TOSA has no kernels on the CPU, so what cannot be lowered fails the compilation.
#pragma once

#include "common/graph/graph.h"
#include "compiler/ir/front_end.h"

SourceNetwork tosa_source(const Graph *graph);
