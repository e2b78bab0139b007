#include "compiler/schedule/search/refine.h"

#include "common/base/integers.h"
#include "common/isa/caution.h"
#include "common/isa/jobs.h"
#include "compiler/schedule/search/thresholds.h"
#include "sim/timing/timing.h"

#include <string.h>

enum { BEFORE, MIDDLE, AFTER, WINDOW };

typedef struct {
    Arena *scratch;
    const ScheduleSetting *setting;
    Tile *tiles;
    Tiling tiling;
    const TileTiming *timings;
    int *chunk_users;
    int64_t jobs_left;
    Map seen; // stripes come in the same threes again and again
    LIST(BlockChoice) answers;
} Refiner;

static bool is_kernel_tile(const Tiling *tiling, int t) {
    return t >= 0 && t < tiling->count && !tiling->tiles[t].ends_stream;
}

static int64_t window_cycles(Refiner *refiner, const Operation *window, int first, int end, int64_t limit) {
    const CostModel *costs = refiner->setting->costs;
    Operation operations[WINDOW];
    memcpy(operations, window, sizeof operations);
    for (int i = first; i < end; i++) {
        operations[i].blockdep = i > first ? cautious_blockdep(costs->npu, &operations[i - 1], &operations[i]) : 0;
        refiner->jobs_left -= job_grid(&operations[i]).job_count;
    }
    return timing_cycles(costs->npu, costs->platform, operations + first, end - first, limit);
}

// The cycles that the tile took in the stream beyond those of its busiest unit.
static int64_t lost_cycles(const Refiner *refiner, int t, const Operation *operation) {
    const CostModel *costs = refiner->setting->costs;
    return max64(refiner->timings[t].cycles - operation_demand(costs->npu, costs->platform, operation).bound, 0);
}

static BlockChoice best_in_window(Refiner *refiner, int t) {
    const Tiling *tiling = &refiner->tiling;
    const Part *part = part_of_tile(refiner->setting->flow, &refiner->tiles[t]);
    CostModel *costs = refiner->setting->costs;
    int first = is_kernel_tile(tiling, t - 1) ? BEFORE : MIDDLE, end = is_kernel_tile(tiling, t + 1) ? WINDOW : AFTER;
    Operation window[WINDOW] = {0};
    for (int i = first; i < end; i++)
        window[i] = tile_operation(costs, tiling, t + i - MIDDLE, refiner->tiles[t + i - MIDDLE].staged_at);
    BlockChoice best = tile_block(&refiner->tiles[t]);
    int64_t lost = lost_cycles(refiner, t, &window[MIDDLE]), own = refiner->timings[t].cycles - lost;
    lost += end == WINDOW ? lost_cycles(refiner, t + 1, &window[AFTER]) : 0;
    if (job_grid(&window[MIDDLE]).job_count > MOST_REFINED_JOBS || lost < own / LEAST_LOSS_DIVISOR)
        return best;
    if (first == BEFORE && job_grid(&window[BEFORE]).job_count > MOST_NEIGHBOUR_JOBS)
        first = MIDDLE;
    if (end == WINDOW && job_grid(&window[AFTER]).job_count > MOST_NEIGHBOUR_JOBS)
        end = AFTER;

    int chunk = tiling->tiles[t].chunks[ROLE_WEIGHTS];
    bool shares_weights = chunk != NO_CHUNK && refiner->chunk_users[chunk] > 1;
    BlockChoice alternatives[BLOCK_ALTERNATIVES];
    BlockRequest request = {refiner->tiles[t].staged_at != NOT_STAGED, .same_order = shares_weights ? &best : NULL};
    int count = list_blocks(costs, part, &tiling->tiles[t].operation, request, alternatives, BLOCK_ALTERNATIVES);
    if (count < 2)
        return best;
    int64_t fewest = window_cycles(refiner, window, first, end, TIMING_FOREVER),
            bytes = estimate_weights(costs, part, &window[MIDDLE]);
    Extent current = best.block;
    for (int i = 0; i < count; i++) {
        apply_block(costs->npu, &window[MIDDLE], &alternatives[i]);
        bool grows = estimate_weights(costs, part, &window[MIDDLE]) > bytes + bytes / SIZE_MARGIN_DIVISOR;
        if ((grows && request.staged) ||
            (same_extent(alternatives[i].block, current) && same_weight_order(&alternatives[i], &best)) ||
            operation_demand(costs->npu, costs->platform, &window[MIDDLE]).bound > own + lost / 2)
            continue;
        int64_t cycles = window_cycles(refiner, window, first, end, fewest);
        if (cycles < fewest) {
            fewest = cycles;
            best = alternatives[i];
        }
    }
    return best;
}

static void refine_tile(Refiner *refiner, int t) {
    Tile *tile = &refiner->tiles[t];
    BoundTile *bound = &refiner->tiling.tiles[t];
    int chunk = bound->chunks[ROLE_WEIGHTS];
    struct {
        int32_t parts[WINDOW], staged, shared_chunk;
        Extent outputs[WINDOW];
    } key = {.staged = tile->staged_at != NOT_STAGED,
             .shared_chunk = chunk != NO_CHUNK && refiner->chunk_users[chunk] > 1 ? chunk : NO_CHUNK};
    for (int i = 0; i < WINDOW; i++)
        if (is_kernel_tile(&refiner->tiling, t + i - MIDDLE)) {
            key.parts[i] = tile[i - MIDDLE].part;
            key.outputs[i] = tile[i - MIDDLE].box.extent;
        }
    int *index = map_slot(refiner->scratch, &refiner->seen, (Bytes){(const uint8_t *)&key, sizeof key});
    if (*index < 0 && refiner->jobs_left > 0) {
        *index = refiner->answers.count;
        PUSH(refiner->scratch, &refiner->answers, best_in_window(refiner, t));
    }
    if (*index < 0)
        return;
    set_tile_block(tile, &refiner->answers.items[*index]);
    apply_block(refiner->setting->costs->npu, &bound->operation, &refiner->answers.items[*index]);
}

void refine_blocks(Draft *draft) {
    const ScheduleSetting *setting = &draft->outline->setting;
    if (!setting->costs->simulates || draft->cycles == INT64_MAX)
        return;
    Arena scratch = {0};
    Refiner refiner = {&scratch,
                       setting,
                       draft->staging.decisions.tiles.items,
                       bind_tiles(&scratch, setting, &draft->staging.decisions),
                       draft->timings,
                       .jobs_left = (int64_t)REFINING_JOBS << setting->options->effort};
    const Tiling *tiling = &refiner.tiling;
    refiner.chunk_users = NEW_ARRAY(&scratch, int, tiling->constants.chunks.count);
    for (int t = 0; t < tiling->count; t++)
        if (tiling->tiles[t].chunks[ROLE_WEIGHTS] != NO_CHUNK)
            refiner.chunk_users[tiling->tiles[t].chunks[ROLE_WEIGHTS]]++;
    for (int t = 0; t < tiling->count; t++)
        if (is_kernel_tile(tiling, t))
            refine_tile(&refiner, t);
    arena_free(&scratch);
}
