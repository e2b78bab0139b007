// The last changes to a draft.
#pragma once

#include "compiler/schedule/search/draft.h"

// Lowers the limit on staging as far as costs at most `spare_cycles`.
void give_up_memory(Draft *draft, int64_t spare_cycles);

// Staging is decided greedily. This changes each decision that may matter, and keeps what is expected to gain by the
// end of the stream. The engine judges the sum of those changes.
void look_ahead(Draft *draft, int64_t tiles); // how many it may stage in all, at effort 0

// Those are still estimates. A short stream is cheap enough to simulate with each decision changed.
void try_overrides(Draft *draft);

// Blocks cut the width evenly. One that is a step wider leaves a narrower last one, after which the pipeline drains
// sooner. That shows only in a stream of few tiles, and it leaves the encoded weights as they are.
void try_wider_blocks(Draft *draft);
