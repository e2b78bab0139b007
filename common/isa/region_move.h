// Moving an operation's addresses to other regions and offsets.
#pragma once

#include "common/isa/operation.h"

typedef struct {
    uint8_t region;
    int64_t shift;
} RegionMove;

// Each address in region r goes to `moves[r].region`, `moves[r].shift` bytes further on.
void operation_move(Operation *operation, const RegionMove moves[REGION_COUNT]);
