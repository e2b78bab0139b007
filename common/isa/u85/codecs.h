// The weights and scale records of the U85. Each standard decoder has a stream of weights, and they take the output
// channels four at a time. The fast format has one stream for them all, and so have the scale records.
#pragma once

#include "common/isa/weight_codec.h"

extern const WeightCodec u85_weights;
extern const ScaleCodec u85_scales;
