// The weights and scale records of the U55 and U65. Each core has a stream of both, and the cores take the output
// channels in turn.
#pragma once

#include "common/isa/weight_codec.h"

extern const WeightCodec u55_weights;
extern const ScaleCodec u55_scales;
