#include "compiler/schedule/realise/realise.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "compiler/emit/chains.h"
#include "compiler/emit/waits.h"
#include "compiler/schedule/realise/chain_cost.h"
#include "compiler/schedule/realise/tables.h"

typedef struct {
    Arena *arena, *scratch;
    const ScheduleSetting *setting;
    const Decisions *decisions;
    const Tiling *tiling;
    TableFetches tables;
    FetchList constants;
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
    const Flow *flow = assembly->setting->flow;
    int part = assembly->decisions->tiles.items[tile].part;
    PUSH(assembly->scratch, &assembly->issues,
         (Issue){*operation, flow->program->parts.items[part].source, is_handed_on(flow, part), part, tile});
}

static void add_fetches(Assembly *assembly, const FetchList *list, int *next, int after) {
    for (; *next < list->count && list->items[*next].after <= after; ++*next) {
        const Fetch *fetch = &list->items[*next];
        int64_t offset = assembly->tiling->constants.chunks.items[fetch->chunk].offset + fetch->skip;
        Operation dma = {OPERATION_DMA, .dma = {{REGION_CONSTANTS, offset, fetch->bytes},
                                                {fetch->region, fetch->address, fetch->bytes},
                                                .dimensions = 1}};
        prepare_operation(assembly->setting->costs->npu, &dma);
        add_operation(assembly, &dma, fetch->user);
    }
}

static void add_tile(Assembly *assembly, int t) {
    Operation operation =
        tile_operation(assembly->setting->costs, assembly->tiling, t, assembly->decisions->tiles.items[t].staged_at);
    operation.table_index = assembly->tables.indices[t];
    add_operation(assembly, &operation, t);
}

static bool finish_stream(Assembly *assembly, Realisation *realisation, Error *error) {
    const CostModel *costs = assembly->setting->costs;
    if (is_enabled(assembly->setting->options, SWITCH_CHAIN))
        form_chains(assembly->scratch, costs->npu, &assembly->issues, chain_pays, assembly->setting->costs);
    OperationList operations = {NEW_ARRAY(assembly->scratch, Operation, assembly->issues.count), .count = 0};
    FOR_EACH (issue, &assembly->issues) {
        operations.items[operations.count++] = issue->operation;
        PUSH(assembly->arena, &assembly->stream.sources, issue->source);
        if (is_kernel_operation(issue->operation.kind))
            PUSH(assembly->arena, &realisation->kernel_tiles, issue->tile);
    }
    operations = insert_waits(assembly->arena, costs->npu, &operations);
    PUSH(assembly->arena, &operations, (Operation){OPERATION_STOP, .parameter = UINT16_MAX});
    if (!emit_registers(assembly->arena, costs->npu, &operations, &assembly->stream.words, error))
        return false;
    PUSH(assembly->arena, &realisation->operations, operations);
    PUSH(assembly->arena, &realisation->schedule.streams, assembly->stream);
    assembly->issues.count = 0;
    return true;
}

static FetchList staging_transfers(const Assembly *assembly) {
    const Decisions *decisions = assembly->decisions;
    FetchList transfers = {0};
    for (int f = 0; f < decisions->fetches.count; f++) {
        const StagingFetch *fetch = &decisions->fetches.items[f];
        int chunk = stageable_chunk(&assembly->tiling->tiles[fetch->user]);
        int64_t end = assembly->tiling->constants.chunks.items[chunk].bytes;
        if (f + 1 < decisions->fetches.count && fetch[1].user == fetch->user)
            end = min64(end, fetch[1].skip);
        if (end > fetch->skip)
            PUSH(assembly->scratch, &transfers,
                 (Fetch){fetch->after, fetch->user, chunk, fetch->skip, end - fetch->skip,
                         assembly->setting->costs->fast_region,
                         decisions->tiles.items[fetch->user].staged_at + fetch->skip});
    }
    return transfers;
}

static void measure_regions(const Assembly *assembly, int64_t *region_bytes) {
    const Flow *flow = assembly->setting->flow;
    for (int b = 0; b < flow->program->buffers.count; b++) {
        const Storage *storage = &assembly->decisions->storage[b];
        if (is_computed(flow, b))
            region_bytes[storage->region] =
                max64(region_bytes[storage->region], storage->offset + storage_bytes(flow, b, storage));
    }
    FOR_EACH (fetch, &assembly->constants)
        region_bytes[fetch->region] = max64(region_bytes[fetch->region], fetch->address + fetch->bytes);
}

bool realise(Arena *arena, const ScheduleSetting *setting, const Decisions *decisions, const Tiling *tiling,
             Realisation *realisation, Error *error) {
    Arena scratch = {0};
    Assembly assembly = {arena,     &scratch, setting,
                         decisions, tiling,   .tables = fetch_tables(&scratch, setting->costs->npu, decisions, tiling)};
    assembly.constants = staging_transfers(&assembly);
    assembly.issues.capacity = tiling->count + assembly.tables.fetches.count + assembly.constants.count;
    assembly.issues.items = NEW_ARRAY(&scratch, Issue, assembly.issues.capacity);
    *realisation = (Realisation){.schedule = {.flow = *setting->flow}};
    measure_regions(&assembly, realisation->schedule.region_bytes);
    const Tile *tiles = decisions->tiles.items;
    bool ok = true;
    for (int t = 0; t < tiling->count && ok; t++) {
        if (tiling->tiles[t].ends_stream)
            continue;
        if (!assembly.issues.count)
            assembly.stream = (ScheduledStream){.first_part = t ? tiles[t - 1].part + 1 : 0};
        add_fetches(&assembly, &assembly.tables.fetches, &assembly.next_table, t - 1);
        add_fetches(&assembly, &assembly.constants, &assembly.next_constant, t - 1);
        add_tile(&assembly, t);
        bool is_last = t + 1 == tiling->count;
        if (is_last || tiling->tiles[t + 1].ends_stream) {
            assembly.stream.end_part = is_last ? setting->flow->program->parts.count : tiles[t + 1].part;
            ok = finish_stream(&assembly, realisation, error);
        }
    }
    arena_free(&scratch);
    return ok;
}
