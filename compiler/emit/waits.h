// Makes a schedule safe to overlap.
#pragma once

#include "common/isa/operation.h"

// `operations` are kernel operations and DMAs with their final addresses and blocks. The result has them in the same
// order, each with the largest cautious BLOCKDEP, and with a DMA_WAIT or KERNEL_WAIT only directly before an operation
// that needs it, as lenient as it can be. Waits and other commands already in the list are kept and count. It adds no
// STOP, and takes time in proportion to the number of operations.
OperationList insert_waits(Arena *arena, const NpuConfig *npu, const OperationList *operations);
