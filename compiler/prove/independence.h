// Made-up values show a difference only if the network could give them all at once.
#pragma once

#include "compiler/prove/samples.h"
#include "compiler/prove/sides.h"

// A sampler that has computed the pair from leaves that cannot contradict each other: `made_up`, which has computed it
// too, or a new one in its arena. Leaves that are in no doubt keep their values. NULL if it cannot be done, or takes
// more than `*work_left`, which it draws on.
Sampler *sample_independently(const Sides *sides, Sampler *made_up, TermPair pair, int64_t *work_left);
