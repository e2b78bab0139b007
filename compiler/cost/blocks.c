// Candidates are the blocks that cut each axis evenly and nearly fill the buffers. The loads on the units rank them in
// constant time, and the timing engine decides among the best few.
#include "compiler/cost/blocks.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "common/isa/jobs.h"
#include "sim/timing/timing.h"

enum { MAX_FINALISTS = 48, MAX_SIZES = 64, WIDTHS_TRIED = 2, SAMPLE_JOBS = 96 };

enum { CONTENTION_DIVISOR = 16 };      // one part in this many of the other units' work delays the busiest
enum { LEAST_SIMULATED_PERCENT = 80 }; // a simulation seldom comes out below this much of what the loads say

typedef struct {
    BlockChoice *best; // in order
    int count, capacity;
} Ranking;

void apply_block(const NpuConfig *npu, Operation *operation, const BlockChoice *choice) {
    operation->block = choice->block;
    operation->part_kernel_first = choice->part_kernel_first;
    assign_buffers(npu, operation);
}

int64_t expect_weights(const NpuConfig *npu, const WeightStatistics *statistics, bool has_scales,
                       Operation *operation) {
    int64_t total = 0;
    WeightOrder order = statistics ? weight_order_of(npu, operation) : (WeightOrder){0};
    ScaleFormat format = has_scales ? scale_format_of(operation) : (ScaleFormat){0};
    for (int stream = 0; stream < MAX_STREAMS; stream++) {
        operation->weights[stream].length =
            stream < order.streams ? weights_estimate_bytes(statistics, &order, stream) : 0;
        operation->scales[stream].length = stream < format.streams ? scales_bytes(&format, stream) : 0;
        total += operation->weights[stream].length + operation->scales[stream].length;
    }
    return total;
}

// The busiest unit sets the pace. The others add one block's worth while the pipeline fills and drains, and a little
// throughout, since units that are nearly as busy get in each other's way.
static int64_t cycles_from_loads(const BlockSearch *search, const Operation *operation) {
    OperationDemand load = operation_demand(search->npu, search->platform, operation);
    JobGrid grid = job_grid(operation);
    int64_t others = max64(max64(load.mac, load.decoder) + load.output + load.ports[0] + load.ports[1] - load.bound, 0);
    return search->start_cycles + load.bound + others / grid.block_count + others / CONTENTION_DIVISOR;
}

static void rank(Ranking *ranking, BlockChoice choice) {
    if (ranking->count == ranking->capacity && choice.cycles >= ranking->best[ranking->count - 1].cycles)
        return;
    int at = ranking->count < ranking->capacity ? ranking->count++ : ranking->count - 1;
    for (; at > 0 && ranking->best[at - 1].cycles > choice.cycles; at--)
        ranking->best[at] = ranking->best[at - 1];
    ranking->best[at] = choice;
}

// From the largest down, each size that is the least to cut `extent` into its number of pieces.
static int even_sizes(int32_t extent, int32_t step, int32_t limit, int32_t *sizes) {
    int count = 0;
    for (int64_t size = max64(limit / step, 1) * step; size > 0; size -= step) {
        size = round_up(divide_up(extent, divide_up(extent, size)), step);
        sizes[count++] = (int32_t)size;
    }
    return count;
}

static int depths_to_try(const BlockSearch *search, int32_t depth, int32_t *depths) {
    if (search->depth) {
        depths[0] = search->depth;
        return 1;
    }
    // Blocks start on bricks. Only one that takes all the channels may end anywhere.
    int32_t most = limits_of(search->npu)->block.depth;
    int32_t limit = search->max_depth ? (int32_t)min64(search->max_depth, most) : most;
    int count = even_sizes(depth, BRICK_DEPTH, limit, depths);
    if (count && depths[0] >= depth)
        depths[0] = (int32_t)round_up(depth, channels_at_once(search->npu));
    return count;
}

static void rank_planes(const BlockSearch *search, Operation *operation, Ranking *ranking) {
    Extent micro = search->npu->micro_block, extent = operation->ofm.extent, most = limits_of(search->npu)->block;
    int32_t heights[MAX_SIZES], widths[MAX_SIZES];
    int height_count = even_sizes(extent.height, micro.height, most.height, heights);
    int width_count = even_sizes(extent.width, micro.width, most.width, widths);
    int widest = width_count;
    for (int h = 0; h < height_count; h++) {
        operation->block.height = heights[h];
        int before = widest;
        for (; widest > 0; widest--) { // a lower block is at least as wide
            operation->block.width = widths[widest - 1];
            if (!block_fits(search->npu, operation))
                break;
        }
        // A block no wider than a taller one is worth a look only at the full width, where smaller may start sooner.
        if (widest == before && widest > 0)
            continue;
        for (int w = widest; w < min64(widest + WIDTHS_TRIED, width_count); w++) {
            operation->block.width = widths[w];
            if (assign_buffers(search->npu, operation))
                rank(ranking, (BlockChoice){operation->block, operation->part_kernel_first,
                                            cycles_from_loads(search, operation)});
        }
    }
}

// A tall operation repeats itself, so only its first rows of blocks are simulated.
static int64_t simulate(const BlockSearch *search, Operation operation, const BlockChoice *choice, int64_t limit) {
    apply_block(search->npu, &operation, choice);
    expect_weights(search->npu, search->statistics, search->has_scales, &operation);
    JobGrid grid = job_grid(&operation);
    int64_t rows = max64(divide_up(SAMPLE_JOBS, grid.job_count / grid.blocks.height), 2);
    if (2 * rows > grid.blocks.height || operation.arithmetic.upscale != UPSCALE_NONE)
        return timing_cycles(search->npu, search->platform, &operation, 1, limit);
    int32_t height = (int32_t)rows * choice->block.height;
    operation.ofm.extent.height = height;
    operation.ifm2.extent.height = (int32_t)min64(operation.ifm2.extent.height, height);
    operation.arithmetic.y.pad_after = 0;
    operation.ifm.extent.height = (int32_t)max64(window_inputs(&operation.arithmetic.y, height), 1);
    double scale = (double)choice->cycles / (double)cycles_from_loads(search, &operation);
    return (int64_t)(scale * (double)timing_cycles(search->npu, search->platform, &operation, 1, TIMING_FOREVER));
}

int rank_blocks(const BlockSearch *search, const Operation *operation, BlockChoice *best, int capacity) {
    Operation trial = *operation;
    Ranking ranking = {best, 0, capacity};
    int32_t depths[MAX_SIZES];
    int depth_count = depths_to_try(search, trial.ofm.extent.depth, depths);
    for (int part_kernel = 0; part_kernel <= (trial.kind == OPERATION_CONV); part_kernel++) {
        if (search->depth && part_kernel != search->part_kernel_first)
            continue;
        trial.part_kernel_first = part_kernel;
        for (int d = 0; d < depth_count; d++) {
            trial.block.depth = depths[d];
            expect_weights(search->npu, search->statistics, search->has_scales, &trial);
            rank_planes(search, &trial, &ranking);
        }
    }
    return ranking.count;
}

BlockChoice search_blocks(const BlockSearch *search, const Operation *operation) {
    BlockChoice finalists[MAX_FINALISTS];
    int count = rank_blocks(search, operation, finalists, (int)clamp64(search->simulations, 1, MAX_FINALISTS));
    if (!count) // then emitting it says what is wrong
        return (BlockChoice){search->npu->micro_block, false, search->start_cycles};
    if (!search->simulations)
        return finalists[0];
    BlockChoice best = {.cycles = TIMING_FOREVER};
    for (int i = 0; i < count && (!i || finalists[i].cycles * LEAST_SIMULATED_PERCENT / 100 < best.cycles); i++) {
        finalists[i].cycles = simulate(search, *operation, &finalists[i], best.cycles);
        best = finalists[i].cycles < best.cycles ? finalists[i] : best;
    }
    return best;
}
