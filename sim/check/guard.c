// Keeps a stream within its regions and within a bounded amount of work.
#include "sim/check/checker.h"

#include "common/base/integers.h"
#include "common/isa/buffers.h"
#include "common/isa/dependency.h"
#include "common/isa/jobs.h"

#include <inttypes.h>
#include <math.h>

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

static void report_outside(const Reporter *reporter, int index, Access access, const Footprint *touched, int64_t size) {
    const Stream *stream = reporter->stream;
    if (!report_wanted(reporter, HAZARD))
        return;
    Finding finding = about_bytes(FINDING_OUT_OF_BOUNDS, index, NO_OPERATION, touched->region, touched->bounds);
    const char *what = arena_printf(reporter->arena, "it %s its %s at %s", access_writes(access) ? "writes" : "reads",
                                    access_name(access), range_text(reporter, touched->region, touched->bounds));
    if (touched->region == REGION_INTERNAL || stream->regions[touched->region].store != NO_STORE)
        report(reporter, HAZARD, finding,
               "%s, which has only %" PRId64 " (0x%" PRIx64 ") bytes; correct the base, strides or length, or enlarge "
               "the region",
               what, size, (uint64_t)size);
    else if (stream->user_maps_regions)
        report(reporter, HAZARD, finding, "%s, which is not mapped; give its contents with --region %d=FILE", what,
               touched->region);
    else
        report(reporter, HAZARD, finding, "%s, which is not mapped; correct the region number", what);
}

static bool guard_access(const Reporter *reporter, int index, Access access) {
    const Stream *stream = reporter->stream;
    const Operation *operation = &stream->operations.items[index];
    Footprint touched;
    if (!access_footprint(reporter->npu, operation, access, &touched))
        return true;
    bool in_internal = touched.region == REGION_INTERNAL;
    Place place =
        in_internal ? (Place){NO_STORE, 0, internal_memory(reporter->npu).bytes} : stream->regions[touched.region];
    if (access_writes(access) && place.store != NO_STORE && reporter->stores->items[place.store].read_only) {
        if (report_wanted(reporter, HAZARD))
            report(reporter, HAZARD,
                   about_bytes(FINDING_WRITES_CONSTANTS, index, NO_OPERATION, touched.region, touched.bounds),
                   "it writes its %s at %s, which is read-only; write to the arena", access_name(access),
                   range_text(reporter, touched.region, touched.bounds));
        return false;
    }
    if (touched.bounds.start >= 0 && touched.bounds.end <= place.size)
        return true;
    report_outside(reporter, index, access, &touched, place.size);
    return false;
}

static bool guard_accesses(const Reporter *reporter, int index) {
    bool safe = true;
    FOR_EACH_BIT (access, accesses_of(&reporter->stream->operations.items[index]) & ~(1U << ACCESS_BUFFERS))
        safe &= guard_access(reporter, index, access);
    return safe;
}

static bool spend_work(const Reporter *reporter, int index, double work_limit, double *work, Error *error) {
    *work += operation_work(&reporter->stream->operations.items[index]);
    return *work <= work_limit || FAIL(error,
                                       "%s: by here the streams ask for the work of %.3g multiply-accumulates, and "
                                       "npusim simulates at most %.3g",
                                       label_of(reporter, index), *work, work_limit);
}

bool guard_operation(const Reporter *reporter, int operation, double work_limit, double *work, Error *error) {
    if (!guard_accesses(reporter, operation))
        return FAIL_CHECK(error, "%s",
                          reporter->findings->hazards.items[reporter->findings->hazards.count - 1].message);
    return spend_work(reporter, operation, work_limit, work, error);
}

bool guard_stream(const Reporter *reporter, double work_limit, double *work, Error *error) {
    const Stream *stream = reporter->stream;
    bool safe = true;
    for (int i = 0; i < stream->operations.count; i++) {
        if (!is_queued(stream->operations.items[i].kind))
            continue;
        safe &= guard_accesses(reporter, i);
        if (!spend_work(reporter, i, safe ? work_limit : INFINITY, work, error))
            return false;
    }
    if (stream->fault)
        report(reporter, HAZARD, about(FINDING_ILLEGAL, NO_OPERATION), "%s", stream->fault);
    safe &= !stream->fault;
    return safe || FAIL_CHECK(error, "%s", reporter->findings->hazards.items[0].message);
}

bool guard_streams(const ImageReporter *reporter, double work_limit, Error *error) {
    double work = 0;
    bool safe = true;
    for (int i = 0; i < reporter->compiled->streams.count; i++) {
        Reporter one = stream_reporter(reporter, i);
        // After a hazard, the other streams are looked at only to list theirs.
        if (guard_stream(&one, safe ? work_limit : INFINITY, &work, error))
            continue;
        if (error->kind != ERROR_CHECK)
            return false;
        safe = false;
    }
    return safe;
}
