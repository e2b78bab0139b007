// Candidates are the blocks that cut each axis evenly and nearly fill the buffers. The loads on the units rank them in
// constant time, and the timing engine decides among the best few.
#include "compiler/cost/blocks.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "common/isa/jobs.h"
#include "sim/timing/timing.h"

enum { MAX_FINALISTS = 48, MAX_SIZES = 128, WIDTHS_TRIED = 2, SAMPLE_JOBS = 96 };

enum { CONTENTION_DIVISOR = 16 };      // one part in this many of the other units' work delays the busiest
enum { HIDDEN_FILLING_PERCENT = 80 };  // of the time to fill and drain the pipeline, what neighbours hide on average
enum { LEAST_SIMULATED_PERCENT = 80 }; // a simulation seldom comes out below this much of what the loads say

typedef struct {
    BlockChoice *best; // in order
    int count, capacity;
} Ranking;

void apply_block(const NpuConfig *npu, Operation *operation, const BlockChoice *choice) {
    operation->block = choice->block;
    set_traversal(operation, &choice->traversal);
    assign_buffers(npu, operation);
}

int64_t expect_weights(const NpuConfig *npu, const WeightStatistics *statistics, bool has_scales,
                       Operation *operation) {
    int64_t total = 0;
    WeightOrder order = statistics ? weight_order_of(npu, operation) : (WeightOrder){0};
    ScaleFormat format = has_scales ? scale_format_of(operation) : (ScaleFormat){0};
    for (int stream = 0; stream < MAX_STREAMS; stream++) {
        if (statistics) // otherwise it has no weights, or they are no constants
            total += operation->weights[stream].length =
                stream < order.streams ? weights_estimate_bytes(statistics, &order, stream) : 0;
        operation->scales[stream].length = stream < format.streams ? scales_bytes(&format, stream) : 0;
        total += operation->scales[stream].length;
    }
    return total;
}

// A staged operation does not see what its weights take to fetch. The fast format is charged for its further bytes.
static int64_t further_fetch_cycles(const BlockSearch *search, const Operation *operation) {
    if (!(search->encodings & WEIGHTS_FAST) || search->cycles_per_byte == 0)
        return 0;
    WeightOrder order = weight_order_of(search->npu, operation);
    if (!(order.encoding & WEIGHTS_FAST))
        return 0;
    order.encoding &= ~WEIGHTS_FAST;
    int64_t further = operation->weights[0].length - weights_estimate_bytes(search->statistics, &order, 0);
    return (int64_t)(search->cycles_per_byte * (double)max64(further, 0));
}

// The busiest unit sets the pace. The others add one block's worth while the pipeline fills and drains, and a little
// throughout, since units that are nearly as busy get in each other's way.
static BlockChoice choice_from_loads(const BlockSearch *search, const Operation *operation) {
    OperationDemand load = operation_demand(search->npu, search->platform, operation);
    int64_t others = max64(max64(load.mac, load.decoder) + load.output + load.ports[0] + load.ports[1] - load.bound, 0);
    int64_t filling = others / job_grid(operation).block_count;
    return (BlockChoice){operation->block, operation_traversal(search->npu, operation),
                         search->start_cycles + load.bound + filling + others / CONTENTION_DIVISOR,
                         filling * HIDDEN_FILLING_PERCENT / 100};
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

static Extent block_multiple(const NpuConfig *npu, const Operation *operation) {
    return generation_of(npu)->buffers->block_multiple(npu, operation);
}

static Extent largest_block(const NpuConfig *npu, const Operation *operation) {
    Extent most = limits_of(npu)->block;
    if (is_resize(operation->kind))
        return (Extent){1, most.width, BRICK_DEPTH};
    if (operation->ofm.arrangement == STORE_REVERSED_C)
        most.depth = BRICK_DEPTH;
    else if (operation->ofm.arrangement == STORE_HCW) // the limit also holds for the block as it is stored
        most.depth = most.width;
    return most;
}

static int depths_to_try(const BlockSearch *search, const Operation *operation, int32_t *depths) {
    if (search->depth) {
        depths[0] = search->depth;
        return 1;
    }
    // Blocks start on bricks. Only one that takes all the channels may end anywhere.
    int32_t most = largest_block(search->npu, operation).depth, depth = operation->ofm.extent.depth;
    int32_t limit = search->max_depth ? (int32_t)min64(search->max_depth, most) : most;
    int32_t step = (int32_t)max64(BRICK_DEPTH, block_multiple(search->npu, operation).depth);
    int count = even_sizes(depth, step, limit, depths);
    if (count && depths[0] >= depth) {
        int32_t own = operation_traversal(search->npu, operation).micro_block.depth;
        depths[0] =
            (int32_t)round_up(depth, own == search->npu->micro_block.depth ? channels_at_once(search->npu) : own);
        depths[0] = (int32_t)min64(depths[0], most);
    }
    return count;
}

static void rank_planes(const BlockSearch *search, Operation *operation, Ranking *ranking) {
    Extent micro = block_multiple(search->npu, operation), most = largest_block(search->npu, operation);
    Extent extent = operation->ofm.extent;
    int64_t fetching = further_fetch_cycles(search, operation);
    int32_t heights[MAX_SIZES], widths[MAX_SIZES];
    int height_count = even_sizes(extent.height, (int32_t)min64(micro.height, most.height), most.height, heights);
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
            if (!assign_buffers(search->npu, operation))
                continue;
            BlockChoice choice = choice_from_loads(search, operation);
            choice.cycles += fetching;
            choice.overlap += fetching;
            rank(ranking, choice);
        }
    }
}

// A tall operation repeats itself, so only its first rows of blocks are simulated.
static int64_t simulate(const BlockSearch *search, Operation operation, const BlockChoice *choice, int64_t limit) {
    apply_block(search->npu, &operation, choice);
    expect_weights(search->npu, search->statistics, search->has_scales, &operation);
    JobGrid grid = job_grid(&operation);
    int64_t rows = max64(divide_up(SAMPLE_JOBS, grid.job_count / grid.blocks.height), 2);
    if (2 * rows > grid.blocks.height || operation.arithmetic.upscale != UPSCALE_NONE || is_resize(operation.kind) ||
        operation.ofm.arrangement)
        return timing_cycles(search->npu, search->platform, &operation, 1, limit) +
               further_fetch_cycles(search, &operation);
    int32_t height = (int32_t)rows * choice->block.height;
    operation.ofm.extent.height = height;
    operation.ifm2.extent.height = (int32_t)min64(operation.ifm2.extent.height, height);
    operation.arithmetic.y.pad_after = 0;
    operation.ifm.extent.height = (int32_t)max64(window_inputs(&operation.arithmetic.y, height), 1);
    double scale = (double)choice->cycles / (double)choice_from_loads(search, &operation).cycles;
    return (int64_t)(scale * (double)timing_cycles(search->npu, search->platform, &operation, 1, TIMING_FOREVER));
}

// The share of the MAC array's work that would be real.
static double filled_share(Extent output, Extent micro) {
    return (double)output.height / (double)round_up(output.height, micro.height) * output.width /
           (double)round_up(output.width, micro.width) * output.depth / (double)round_up(output.depth, micro.depth);
}

// Of the micro-blocks of each depth, only the one that the output fills best is tried.
static bool is_worth_trying(const BlockSearch *search, Extent output, const Extent *shapes, int count, int index) {
    if (search->depth && shapes[index].depth != search->traversal.micro_block.depth)
        return false;
    double own = filled_share(output, shapes[index]);
    for (int i = 0; i < count; i++) {
        double other = filled_share(output, shapes[i]);
        if (shapes[i].depth == shapes[index].depth && (other > own || (other == own && i < index)))
            return false;
    }
    return true;
}

// Where weights have several encodings there are many traversals. One whose MAC array alone, in a block that wastes
// none of it, takes longer than the best candidate so far is passed over.
static bool is_outclassed(const BlockSearch *search, Operation *trial, const Ranking *ranking) {
    if (!search->encodings || !ranking->count)
        return false;
    Extent micro = block_multiple(search->npu, trial), most = limits_of(search->npu)->block, all = trial->ofm.extent;
    trial->block = (Extent){(int32_t)min64(round_up(all.height, micro.height), most.height),
                            (int32_t)min64(round_up(all.width, micro.width), most.width),
                            (int32_t)min64(round_up(all.depth, micro.depth), most.depth)};
    return search->start_cycles + operation_demand(search->npu, search->platform, trial).mac >= ranking->best->cycles;
}

static void rank_micro_blocks(const BlockSearch *search, Operation *trial, Traversal traversal, Ranking *ranking) {
    Extent shapes[MAX_MICRO_BLOCKS];
    int32_t depths[MAX_SIZES];
    trial->part_kernel_first = traversal.part_kernel_first;
    int count = generation_of(search->npu)->buffers->micro_blocks(search->npu, trial, shapes);
    for (int i = 0; i < count; i++) {
        // The input of a resize that shrinks much fits only with the narrowest.
        if (!is_resize(trial->kind) && !is_worth_trying(search, trial->ofm.extent, shapes, count, i))
            continue;
        traversal.micro_block = shapes[i];
        set_traversal(trial, &traversal);
        if (is_outclassed(search, trial, ranking))
            continue;
        for (int d = 0, depth_count = depths_to_try(search, trial, depths); d < depth_count; d++) {
            trial->block.depth = depths[d];
            expect_weights(search->npu, search->statistics, search->has_scales, trial);
            rank_planes(search, trial, ranking);
        }
    }
}

int rank_blocks(const BlockSearch *search, const Operation *operation, BlockChoice *best, int capacity) {
    Operation trial = *operation;
    Ranking ranking = {best, 0, capacity};
    if (search->depth) {
        rank_micro_blocks(search, &trial, search->traversal, &ranking);
        return ranking.count;
    }
    bool has_orders = trial.kind == OPERATION_CONV;
    for (uint8_t encoding = 0; encoding <= search->encodings; encoding++)
        for (int part_kernel = has_orders && search->only_part_kernel_first; part_kernel <= has_orders; part_kernel++)
            if (!(encoding & ~search->encodings))
                rank_micro_blocks(search, &trial, (Traversal){.part_kernel_first = part_kernel, encoding}, &ranking);
    return ranking.count;
}

BlockChoice smallest_block(const NpuConfig *npu, const Operation *operation) {
    Extent shapes[MAX_MICRO_BLOCKS];
    generation_of(npu)->buffers->micro_blocks(npu, operation, shapes);
    return (BlockChoice){shapes[0], .traversal = {.micro_block = shapes[0]}};
}

bool widen_block(const NpuConfig *npu, const Operation *operation, BlockChoice *choice) {
    Operation trial = *operation;
    apply_block(npu, &trial, choice);
    bool is_whole = trial.block.width >= trial.ofm.extent.width;
    trial.block.width += block_multiple(npu, &trial).width;
    if (is_whole || trial.block.width > largest_block(npu, &trial).width || !block_fits(npu, &trial))
        return false;
    choice->block = trial.block;
    return true;
}

bool is_candidate_block(const BlockSearch *search, const Operation *operation, const BlockChoice *choice) {
    const Traversal *traversal = &choice->traversal;
    Operation trial = *operation;
    trial.part_kernel_first = traversal->part_kernel_first;
    Extent shapes[MAX_MICRO_BLOCKS];
    bool has_shape = false;
    for (int i = generation_of(search->npu)->buffers->micro_blocks(search->npu, &trial, shapes) - 1; i >= 0; i--)
        has_shape |= same_extent(shapes[i], traversal->micro_block);
    if (!has_shape || traversal->encoding & ~search->encodings ||
        (traversal->part_kernel_first && trial.kind != OPERATION_CONV))
        return false;
    set_traversal(&trial, traversal);
    Extent block = trial.block = choice->block, most = largest_block(search->npu, &trial);
    if (search->depth &&
        (block.depth != search->depth || traversal->part_kernel_first != search->traversal.part_kernel_first))
        return false;
    return block.height > 0 && block.width > 0 && block.depth > 0 && block.height <= most.height &&
           block.width <= most.width && block.depth <= most.depth &&
           (block.depth % BRICK_DEPTH == 0 || block.depth >= trial.ofm.extent.depth) &&
           assign_buffers(search->npu, &trial);
}

BlockChoice search_blocks(const BlockSearch *search, const Operation *operation) {
    BlockChoice finalists[MAX_FINALISTS];
    int count = rank_blocks(search, operation, finalists, (int)clamp64(search->simulations, 1, MAX_FINALISTS));
    if (!count) { // then emitting it says what is wrong
        BlockChoice smallest = smallest_block(search->npu, operation);
        smallest.cycles = search->start_cycles;
        return smallest;
    }
    if (!search->simulations)
        return finalists[0];
    BlockChoice best = {.cycles = TIMING_FOREVER};
    for (int i = 0; i < count && (!i || finalists[i].cycles * LEAST_SIMULATED_PERCENT / 100 < best.cycles); i++) {
        finalists[i].cycles = simulate(search, *operation, &finalists[i], best.cycles);
        best = finalists[i].cycles < best.cycles ? finalists[i] : best;
    }
    return best;
}
