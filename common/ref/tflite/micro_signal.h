// The memory of TensorFlow Lite Micro's signal-processing kernels, which follows from their options.
#pragma once

#include "common/graph/graph.h"

// An upper bound on a custom operator's state and scratch memory together; 0 if it is none of these kernels.
int64_t signal_kernel_bytes(const Graph *graph, const Operator *op);
