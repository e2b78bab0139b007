#include "compiler/verify/writers.h"

#include "common/base/integers.h"
#include "common/isa/footprint.h"

bool writers_create(Arena *arena, const Image *compiled, Writers *writers, Error *error) {
    *writers = (Writers){.compiled = compiled, .stores = NEW_ARRAY(arena, int *, compiled->stores.count)};
    for (int i = 0; i < compiled->stores.count; i++) {
        const Store *store = &compiled->stores.items[i];
        if (!store->read_only && !(writers->stores[i] = arena_try_alloc(arena, (size_t)store->size * sizeof(int))))
            return FAIL(error, "there is not enough memory to trace the %s", store->name);
    }
    return true;
}

static int *writers_at(const Writers *writers, Place place) {
    return place.store == NO_STORE || !writers->stores[place.store] ? NULL
                                                                    : writers->stores[place.store] + place.offset;
}

int *writers_of_tensor(const Writers *writers, int tensor) {
    return writers_at(writers, writers->compiled->places[tensor]);
}

// One pass over some bytes, which either collects their writers or replaces them.
typedef struct {
    Arena *arena;
    const Writers *writers;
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
    int *bytes = span.region < REGION_COUNT ? writers_at(visit->writers, visit->stream->regions[span.region]) : NULL;
    int64_t end = bytes ? min64(span.offset + span.length, visit->stream->regions[span.region].size) : 0;
    for (int64_t i = max64(span.offset, 0); i < end; i++) {
        if (visit->sources)
            collect(visit, bytes[i]);
        else
            bytes[i] = visit->writer;
    }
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
