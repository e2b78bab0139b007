// What a stream for the U85 must obey beyond its Limits.
#pragma once

#include "common/isa/generation.h"

// An operation that continues a chain must lie in its stream's list.
void u85_find_breaches(const NpuConfig *npu, const Operation *operation, const BreachSink *sink);

extern const Construct u85_unwitnessed[];
