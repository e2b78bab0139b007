// Explains the two numbers that the NPU's driver prints when an inference fails: STATUS and QREAD.
#pragma once

#include "common/image/image.h"
#include "viz/request/arguments.h"

// Reads --status and --qread, either of which may be missing.
bool explain_device_fault(Arena *arena, const Arguments *arguments, const Image *compiled, Error *error);
