// What an operation costs, and the block that makes it cheapest. Passes and the scheduler both ask here.
// Blocks are ranked by the loads that the timing model puts on its units, and the best few can be simulated.
#pragma once

#include "compiler/cost/memo.h"
#include "compiler/ir/options.h"
#include "compiler/ir/storage.h"

// The commands of a typical tile and of a fetch, which come through the same port as the constants.
enum { TILE_COMMAND_BYTES = 80, FETCH_COMMAND_BYTES = 40 };

typedef struct CostModel {
    Arena *arena;
    const NpuConfig *npu;
    const Platform *platform;
    int effort;
    bool only_part_kernel_first;
    bool simulates; // without it, even final blocks are chosen by their units' loads alone

    uint8_t encodings; // of weights, that the options allow

    uint8_t fast_region;         // where rolling buffers and staged constants go
    bool can_stage;              // constants lie behind another port than that region
    int64_t start_cycles;        // of the smallest operation, alone
    int64_t link_cycles;         // of the same in a stream, behind an operation whose output it reads
    int64_t dma_cycles;          // of the smallest transfer
    double cycles_per_byte;      // of a long transfer out of the constants
    double port_cycles_per_byte; // of those, the cycles in which the port can carry nothing else

    SearchMemo *memo;
    Map filter_index, chain_verdicts;
    LIST(WeightStatistics) statistics;
} CostModel;

static inline uint8_t fast_region_of(const Target *target) {
    return target->dedicated_cache ? REGION_CACHE : REGION_ARENA;
}

CostModel cost_model(Arena *arena, const CompileOptions *options);

typedef struct {
    bool staged;                   // its constants are read from the fast region
    bool simulate;                 // decide among the best few by simulation, and not by loads alone
    int32_t max_depth;             // of the block; 0 for any
    const BlockChoice *same_order; // if given, keep its depth and traversal, and so its encoded weights
} BlockRequest;

// `operation` is what describe_operation() gave for a box of the part. Operations of one shape are judged once.
BlockChoice choose_block(CostModel *model, const Part *part, const Operation *operation, BlockRequest request);

// The best few by loads alone, in order. Returns how many it stored.
int list_blocks(CostModel *model, const Part *part, const Operation *operation, BlockRequest request, BlockChoice *best,
                int capacity);

// Whether the part's operation may run in this block, and its weights be stored for that traversal.
bool block_suits(CostModel *model, const Part *part, const Operation *operation, const BlockChoice *choice);

// Gives an operation whose block is set the weight and scale lengths to expect, and returns their sum.
int64_t estimate_weights(CostModel *model, const Part *part, Operation *operation);

// The constant operand that is worth staging in a part without weights, or NULL.
const View *stageable_operand(const Program *program, const Part *part);

// From an operation's cycles alone to its cycles in a stream.
int64_t cycles_in_stream(const CostModel *model, const BlockChoice *choice);

// The port's time for commands, and for constants that are not staged.
static inline int64_t reading_cycles(const CostModel *model, int64_t bytes) {
    return (int64_t)(model->port_cycles_per_byte * (double)bytes);
}

// The time that fetches take for so many bytes, without their latency.
static inline int64_t port_cycles(const CostModel *model, int64_t bytes) {
    return (int64_t)(model->cycles_per_byte * (double)bytes);
}

static inline int64_t fetch_cycles(const CostModel *model, int64_t bytes) {
    return model->dma_cycles + port_cycles(model, bytes);
}

// Filters are known by their addresses, so this must follow the freeing of any that the model has seen.
void cost_model_forget_filters(CostModel *model);

// For a pass that weighs one lowering against another: the cycles of a part alone, plus those of fetching its weights,
// which prefetching hides only if the port has time to spare. Dense views are taken to lie in bricks where that is
// faster.
int64_t estimate_part_cycles(CostModel *model, const Part *part);
