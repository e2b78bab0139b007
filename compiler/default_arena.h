// How much arena a network gets when no budget is given: no more than firmware that was sized for Vela has.
#pragma once

#include "common/graph/graph.h"

// Without a budget Vela runs each operator whole. So its arena holds at least the tensors that are alive at any one
// operator, in whatever order it runs them. This is that lower bound, with each doubt decided towards less.
int64_t default_arena_bytes(const Graph *whole);
