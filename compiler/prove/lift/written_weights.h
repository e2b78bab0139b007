// Weight streams that the NPU wrote itself, so that some of their bytes are terms.
#pragma once

#include "compiler/prove/lift/operations.h"

// The operation's weights, OHWI. NULL unless all bytes that are no constants lie in the bodies of raw slices.
const Term *written_weights(const LiftedOperation *lifted);
