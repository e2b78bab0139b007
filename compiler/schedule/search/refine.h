#pragma once

#include "compiler/schedule/search/draft.h"

// Chooses each tile's block again, now between its real neighbours. Alone, large blocks win; in a stream, smaller ones
// may let the next operation start while this one ends. Weights must not be encoded yet.
void refine_blocks(Draft *draft);
