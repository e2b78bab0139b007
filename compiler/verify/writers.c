#include "compiler/verify/writers.h"

#include "common/base/integers.h"
#include "common/isa/footprint.h"

enum { PAGE_BYTES = 256 };

bool writers_create(Arena *arena, const Image *compiled, Writers *writers, Error *error) {
    *writers = (Writers){arena, compiled, .stores = NEW_ARRAY(arena, WriterPage *, compiled->stores.count)};
    for (int i = 0; i < compiled->stores.count; i++) {
        const Store *store = &compiled->stores.items[i];
        size_t bytes = (size_t)(store->size / PAGE_BYTES + 1) * sizeof(WriterPage);
        if (!store->read_only && !(writers->stores[i] = arena_try_alloc(arena, bytes)))
            return FAIL(error, "there is not enough memory to trace the %s", store->name);
    }
    return true;
}

static WriterPage *pages_of(const Writers *writers, Place place) {
    return place.store == NO_STORE ? NULL : writers->stores[place.store];
}

static void write_in_page(Writers *writers, WriterPage *page, int64_t first, int64_t end, int writer) {
    if (end - first == PAGE_BYTES) {
        if (page->by_byte)
            PUSH(writers->arena, &writers->spare, page->by_byte);
        *page = (WriterPage){writer, NULL};
        return;
    }
    if (!page->by_byte) {
        page->by_byte = writers->spare.count ? writers->spare.items[--writers->spare.count]
                                             : NEW_ARRAY(writers->arena, int, PAGE_BYTES);
        for (int i = 0; i < PAGE_BYTES; i++)
            page->by_byte[i] = page->writer;
    }
    for (int64_t i = first; i < end; i++)
        page->by_byte[i] = writer;
}

static void write_range(Writers *writers, WriterPage *pages, int64_t first, int64_t end, int writer) {
    for (int64_t start = first / PAGE_BYTES * PAGE_BYTES; first < end; first = start += PAGE_BYTES)
        write_in_page(writers, &pages[start / PAGE_BYTES], first - start, min64(end - start, PAGE_BYTES), writer);
}

static int writer_at(const WriterPage *pages, int64_t byte) {
    const WriterPage *page = &pages[byte / PAGE_BYTES];
    return page->by_byte ? page->by_byte[byte % PAGE_BYTES] : page->writer;
}

bool writers_cover(const Writers *writers, int tensor) {
    return pages_of(writers, writers->compiled->places[tensor]) != NULL;
}

int writer_of_byte(const Writers *writers, int tensor, int64_t byte) {
    Place place = writers->compiled->places[tensor];
    return writer_at(pages_of(writers, place), place.offset + byte);
}

void writers_claim(Writers *writers, int tensor, int writer) {
    Place place = writers->compiled->places[tensor];
    write_range(writers, pages_of(writers, place), place.offset, place.offset + place.size, writer);
}

// One pass over some bytes, which either collects their writers or replaces them.
typedef struct {
    Arena *arena;
    Writers *writers;
    const Stream *stream;
    IntList *sources; // NULL when writing
    int writer;
} WriterVisit;

static void collect(const WriterVisit *visit, int source) {
    int *last_reader = &visit->writers->last_readers.items[source];
    if (source != NO_WRITER && *last_reader != visit->writer)
        PUSH(visit->arena, visit->sources, source);
    *last_reader = visit->writer;
}

static void visit_span(const WriterVisit *visit, Span span) {
    Place place = span.region < REGION_COUNT ? visit->stream->regions[span.region] : (Place){.store = NO_STORE};
    WriterPage *pages = pages_of(visit->writers, place);
    if (!pages)
        return;
    int64_t at = place.offset + max64(span.offset, 0),
            end = place.offset + min64(span.offset + span.length, place.size);
    if (!visit->sources) {
        write_range(visit->writers, pages, at, end, visit->writer);
        return;
    }
    for (; at < end; at = pages[at / PAGE_BYTES].by_byte ? at + 1 : round_up(at + 1, PAGE_BYTES))
        collect(visit, writer_at(pages, at));
}

typedef struct {
    const WriterVisit *visit;
    uint8_t region;
} RunVisit;

static bool visit_run(void *context, Interval run) {
    const RunVisit *runs = context;
    visit_span(runs->visit, (Span){runs->region, run.start, run.end - run.start});
    return true;
}

static void visit_footprint(const WriterVisit *visit, const Footprint *footprint) {
    footprint_each_run(footprint, visit_run, &(RunVisit){visit, footprint->region});
}

static void visit_map(const WriterVisit *visit, const FeatureMap *map) {
    Footprint elements;
    footprint_of_box(&elements, map, whole_box(map));
    visit_footprint(visit, &elements);
}

static void visit_transfer(const WriterVisit *visit, const Transfer *dma) {
    Footprint rows;
    footprint_of_transfer(&rows, dma, !visit->sources);
    visit_footprint(visit, &rows);
}

void writers_follow(Arena *arena, Writers *writers, const Stream *stream, const Operation *operation, int writer,
                    IntList *sources) {
    while (writers->last_readers.count < writer)
        PUSH(arena, &writers->last_readers, NO_WRITER);
    WriterVisit reading = {arena, writers, stream, sources, writer}, writing = reading;
    writing.sources = NULL;
    if (operation->kind == OPERATION_DMA) {
        visit_transfer(&reading, &operation->dma);
        visit_transfer(&writing, &operation->dma);
        return;
    }
    if (continues_chain(operation) || operation->arithmetic.start == START_KEPT)
        collect(&reading, writers->last_kernel);
    writers->last_kernel = writer;
    if (reads_ifm(operation))
        visit_map(&reading, &operation->ifm);
    if (reads_ifm2(operation))
        visit_map(&reading, &operation->ifm2);
    if (writes_ofm(operation))
        visit_map(&writing, &operation->ofm);
}
