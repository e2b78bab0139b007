#include "sim/analysis/liveness.h"

#include "common/base/integers.h"
#include "common/isa/dependency.h"

#include <stdlib.h>

enum { MIN_CELL_SHIFT = 4, MAX_CELLS = 1 << 17, MAX_LIFETIMES = 1 << 22, EMPTY = 0 };

typedef struct {
    int content; // one more than its index, or EMPTY
    int first_step, last_step;
} MemoryCell;

typedef struct {
    Arena *arena, scratch;
    const Image *compiled;
    const Layers *layers;
    Liveness *liveness;
    MemoryCell **cells;  // for each store; NULL if it is read-only
    int *layer_contents; // for each layer its result and its constants, as in a MemoryCell
    // The access under way
    int step, store, content;
    int shift; // from a byte of that store to its cell
} Tracker;

static void close_cell(Tracker *tracker, int64_t index, int last_step) {
    const MemoryCell *cell = &tracker->cells[tracker->store][index];
    Liveness *liveness = tracker->liveness;
    if (cell->content == EMPTY || last_step < cell->first_step)
        return;
    int64_t start = index << tracker->shift;
    int64_t end = min64((index + 1) << tracker->shift, tracker->compiled->stores.items[tracker->store].size);
    Lifetime *last = liveness->lifetimes.count ? &liveness->lifetimes.items[liveness->lifetimes.count - 1] : NULL;
    if (last && last->bytes.end == start && last->store == tracker->store && last->content == cell->content - 1 &&
        last->first_step == cell->first_step && last->last_step == last_step)
        last->bytes.end = end;
    else if (liveness->lifetimes.count == MAX_LIFETIMES)
        liveness->truncated = true;
    else
        PUSH(tracker->arena, &liveness->lifetimes,
             (Lifetime){tracker->store, cell->content - 1, {start, end}, cell->first_step, last_step});
}

static bool read_run(void *context, Interval run) {
    Tracker *tracker = context;
    MemoryCell *cells = tracker->cells[tracker->store];
    for (int64_t i = run.start >> tracker->shift, last = (run.end - 1) >> tracker->shift; i <= last; i++)
        cells[i].last_step = tracker->step;
    return true;
}

static bool write_run(void *context, Interval run) {
    Tracker *tracker = context;
    MemoryCell *cells = tracker->cells[tracker->store];
    for (int64_t i = run.start >> tracker->shift, last = (run.end - 1) >> tracker->shift; i <= last; i++) {
        // Writing part of a cell that is still unread adds to it, as when narrow tensors are concatenated.
        bool is_part = i << tracker->shift < run.start || (i + 1) << tracker->shift > run.end;
        if (is_part && cells[i].content != EMPTY && cells[i].last_step == cells[i].first_step)
            continue;
        close_cell(tracker, i, (int)min64(cells[i].last_step, tracker->step - 1));
        cells[i] = (MemoryCell){tracker->content, tracker->step, tracker->step};
    }
    return true;
}

static int add_content(Tracker *tracker, Content content) {
    PUSH(tracker->arena, &tracker->liveness->contents, content);
    return tracker->liveness->contents.count;
}

static void write_as(Tracker *tracker, ContentKind kind) {
    int layer = tracker->layers->step_layers[tracker->step];
    int *content = &tracker->layer_contents[2 * layer + (kind == CONTENT_CONSTANTS)];
    if (*content == EMPTY) {
        const char *name = arena_printf(tracker->arena, "%s of %s", kind == CONTENT_RESULT ? "output" : "weights",
                                        layer_label(&tracker->scratch, tracker->layers, layer));
        *content = add_content(tracker, (Content){kind, layer, name});
    }
    tracker->content = *content;
}

static int cell_shift(const Store *store) {
    int shift = MIN_CELL_SHIFT;
    while (store->size >> shift > MAX_CELLS)
        shift++;
    return shift;
}

static bool select_store(Tracker *tracker, int store) {
    if (store == NO_STORE || !tracker->cells[store])
        return false;
    tracker->store = store;
    tracker->shift = cell_shift(&tracker->compiled->stores.items[store]);
    return true;
}

static void touch_tensor(Tracker *tracker, int tensor, bool (*touch)(void *context, Interval run)) {
    const Place *place = tensor == NO_TENSOR ? NULL : &tracker->compiled->places[tensor];
    if (place && place->size > 0 && select_store(tracker, place->store))
        touch(tracker, (Interval){place->offset, place->offset + place->size});
}

static void follow_operation(Tracker *tracker, const Stream *stream, const Operation *operation) {
    const Image *compiled = tracker->compiled;
    Footprint bytes;
    FOR_EACH_BIT (access, accesses_of(operation)) {
        int region = access_region(operation, access);
        if (region == REGION_INTERNAL || !select_store(tracker, stream->regions[region].store) ||
            !access_footprint(compiled->npu, operation, access, &bytes))
            continue;
        if (access_writes(access)) {
            bool is_constant = access == ACCESS_DMA_DESTINATION &&
                               compiled->stores.items[stream->regions[operation->dma.source.region].store].read_only;
            write_as(tracker, is_constant ? CONTENT_CONSTANTS : CONTENT_RESULT);
        }
        footprint_each_run(&bytes, access_writes(access) ? write_run : read_run, tracker);
    }
}

static void follow_operator(Tracker *tracker, int index) {
    const Image *compiled = tracker->compiled;
    const ImageOperator *op = &compiled->operators.items[index];
    tracker->step = tracker->layers->first_steps[index];
    if (compiled->operators.items[index].stream != NO_STREAM) {
        const Stream *stream = &compiled->streams.items[compiled->operators.items[index].stream];
        for (int i = 0; i < stream->operations.count; i++, tracker->step++)
            follow_operation(tracker, stream, &stream->unaliased[i]);
        return;
    }
    FOR_EACH (input, &op->inputs)
        touch_tensor(tracker, *input, read_run);
    write_as(tracker, CONTENT_RESULT);
    FOR_EACH (output, &op->outputs)
        touch_tensor(tracker, *output, write_run);
}

static void give_tensor(Tracker *tracker, int tensor, const char *role) {
    const char *name = tracker->compiled->tensors.items[tensor].name;
    tracker->content =
        add_content(tracker, (Content){CONTENT_TENSOR, -1, arena_printf(tracker->arena, "%s '%s'", role, name)});
    touch_tensor(tracker, tensor, write_run);
}

static bool begin(Tracker *tracker, Error *error) {
    const Image *compiled = tracker->compiled;
    tracker->cells = NEW_ARRAY(&tracker->scratch, MemoryCell *, compiled->stores.count);
    tracker->layer_contents = NEW_ARRAY(&tracker->scratch, int, 2 * tracker->layers->list.count);
    for (int i = 0; i < compiled->stores.count; i++) {
        const Store *store = &compiled->stores.items[i];
        if (store->read_only)
            continue;
        tracker->cells[i] =
            arena_try_alloc(&tracker->scratch, (size_t)((store->size >> cell_shift(store)) + 1) * sizeof(MemoryCell));
        if (!tracker->cells[i])
            return FAIL(error, "there is not enough memory to follow what its %s holds", store->name);
        if (store->contents && select_store(tracker, i)) {
            tracker->content = add_content(tracker, (Content){CONTENT_TENSOR, -1, "initial contents"});
            write_run(tracker, (Interval){0, store->size});
        }
    }
    FOR_EACH (input, &compiled->inputs)
        give_tensor(tracker, *input, "input");
    for (int i = 0; i < compiled->tensors.count; i++)
        if (compiled->tensors.items[i].is_variable)
            give_tensor(tracker, i, "variable");
    return true;
}

static void end(Tracker *tracker) {
    const Image *compiled = tracker->compiled;
    tracker->step = tracker->layers->step_count - 1;
    FOR_EACH (output, &compiled->outputs)
        touch_tensor(tracker, *output, read_run);
    for (int i = 0; i < compiled->tensors.count; i++)
        if (compiled->tensors.items[i].is_variable)
            touch_tensor(tracker, i, read_run);
    for (int store = 0; store < compiled->stores.count; store++) {
        if (!select_store(tracker, store))
            continue;
        for (int64_t i = 0; i << tracker->shift < compiled->stores.items[store].size; i++)
            close_cell(tracker, i, (int)min64(tracker->cells[store][i].last_step, tracker->step));
    }
}

bool liveness_of(Arena *arena, const Image *compiled, const Layers *layers, Liveness *liveness, Error *error) {
    *liveness = (Liveness){.step_count = layers->step_count};
    Tracker tracker = {.arena = arena, .compiled = compiled, .layers = layers, .liveness = liveness};
    bool begun = begin(&tracker, error);
    for (int i = 0; begun && i < compiled->operators.count; i++)
        follow_operator(&tracker, i);
    if (begun)
        end(&tracker);
    arena_free(&tracker.scratch);
    return begun;
}

int64_t *live_bytes_by_step(Arena *arena, const Liveness *liveness, int store) {
    int64_t *bytes = NEW_ARRAY(arena, int64_t, liveness->step_count + 1);
    FOR_EACH (lifetime, &liveness->lifetimes)
        if (lifetime->store == store) {
            bytes[lifetime->first_step] += lifetime->bytes.end - lifetime->bytes.start;
            bytes[lifetime->last_step + 1] -= lifetime->bytes.end - lifetime->bytes.start;
        }
    for (int step = 1; step <= liveness->step_count; step++)
        bytes[step] += bytes[step - 1];
    return bytes;
}

int peak_step(const int64_t *bytes, int step_count) {
    int peak = 0;
    for (int step = 1; step < step_count; step++)
        peak = bytes[step] > bytes[peak] ? step : peak;
    return peak;
}

static int larger_first(const void *a, const void *b) {
    const Holding *first = a, *second = b;
    return first->bytes != second->bytes ? (first->bytes < second->bytes ? 1 : -1) : first->content - second->content;
}

HoldingList holdings_at(Arena *arena, const Liveness *liveness, int store, int step) {
    HoldingList holdings = {0};
    int *positions = NEW_ARRAY(arena, int, liveness->contents.count); // one more than each content's
    FOR_EACH (lifetime, &liveness->lifetimes) {
        if (lifetime->store != store || step < lifetime->first_step || step > lifetime->last_step)
            continue;
        if (!positions[lifetime->content]) {
            PUSH(arena, &holdings, (Holding){lifetime->content, 0, lifetime->bytes, step});
            positions[lifetime->content] = holdings.count;
        }
        Holding *holding = &holdings.items[positions[lifetime->content] - 1];
        holding->bytes += lifetime->bytes.end - lifetime->bytes.start;
        holding->bounds.start = min64(holding->bounds.start, lifetime->bytes.start);
        holding->bounds.end = max64(holding->bounds.end, lifetime->bytes.end);
        holding->last_step = (int)max64(holding->last_step, lifetime->last_step);
    }
    if (holdings.count > 0)
        qsort(holdings.items, holdings.count, sizeof *holdings.items, larger_first);
    return holdings;
}
