// Finds where a stream breaks the rules of common/isa/dependency.h, and words the timeline's verdict on each.
#include "common/base/integers.h"
#include "sim/check/checks.h"

#include "common/isa/jobs.h"
#include "sim/check/timeline.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Arena arena;
    const NpuConfig *npu;
    const Operation *operations;
    const Survey *survey;
    LIST(Race) races;
} RaceSearch;

static KnownOperation *known(const RaceSearch *search, const Operation *operation) {
    return &search->survey->operations[operation - search->operations];
}

static void add_race(RaceSearch *search, FindingKind kind, const Operation *earlier, const Operation *later,
                     Conflict conflict, int fix) {
    PUSH(&search->arena, &search->races,
         (Race){kind, (int)(earlier - search->operations), (int)(later - search->operations), conflict, .fix = fix});
}

static void find_missing_waits(RaceSearch *search, const InFlight *flight, const Operation *next) {
    Conflict conflict;
    const KnownOperation *later = known(search, next);
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        for (int age = 0, count = in_flight_beside(search->npu, flight, queue, next); age < count; age++)
            for (const Operation *link = flight->operations[queue][age]; link; link = previous_link(link))
                if (known_link_needs_wait(known(search, link), later, &conflict))
                    add_race(search, FINDING_MISSING_WAIT, link, next, conflict, age);
}

static void find_large_blockdep(RaceSearch *search, const InFlight *flight, const Operation *next) {
    if (next->blockdep == 0 || flight->count[QUEUE_KERNELS] == 0)
        return;
    const Operation *previous = flight->operations[QUEUE_KERNELS][0];
    Conflict conflict;
    int largest =
        known_blockdep(search->survey->arena, search->npu, known(search, previous), known(search, next), &conflict);
    if (next->blockdep > largest)
        add_race(search, FINDING_BLOCKDEP, previous, next, conflict, largest);
}

// Addresses are linear within a tile and a brick, so maps that agree around each such edge agree everywhere.
static bool same_addresses(const FeatureMap *a, const FeatureMap *b) {
    const Extent extent = b->extent;
    if (!same_extent(a->extent, extent) || a->element_bytes != b->element_bytes || b->arrangement != STORE_AS_COMPUTED)
        return false;
    if (a->layout == b->layout && a->width0 == b->width0 && a->height0 == b->height0 && a->height1 == b->height1 &&
        memcmp(a->base, b->base, sizeof a->base) == 0 && a->stride_y == b->stride_y && a->stride_x == b->stride_x &&
        a->stride_c == b->stride_c) // only a short cut
        return true;
    const int32_t rows[] = {0, 1, a->height0, a->height1, b->height0, b->height1, extent.height - 1};
    const int32_t columns[] = {0, 1, a->width0, b->width0, extent.width - 1};
    const int32_t channels[] = {0, BRICK_DEPTH};
    for (const int32_t *y = rows; y < rows + COUNT_OF(rows); y++)
        for (const int32_t *x = columns; x < columns + COUNT_OF(columns) && *y < extent.height; x++)
            for (const int32_t *c = channels; c < channels + COUNT_OF(channels) && *x < extent.width; c++)
                if (*c < extent.depth && element_offset(a, *y, *x, *c) != element_offset(b, *y, *x, *c))
                    return false;
    return true;
}

// Whether each element of a link's input is read only by the block that overwrites it in the chain's `output`.
static bool is_in_place(const Operation *link, Access access, const FeatureMap *output) {
    const Arithmetic *arithmetic = &link->arithmetic;
    if (access == ACCESS_IFM2)
        return link->kind != OPERATION_MATMUL && same_addresses(&link->ifm2, output);
    if (arithmetic->y.taps > 1 || arithmetic->x.taps > 1 || is_padded(arithmetic) || is_resize(link->kind) ||
        (reads_all_channels(link->kind) && link->block.depth < output->extent.depth))
        return false;
    return same_addresses(&link->ifm, output);
}

// `link` is the writer itself, or a link of its chain.
static void find_overlap_with(RaceSearch *search, const Operation *link, const Operation *writer, Access write,
                              const Footprint *written) {
    const KnownOperation *reader = known(search, link);
    Interval shared;
    FOR_EACH_BIT (access, reader->accesses & ~WRITE_ACCESSES) {
        const Footprint *read = reader->footprints[access];
        if (!footprints_may_overlap(read, written) || !footprints_overlap(read, written, &shared))
            continue;
        bool is_harmless = access == ACCESS_IFM || access == ACCESS_IFM2
                               ? is_in_place(link, access, &writer->ofm)
                               : access == ACCESS_DMA_SOURCE && link->dma.dimensions <= 1 &&
                                     link->dma.indexing == INDEXED_NONE && read->bounds.start == written->bounds.start;
        if (!is_harmless)
            add_race(search, FINDING_SELF_OVERLAP, link, writer, (Conflict){access, write, written->region, shared}, 0);
    }
}

static void find_self_overlap(RaceSearch *search, const Operation *operation) {
    Access write = operation->kind == OPERATION_DMA ? ACCESS_DMA_DESTINATION : ACCESS_OFM;
    const Footprint *written = known(search, operation)->footprints[write];
    for (const Operation *link = operation; written && link; link = previous_link(link))
        find_overlap_with(search, link, operation, write, written);
}

static const char *fix_text(const Reporter *reporter, const Race *race) {
    const Operation *operations = reporter->stream->operations.items;
    if (race->kind == FINDING_SELF_OVERLAP)
        return "Move the output, which may overlap its input only element for element";
    if (race->kind == FINDING_BLOCKDEP)
        return arena_printf(reporter->arena, "Lower its BLOCKDEP from %d to %d", operations[race->later].blockdep,
                            race->fix);
    return arena_printf(reporter->arena, "Put %s %d before it",
                        operations[race->earlier].kind == OPERATION_DMA ? "DMA_WAIT" : "KERNEL_WAIT", race->fix);
}

static const char *verdict_text(const Reporter *reporter, const Race *race) {
    if (race->verdict == RACE_NOT_JUDGED)
        return "Their order was not judged, because the stream is past the checker's work limit, so this may be a "
               "hazard";
    if (race->verdict == RACE_ORDER_HOLDS)
        return "On this timeline the order happens to hold, so it is safe only by luck";
    return arena_printf(reporter->arena, "The first starts at cycle %" PRId64 ", and the second lasts until %" PRId64,
                        race->later_start, race->earlier_end);
}

static void report_race(const Reporter *reporter, const Race *race) {
    const Conflict *conflict = &race->conflict;
    Severity severity = race->verdict == RACE_HAPPENS ? HAZARD : WARNING;
    reporter->findings->not_judged += race->verdict == RACE_NOT_JUDGED;
    if (!report_wanted(reporter, severity))
        return;
    bool alone = race->earlier == race->later;
    Finding finding =
        about_bytes(race->kind, race->later, alone ? NO_OPERATION : race->earlier, conflict->region, conflict->bytes);
    finding.not_judged = race->verdict == RACE_NOT_JUDGED;
    report(reporter, severity, finding, "it %s %s as its %s while %s may still be %s them as its %s. %s. %s",
           access_writes(conflict->later) ? "writes" : "reads", range_text(reporter, conflict->region, conflict->bytes),
           access_name(conflict->later), alone ? "it" : label_of(reporter, race->earlier),
           access_writes(conflict->earlier) ? "writing" : "reading", access_name(conflict->earlier),
           verdict_text(reporter, race), fix_text(reporter, race));
}

void check_order(const Reporter *reporter, const Platform *platform, int64_t work_limit) {
    const Stream *stream = reporter->stream;
    RaceSearch search = {.npu = reporter->npu, .operations = stream->unaliased, .survey = reporter->survey};
    InFlight flight = {0};
    for (const Operation *next = search.operations; next < search.operations + stream->operations.count; next++) {
        if (is_queued(next->kind)) {
            find_missing_waits(&search, &flight, next);
            find_self_overlap(&search, next);
        }
        if (is_kernel_operation(next->kind))
            find_large_blockdep(&search, &flight, next);
        if (next->kind == OPERATION_BRANCH_IF && flight.count[QUEUE_KERNELS] > 0)
            report(reporter, HAZARD, about(FINDING_MISSING_WAIT, (int)(next - search.operations)),
                   "it tests a result that may not have been written yet. Put KERNEL_WAIT 0 before it");
        in_flight_issue(search.npu, &flight, next);
    }
    if (search.races.count > 0)
        judge_races(search.npu, platform, stream, search.races.items, search.races.count, work_limit);
    FOR_EACH (race, &search.races)
        report_race(reporter, race);
    arena_free(&search.arena);
}
