// How much arena a network gets when no budget is given: no more than firmware that was sized for Vela has.
#pragma once

#include "common/graph/graph.h"
#include "common/target/target.h"

// Without a budget Vela runs each operator whole. So its arena holds at least the tensors that are alive at any one
// operator, in whatever order it runs them. This is that lower bound, with each doubt decided towards less.
//
// With a dedicated SRAM it bounds the cache. The driver checks the size of the cache's tensor against its fast memory,
// so that size must be true, and TFLite Micro makes room for the tensor in its arena although the NPU never goes there.
int64_t default_arena_bytes(const Graph *whole, const Target *target);
