// Blocks are chosen once for all operations that are alike.
#pragma once

#include "compiler/cost/blocks.h"
#include "compiler/ir/search_memo.h"

// search_blocks(), for an operation that is like this one but for its addresses.
BlockChoice remembered_block(SearchMemo *memo, BlockSearch search, const Operation *operation);
