// The answers of long searches, by all that they depend on. An answer is a pure function of its key, so
// neither the order of the questions nor who shares a memo changes any result.
#pragma once

#include "common/base/map.h"
#include "compiler/cost/blocks.h"

typedef struct SearchMemo {
    Arena *arena;
    const struct SearchMemo *base; // is read and never written, so that several threads can share it; or NULL
    Map index;
    LIST(BlockChoice) choices;
    Map packing_index;              // these two are the allocator's
    LIST(const int64_t *) packings; // each item's offset, then the bytes used
} SearchMemo;

// search_blocks(), for an operation that is like this one but for its addresses.
BlockChoice remembered_block(SearchMemo *memo, BlockSearch search, const Operation *operation);
