// About how many instructions TFLite Micro takes on a Cortex-M55, with CMSIS-NN. The rates come from counts under
// `npusim boot` on Arm's prebuilt inference runner, which is built without optimisation. docs/results.md has its error.
#pragma once

#include "common/graph/graph.h"

enum { MICRO_INVOKE_INSTRUCTIONS = 700, MICRO_DRIVER_INSTRUCTIONS = 3500 }; // for each inference, and each stream

// False for an operator that has no rate: custom ones, control flow, and most that compute in floats.
bool micro_instructions(const Graph *graph, const Operator *op, double *instructions);
