#include "sim/check/survey.h"

#include "common/base/integers.h"
#include "common/isa/jobs.h"

// What each thing costs the simulator, against one multiply-accumulate.
enum { WORK_PER_TAP = 8, WORK_PER_ELEMENT = 32, WORK_PER_JOB = 4096, WORK_PER_ROW = 1024 };

static double elements(Extent extent) {
    return (double)extent.height * extent.width * extent.depth;
}

static double operation_work(const Operation *operation) {
    if (operation->kind == OPERATION_DMA)
        return ((double)operation->dma.source.length * WORK_PER_TAP + WORK_PER_ROW) * transfer_rows(&operation->dma) *
               transfer_planes(&operation->dma);
    if (!is_kernel_operation(operation->kind))
        return 0;
    JobGrid grid = job_grid(operation);
    double taps = (double)operation->arithmetic.y.taps * operation->arithmetic.x.taps;
    double per_tap = reads_all_channels(operation->kind) ? round_up(operation->ifm.extent.depth, 8) : WORK_PER_TAP;
    int64_t stream_bytes = 0;
    for (int number = 0; number < MAX_STREAMS; number++)
        stream_bytes += operation->weights[number].length + operation->scales[number].length;
    return elements(operation->ofm.extent) * (taps * per_tap + WORK_PER_ELEMENT) +
           elements(operation->ifm.extent) * WORK_PER_ELEMENT + (double)grid.job_count * WORK_PER_JOB +
           (double)stream_bytes * grid.blocks.height * grid.blocks.width;
}

// `footprints` receives those of the reaches.
static Demand measure(const NpuConfig *npu, const Operation *operation, AccessReach *reaches, Footprint *footprints) {
    Demand demand = {operation_work(operation), .reaches = reaches};
    FOR_EACH_BIT (access, accesses_of(operation) & ~(1U << ACCESS_BUFFERS)) {
        Footprint *touched = &footprints[demand.count];
        if (access_footprint(npu, operation, access, touched))
            reaches[demand.count++] = (AccessReach){access, touched->region, touched->bounds};
    }
    return demand;
}

Demand survey_demand(const NpuConfig *npu, const Operation *operation, AccessReach room[ACCESS_COUNT]) {
    Footprint footprints[ACCESS_COUNT];
    return measure(npu, operation, room, footprints);
}

static bool is_constant(const Stream *stream, const StoreList *stores, int region) {
    int store = region == REGION_INTERNAL ? NO_STORE : stream->regions[region].store;
    return store != NO_STORE && stores->items[store].read_only;
}

static void add_footprint(KnownOperation *known, Access access, const Footprint *footprint) {
    known->accesses |= 1U << access;
    known->footprints[access] = footprint;
}

static const Footprint *unused_channels(Arena *arena, const FeatureMap *ofm) {
    if (ofm->layout != LAYOUT_NHCWB16)
        return NULL;
    const FeatureMap stored = stored_map(ofm);
    const Extent extent = stored.extent;
    int32_t unused = -extent.depth & (BRICK_DEPTH - 1);
    if (unused == 0)
        return NULL;
    Footprint footprint;
    footprint_of_box(&footprint, &stored, (Box){0, 0, extent.depth, {extent.height, extent.width, unused}});
    return footprint_keep(arena, &footprint);
}

// `footprints` are those of the demand's reaches, before aliases are resolved.
static void keep_footprints(Arena *arena, const NpuConfig *npu, const Stream *stream, const StoreList *stores,
                            Demand demand, Footprint *footprints, KnownOperation *known) {
    for (int n = 0; n < demand.count; n++) {
        const AccessReach *reach = &demand.reaches[n];
        if (is_constant(stream, stores, reach->region))
            continue;
        if (stream->unaliased != stream->operations.items)
            access_footprint(npu, known->operation, reach->access, &footprints[n]);
        add_footprint(known, reach->access, footprint_keep(arena, &footprints[n]));
    }
}

// Operations share `*latest` for as long as their buffers are the same.
static void keep_buffers(Arena *arena, const NpuConfig *npu, const Footprint **latest, KnownOperation *known) {
    Footprint buffers;
    if (!access_footprint(npu, known->operation, ACCESS_BUFFERS, &buffers))
        return;
    if (!*latest || (*latest)->bounds.end != buffers.bounds.end)
        *latest = footprint_keep(arena, &buffers);
    add_footprint(known, ACCESS_BUFFERS, *latest);
}

Survey survey_stream(Arena *arena, const NpuConfig *npu, const Stream *stream, const StoreList *stores) {
    const int count = stream->operations.count;
    Survey survey = {arena, NEW_ARRAY(arena, Demand, count), NEW_ARRAY(arena, KnownOperation, count),
                     NEW_ARRAY(arena, const Footprint *, count)};
    const Footprint *buffers = NULL;
    for (int i = 0; i < count; i++) {
        AccessReach reaches[ACCESS_COUNT];
        Footprint footprints[ACCESS_COUNT];
        Demand *demand = &survey.demands[i];
        *demand = measure(npu, &stream->operations.items[i], reaches, footprints);
        demand->reaches = arena_copy(arena, reaches, demand->count * sizeof *reaches);
        KnownOperation *known = &survey.operations[i];
        known->operation = &stream->unaliased[i];
        keep_footprints(arena, npu, stream, stores, *demand, footprints, known);
        keep_buffers(arena, npu, &buffers, known);
        if (known->footprints[ACCESS_OFM])
            survey.spoiled[i] = unused_channels(arena, &known->operation->ofm);
    }
    return survey;
}
