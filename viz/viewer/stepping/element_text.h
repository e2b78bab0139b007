// All that is known of one value of the current step, in lines.
#pragma once

#include "viz/viewer/stepping/debugger.h"

// `filter` is the output channel whose weights are meant. An element outside the input is padding.
const char *element_text(Arena *arena, const Debugger *debugger, KernelOperand role, int32_t filter, Element at);
