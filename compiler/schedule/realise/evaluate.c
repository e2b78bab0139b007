#include "compiler/schedule/realise/evaluate.h"

#include "sim/timing/timing.h"

// `tile` goes through the tiles of the kernel operations. One that was cut for a chain has several.
static int64_t time_tiles(const NpuConfig *npu, const Platform *platform, const OperationList *operations,
                          const int **tile, TileTiming *timings) {
    Arena scratch = {0};
    Timing timing;
    timing_start(&timing, npu, platform, operations->items, operations->count);
    OperationTiming *records = timing.records = NEW_ARRAY(&scratch, OperationTiming, operations->count);
    timing_run(&timing, TIMING_FOREVER);
    for (int i = 0; i < operations->count; i++) {
        const Operation *operation = &operations->items[i];
        if (!is_kernel_operation(operation->kind))
            continue;
        TileTiming *own = &timings[*(*tile)++];
        own->cycles += records[i].cycles - (i == 0 ? records[i].issue : 0);
        own->command_bytes += (operation->end_word - operation->first_word) * (int64_t)sizeof(uint32_t);
    }
    arena_free(&scratch);
    return timing_now(&timing);
}

int64_t evaluate(const NpuConfig *npu, const Platform *platform, const Tiling *tiling, const Realisation *realisation,
                 TileTiming *timings) {
    int64_t cycles = 0;
    const int *tile = realisation->kernel_tiles.items;
    for (int t = 0; timings && t < tiling->count; t++)
        timings[t] = (TileTiming){0};
    FOR_EACH (operations, &realisation->operations)
        cycles += timings ? time_tiles(npu, platform, operations, &tile, timings)
                          : timing_cycles(npu, platform, operations->items, operations->count, TIMING_FOREVER);
    return cycles;
}
