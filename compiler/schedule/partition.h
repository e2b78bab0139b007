#pragma once

#include "common/isa/operation.h"

// Moving the border between input buffers and accumulators makes an operation wait until the previous one has left
// them. This gives each run of kernel operations one border, for as long as one suits them all.
void share_shram_partitions(const NpuConfig *npu, Operation *operations, int count);
