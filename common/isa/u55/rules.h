// What the U55 and U65 demand of an operation besides their Limits, and what they are not known to do.
#pragma once

#include "common/isa/caution.h"
#include "common/isa/limits.h"

void u55_find_breaches(const NpuConfig *npu, const Operation *operation, const BreachSink *sink);

extern const Construct u55_unwitnessed[];
