#include "compiler/schedule/realise/evaluate.h"

#include "sim/timing/timing.h"

// The kernel operations of the streams are the tiles that are not on the CPU, in the same order.
static int64_t time_tiles(const NpuConfig *npu, const Platform *platform, const Tiling *tiling,
                          const OperationList *operations, int *tile, TileTiming *timings) {
    Arena scratch = {0};
    Timing timing;
    timing_start(&timing, npu, platform, operations->items, operations->count);
    OperationTiming *records = timing.records = NEW_ARRAY(&scratch, OperationTiming, operations->count);
    timing_run(&timing, TIMING_FOREVER);
    for (int i = 0; i < operations->count; i++) {
        const Operation *operation = &operations->items[i];
        if (!is_kernel_operation(operation->kind))
            continue;
        while (tiling->tiles[*tile].on_cpu)
            ++*tile;
        int64_t starting = i == 0 ? records[i].issue : 0;
        timings[(*tile)++] = (TileTiming){records[i].cycles - starting,
                                          (operation->end_word - operation->first_word) * (int64_t)sizeof(uint32_t)};
    }
    arena_free(&scratch);
    return timing_now(&timing);
}

int64_t evaluate(const NpuConfig *npu, const Platform *platform, const Tiling *tiling, const Realisation *realisation,
                 TileTiming *timings) {
    int64_t cycles = 0;
    int tile = 0;
    FOR_EACH (operations, &realisation->operations)
        cycles += timings ? time_tiles(npu, platform, tiling, operations, &tile, timings)
                          : timing_cycles(npu, platform, operations->items, operations->count, TIMING_FOREVER);
    return cycles;
}
