#include "compiler/schedule/search/refine.h"

#include "common/isa/caution.h"
#include "common/isa/jobs.h"
#include "compiler/schedule/search/thresholds.h"
#include "sim/timing/timing.h"

#include <string.h>

enum { BEFORE, MIDDLE, AFTER, WINDOW };

typedef struct {
    Arena *scratch;
    const Planner *planner;
    Tiling *tiling;
    const Fetches *fetches;
    int *chunk_users;
    int64_t jobs_left;
    Map seen; // stripes come in the same threes again and again
    LIST(BlockChoice) answers;
} Refiner;

static bool is_kernel_tile(const Tiling *tiling, int t) {
    return t >= 0 && t < tiling->tiles.count && !tiling->tiles.items[t].on_cpu;
}

static int64_t window_cycles(Refiner *refiner, const Operation *window, int first, int end, int64_t limit) {
    const CostModel *costs = refiner->planner->costs;
    Operation operations[WINDOW];
    memcpy(operations, window, sizeof operations);
    for (int i = first; i < end; i++) {
        operations[i].blockdep = i > first ? cautious_blockdep(costs->npu, &operations[i - 1], &operations[i]) : 0;
        refiner->jobs_left -= job_grid(&operations[i]).job_count;
    }
    return timing_cycles(costs->npu, costs->platform, operations + first, end - first, limit);
}

static BlockChoice best_in_window(Refiner *refiner, int t, BlockChoice current, bool staged) {
    const Tiling *tiling = refiner->tiling;
    const Tile *tile = &tiling->tiles.items[t];
    const Part *part = &refiner->planner->flow->program->parts.items[tile->part];
    CostModel *costs = refiner->planner->costs;
    int first = is_kernel_tile(tiling, t - 1) ? BEFORE : MIDDLE, end = is_kernel_tile(tiling, t + 1) ? WINDOW : AFTER;
    Operation window[WINDOW] = {0};
    for (int i = first; i < end; i++)
        window[i] = tile_operation(costs, tiling, t + i - MIDDLE, refiner->fetches->addresses[t + i - MIDDLE]);
    if (job_grid(&window[MIDDLE]).job_count > MOST_REFINED_JOBS)
        return current;
    if (first == BEFORE && job_grid(&window[BEFORE]).job_count > MOST_NEIGHBOUR_JOBS)
        first = MIDDLE;
    if (end == WINDOW && job_grid(&window[AFTER]).job_count > MOST_NEIGHBOUR_JOBS)
        end = AFTER;

    int chunk = tile->chunks[ROLE_WEIGHTS];
    bool shares_weights = chunk != NO_CHUNK && refiner->chunk_users[chunk] > 1;
    BlockChoice alternatives[BLOCK_ALTERNATIVES], best = current;
    int count = list_blocks(costs, part, &tile->operation,
                            (BlockRequest){staged, .same_order = shares_weights ? &current : NULL}, alternatives,
                            BLOCK_ALTERNATIVES);
    if (count < 2)
        return current;
    estimate_weights(costs, part, &window[MIDDLE]);
    int64_t before = window_cycles(refiner, window, first, end, TIMING_FOREVER), fewest = before;
    for (int i = 0; i < count && alternatives[i].cycles * (100 - MOST_OVERLAP_PERCENT) / 100 < current.cycles; i++) {
        apply_block(costs->npu, &window[MIDDLE], &alternatives[i]);
        estimate_weights(costs, part, &window[MIDDLE]);
        int64_t cycles = window_cycles(refiner, window, first, end, fewest);
        if (cycles < fewest) {
            fewest = cycles;
            best = alternatives[i];
            best.cycles = current.cycles;
        }
    }
    return best;
}

static void refine_tile(Refiner *refiner, int t) {
    Tiling *tiling = refiner->tiling;
    Tile *tile = &tiling->tiles.items[t];
    bool staged = refiner->fetches->addresses[t] != NOT_STAGED;
    struct {
        int32_t parts[WINDOW], staged, chunk;
        Extent outputs[WINDOW];
    } key = {.staged = staged, .chunk = tile->chunks[ROLE_WEIGHTS]};
    for (int i = 0; i < WINDOW; i++)
        if (is_kernel_tile(tiling, t + i - MIDDLE)) {
            key.parts[i] = tile[i - MIDDLE].part;
            key.outputs[i] = tile[i - MIDDLE].operation.ofm.extent;
        }
    int *index = map_slot(refiner->scratch, &refiner->seen, (Bytes){(const uint8_t *)&key, sizeof key});
    if (*index < 0 && refiner->jobs_left > 0) {
        *index = refiner->answers.count;
        PUSH(refiner->scratch, &refiner->answers,
             best_in_window(refiner, t, staged ? tile->staged : tile->direct, staged));
    }
    if (*index >= 0)
        tile_change_block(refiner->planner, tiling, t, staged, &refiner->answers.items[*index]);
}

void refine_blocks(const Planner *planner, Tiling *tiling, const Fetches *fetches) {
    Arena scratch = {0};
    Refiner refiner = {&scratch,
                       planner,
                       tiling,
                       fetches,
                       NEW_ARRAY(&scratch, int, tiling->constants.chunks.count),
                       .jobs_left = (int64_t)REFINING_JOBS << planner->options->effort};
    FOR_EACH (tile, &tiling->tiles)
        if (tile->chunks[ROLE_WEIGHTS] != NO_CHUNK)
            refiner.chunk_users[tile->chunks[ROLE_WEIGHTS]]++;
    for (int t = 0; t < tiling->tiles.count; t++)
        if (is_kernel_tile(tiling, t))
            refine_tile(&refiner, t);
    arena_free(&scratch);
}
