// The search for one operation's block and traversal.
#pragma once

#include "common/isa/weight_codec.h"
#include "common/target/platform.h"
#include "compiler/ir/program.h"

typedef struct {
    Extent block;
    Traversal traversal;
    int64_t cycles;  // alone
    int64_t overlap; // of those, what its neighbours in a stream are expected to hide, beside the stream's start
} BlockChoice;

static inline bool same_weight_order(const BlockChoice *a, const BlockChoice *b) {
    return a->block.depth == b->block.depth && a->traversal.micro_block.depth == b->traversal.micro_block.depth &&
           a->traversal.part_kernel_first == b->traversal.part_kernel_first &&
           a->traversal.encoding == b->traversal.encoding;
}

void apply_block(const NpuConfig *npu, Operation *operation, const BlockChoice *choice);

typedef struct {
    const NpuConfig *npu;
    const Platform *platform;
    const WeightStatistics *statistics; // NULL without weights
    bool has_scales;
    int64_t start_cycles;
    int32_t max_depth;      // 0 for any
    int32_t depth;          // if not 0, the only one to try, and then with the traversal below
    Traversal traversal;    // of which the micro-block keeps only its depth
    uint8_t encodings;      // that the weights may have
    double cycles_per_byte; // of fetching them, if they are staged
    bool only_part_kernel_first;
    int simulations; // how many of the best candidates to simulate
} BlockSearch;

// The best blocks by the loads on the units, in order. Returns how many it stored.
int rank_blocks(const BlockSearch *search, const Operation *operation, BlockChoice *best, int capacity);

// One micro-block, or as near to that as is legal.
BlockChoice smallest_block(const NpuConfig *npu, const Operation *operation);

// Makes the block one step wider, if that is legal and it does not span the output already.
bool widen_block(const NpuConfig *npu, const Operation *operation, BlockChoice *choice);

// Whether the block and traversal are among those that the search may give.
bool is_candidate_block(const BlockSearch *search, const Operation *operation, const BlockChoice *choice);

BlockChoice search_blocks(const BlockSearch *search, const Operation *operation);

// Sets the lengths of weights and scales for the operation's block, and returns their sum.
int64_t expect_weights(const NpuConfig *npu, const WeightStatistics *statistics, bool has_scales, Operation *operation);
