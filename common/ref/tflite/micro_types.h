// The kernels that TFLite Micro has.
#pragma once

#include "common/graph/graph.h"

bool micro_has_kernel(OpCode code);

// Whether its kernel takes data of this type.
bool micro_takes_type(OpCode code, DataType type);
