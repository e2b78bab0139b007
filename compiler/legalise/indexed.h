// Gathers and scatters of rows by the DMA, which reads the indices as the network runs.
#pragma once

#include "compiler/ir/array.h"

// With constant indices, a few plain copies do better, since the passes can often remove them.
enum { MOST_UNINDEXED_COPIES = 4 };

static inline bool has_indexed_dma(const Builder *builder) {
    return target_limits(builder)->has_indexed_dma && is_enabled(builder->options, SWITCH_INDEXED_DMA);
}

// The nearest of 0 to `count` - 1 for each index, as int32. Of an int64, only the low half counts.
Array clamped_indices(Builder *builder, Array indices, int64_t count);

// `table` has the shape planes x rows x length, and `output` planes x picks x length. `indices` has planes x picks
// elements in any shape, and has been through clamped_indices. `output` is all of its buffer, in order.
void add_indexed_gather(Builder *builder, Array table, Array indices, Array output);

// `output` is `table` with the rows that the indices name replaced by `updates`.
void add_indexed_scatter(Builder *builder, Array table, Array indices, Array updates, Array output);
