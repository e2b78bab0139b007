#include "compiler/passes/lowerings.h"

// clang-format off
const Lowering lowerings[] = {
    {OP_RESHAPE, "lower-reshape", lower_reshape, TYPES_MOVABLE, "", 0},
    {OP_SQUEEZE, "lower-reshape", lower_reshape, TYPES_MOVABLE, "", 0},
    {OP_EXPAND_DIMS, "lower-reshape", lower_reshape, TYPES_MOVABLE, "", 0},
};
// clang-format on

const int lowering_count = COUNT_OF(lowerings);

const Lowering *lowering_for(OpCode code) {
    for (int i = 0; i < lowering_count; i++)
        if (lowerings[i].code == code)
            return &lowerings[i];
    return NULL;
}
