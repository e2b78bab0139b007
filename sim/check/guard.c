// Keeps a stream within its regions and within a bounded amount of work.
#include "sim/check/checker.h"

#include <inttypes.h>
#include <math.h>

static void report_outside(const Reporter *reporter, int index, const AccessReach *reach, int64_t size) {
    const Stream *stream = reporter->stream;
    if (!report_wanted(reporter, HAZARD))
        return;
    Finding finding = about_bytes(FINDING_OUT_OF_BOUNDS, index, NO_OPERATION, reach->region, reach->bytes);
    const char *what =
        arena_printf(reporter->arena, "it %s its %s at %s", access_writes(reach->access) ? "writes" : "reads",
                     access_name(reach->access), range_text(reporter, reach->region, reach->bytes));
    if (reach->region == REGION_INTERNAL || stream->regions[reach->region].store != NO_STORE)
        report(reporter, HAZARD, finding,
               "%s, which has only %" PRId64 " (0x%" PRIx64 ") bytes; correct the base, strides or length, or enlarge "
               "the region",
               what, size, (uint64_t)size);
    else if (stream->user_maps_regions)
        report(reporter, HAZARD, finding, "%s, which is not mapped; give its contents with --region %d=FILE", what,
               reach->region);
    else
        report(reporter, HAZARD, finding, "%s, which is not mapped; correct the region number", what);
}

static void report_read_only(const Reporter *reporter, int index, const AccessReach *reach) {
    if (report_wanted(reporter, HAZARD))
        report(reporter, HAZARD,
               about_bytes(FINDING_WRITES_CONSTANTS, index, NO_OPERATION, reach->region, reach->bytes),
               "it writes its %s at %s, which is read-only; write to the arena", access_name(reach->access),
               range_text(reporter, reach->region, reach->bytes));
}

static inline bool guard_reaches(const Reporter *reporter, int index, Demand demand) {
    bool safe = true;
    for (const AccessReach *reach = demand.reaches; reach < demand.reaches + demand.count; reach++) {
        Place place = reach->region == REGION_INTERNAL ? (Place){NO_STORE, 0, internal_memory(reporter->npu).bytes}
                                                       : reporter->stream->regions[reach->region];
        if (access_writes(reach->access) && place.store != NO_STORE && reporter->stores->items[place.store].read_only)
            report_read_only(reporter, index, reach);
        else if (reach->bytes.start < 0 || reach->bytes.end > place.size)
            report_outside(reporter, index, reach, place.size);
        else
            continue;
        safe = false;
    }
    return safe;
}

static bool refuse_work(const Reporter *reporter, int index, double work_limit, double work, Error *error) {
    return FAIL(
        error,
        "%s: by here the streams ask for the work of %.3g multiply-accumulates, and npusim simulates at most %.3g",
        label_of(reporter, index), work, work_limit);
}

bool guard_operation(const Reporter *reporter, int operation, double work_limit, double *work, Error *error) {
    AccessReach room[ACCESS_COUNT];
    Demand demand = survey_demand(reporter->npu, &reporter->stream->operations.items[operation], room);
    if (!guard_reaches(reporter, operation, demand))
        return FAIL_CHECK(error, "%s",
                          reporter->findings->hazards.items[reporter->findings->hazards.count - 1].message);
    *work += demand.work;
    return *work <= work_limit || refuse_work(reporter, operation, work_limit, *work, error);
}

bool guard_stream(const Reporter *reporter, double work_limit, double *work, Error *error) {
    const Stream *stream = reporter->stream;
    bool safe = true;
    AccessReach room[ACCESS_COUNT];
    for (int i = 0; i < stream->operations.count; i++) {
        Demand demand = reporter->survey ? reporter->survey->demands[i]
                                         : survey_demand(reporter->npu, &stream->operations.items[i], room);
        safe &= guard_reaches(reporter, i, demand);
        *work += demand.work;
        if (safe && *work > work_limit)
            return refuse_work(reporter, i, work_limit, *work, error);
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
