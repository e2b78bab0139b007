// The blocks that have been chosen, by all that the choice depends on. An answer is a pure function of its key, so
// neither the order of the questions nor who shares a memo changes any result.
#pragma once

#include "common/base/map.h"
#include "compiler/cost/blocks.h"

typedef struct BlockMemo {
    Arena *arena;
    const struct BlockMemo *base; // is read and never written, so that several threads can share it; or NULL
    Map index;
    LIST(BlockChoice) choices;
} BlockMemo;

// search_blocks(), for an operation that is like this one but for its addresses.
BlockChoice remembered_block(BlockMemo *memo, BlockSearch search, const Operation *operation);
