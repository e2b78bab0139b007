// An operation in one line, and as JSON.
#pragma once

#include "common/formats/json_report.h"
#include "common/isa/operation.h"

// "int8 49x10x1 @1:0x0 -> int8 25x5x64 bricks @1:0x17c0, kernel 10x4, stride 2x2, ..., block 6x10x16"
const char *operation_text(Arena *arena, const NpuConfig *npu, const Operation *operation);

// Adds the members that apply to its kind.
void operation_report(cJSON *object, const Operation *operation);
