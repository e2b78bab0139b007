#include "compiler/schedule/realise/assemble.h"

#include "common/isa/generation.h"
#include "compiler/emit/chains.h"
#include "compiler/emit/waits.h"
#include "compiler/schedule/realise/chain_cost.h"
#include "sim/timing/timing.h"

typedef struct {
    Arena *arena, *scratch;
    const Planner *planner;
    const Tiling *tiling;
    const Fetches *fetches;
    int next_table, next_constant;
    IssueList issues;
    ScheduledStream stream;
} Assembly;

// Whether the part's output goes to the next part and nowhere else, and that reads each element once.
static bool is_handed_on(const Flow *flow, int index) {
    const Part *part = &flow->program->parts.items[index];
    const BufferFlow *use = &flow->buffers[part->output.buffer];
    if (use->exposed || use->readers.count != 1 || use->readers.items[0] != index + 1)
        return false;
    const View *read = part[1].input.buffer == part->output.buffer ? &part[1].input : &part[1].input2;
    return view_is_dense(read) && same_extent(read->extent, part[1].output.extent);
}

static void add_operation(Assembly *assembly, const Operation *operation, int tile) {
    const Flow *flow = assembly->planner->flow;
    int part = assembly->tiling->tiles.items[tile].part;
    PUSH(assembly->scratch, &assembly->issues,
         (Issue){*operation, flow->program->parts.items[part].source, is_handed_on(flow, part)});
}

static void add_fetches(Assembly *assembly, const FetchList *list, int *next, int after) {
    for (; *next < list->count && list->items[*next].after <= after; ++*next) {
        const Fetch *fetch = &list->items[*next];
        int64_t offset = assembly->tiling->constants.chunks.items[fetch->chunk].offset + fetch->skip;
        Operation dma = {OPERATION_DMA, .dma = {{REGION_CONSTANTS, offset, fetch->bytes},
                                                {fetch->region, fetch->address, fetch->bytes},
                                                .dimensions = 1}};
        prepare_operation(assembly->planner->costs->npu, &dma);
        add_operation(assembly, &dma, fetch->user);
    }
}

static void add_tile(Assembly *assembly, int t) {
    Operation operation =
        tile_operation(assembly->planner->costs, assembly->tiling, t, assembly->fetches->addresses[t]);
    operation.table_index = assembly->fetches->table_indices[t];
    add_operation(assembly, &operation, t);
}

static bool finish_stream(Assembly *assembly, Schedule *schedule, Error *error) {
    const CostModel *costs = assembly->planner->costs;
    if (is_enabled(assembly->planner->options, SWITCH_CHAIN))
        form_chains(costs->npu, &assembly->issues, chain_pays, assembly->planner->costs);
    OperationList operations = {NEW_ARRAY(assembly->scratch, Operation, assembly->issues.count), .count = 0};
    FOR_EACH (issue, &assembly->issues) {
        operations.items[operations.count++] = issue->operation;
        PUSH(assembly->arena, &assembly->stream.sources, issue->source);
    }
    operations = insert_waits(assembly->scratch, costs->npu, &operations);
    PUSH(assembly->scratch, &operations, (Operation){OPERATION_STOP, .parameter = UINT16_MAX});
    if (!emit_registers(assembly->arena, costs->npu, &operations, &assembly->stream.words, error))
        return false;
    schedule->cycles += timing_cycles(costs->npu, costs->platform, operations.items, operations.count, TIMING_FOREVER);
    PUSH(assembly->arena, &schedule->streams, assembly->stream);
    assembly->issues.count = 0;
    return true;
}

bool assemble(Arena *arena, const Planner *planner, const Tiling *tiling, const Fetches *fetches, Schedule *schedule,
              Error *error) {
    Arena scratch = {0};
    Assembly assembly = {arena, &scratch, planner, tiling, fetches, .next_table = 0};
    const Tile *items = tiling->tiles.items;
    bool ok = true;
    for (int t = 0; t < tiling->tiles.count && ok; t++) {
        if (items[t].on_cpu)
            continue;
        if (!assembly.issues.count)
            assembly.stream = (ScheduledStream){.first_part = t ? items[t - 1].part + 1 : 0};
        add_fetches(&assembly, &fetches->tables, &assembly.next_table, t - 1);
        add_fetches(&assembly, &fetches->constants, &assembly.next_constant, t - 1);
        add_tile(&assembly, t);
        bool is_last = t + 1 == tiling->tiles.count;
        if (is_last || items[t + 1].on_cpu) {
            assembly.stream.end_part = is_last ? planner->flow->program->parts.count : items[t + 1].part;
            ok = finish_stream(&assembly, schedule, error);
        }
    }
    arena_free(&scratch);
    return ok;
}
