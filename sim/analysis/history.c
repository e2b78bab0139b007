#include "sim/analysis/history.h"

#include "common/base/integers.h"
#include "common/isa/dependency.h"
#include "common/isa/jobs.h"

#include <string.h>

enum { MOST_MEBIBYTES = 2048 };

typedef struct {
    Step step;
    uint8_t *change;
} Record;

struct History {
    Arena *arena;
    const Image *compiled;
    Simulator *simulator; // its memory is MEMORY_AFTER
    uint8_t **stores;     // these two are MEMORY_NOW
    Memory *memories;
    LIST(Record) records;
    int now_steps, after_steps; // how many whole steps each copy holds
    int64_t blocks;             // that MEMORY_NOW holds beyond those
};

typedef enum { PASS_RECORD, PASS_FLIP_NOW, PASS_FLIP_AFTER, PASS_COPY } HistoryPassKind;

typedef struct {
    HistoryPassKind kind;
    uint8_t *now, *after, *change;
} HistoryPass;

static const Operation *operation_of(const Image *compiled, Step step) {
    return step.stream == NO_STREAM ? NULL : &compiled->streams.items[step.stream].operations.items[step.operation];
}

bool step_write(const Image *compiled, Step step, int index, Place *place, Footprint *footprint) {
    *place = (Place){.store = NO_STORE};
    const Operation *operation = operation_of(compiled, step);
    if (operation) {
        Access access = operation->kind == OPERATION_DMA ? ACCESS_DMA_DESTINATION : ACCESS_OFM;
        if (index > 0 || !is_queued(operation->kind) || !access_footprint(compiled->npu, operation, access, footprint))
            return false;
        if (footprint->region != REGION_INTERNAL)
            *place = compiled->streams.items[step.stream].regions[footprint->region];
        return true;
    }
    const ImageOperator *op = &compiled->operators.items[step.operator_index];
    if (index >= op->outputs.count + op->inputs.count)
        return false;
    bool is_output = index < op->outputs.count;
    int tensor = is_output ? op->outputs.items[index] : op->inputs.items[index - op->outputs.count];
    if (tensor != NO_TENSOR && (is_output || compiled->graph->tensors.items[tensor].is_variable))
        *place = compiled->places[tensor];
    footprint_of_span(footprint, (Span){.length = place->size});
    return true;
}

static bool writes_tables(const Operation *operation) {
    return operation && operation->kind == OPERATION_DMA && operation->dma.destination.region == REGION_INTERNAL;
}

static int64_t change_bytes(const Image *compiled, Step step) {
    int64_t bytes = writes_tables(operation_of(compiled, step)) ? TABLE_AREA_BYTES : 0;
    Place place;
    Footprint footprint;
    for (int i = 0; step_write(compiled, step, i, &place, &footprint); i++)
        bytes += place.store == NO_STORE ? 0 : footprint_bytes(&footprint);
    return bytes;
}

static void flip(uint8_t *restrict bytes, const uint8_t *restrict change, int64_t length) {
    for (int64_t i = 0; i < length; i++)
        bytes[i] ^= change[i];
}

// A byte that a step writes twice is recorded at its first visit, and as no change at its second.
static bool visit_run(void *context, Interval run) {
    HistoryPass *pass = context;
    int64_t length = run.end - run.start;
    uint8_t *now = pass->now + run.start, *after = pass->after + run.start;
    if (pass->kind == PASS_RECORD) {
        memcpy(pass->change, now, length);
        flip(pass->change, after, length);
    }
    if (pass->kind == PASS_RECORD || pass->kind == PASS_COPY)
        memcpy(now, after, length);
    else
        flip(pass->kind == PASS_FLIP_NOW ? now : after, pass->change, length);
    if (pass->kind != PASS_COPY)
        pass->change += length;
    return true;
}

static void visit_footprint(const History *history, HistoryPass *pass, Place place, const Footprint *footprint) {
    if (place.store == NO_STORE || history->compiled->stores.items[place.store].read_only)
        return;
    pass->now = history->stores[place.store] + place.offset;
    pass->after = simulator_store(history->simulator, place.store) + place.offset;
    footprint_each_run(footprint, visit_run, pass);
}

static void visit_step(const History *history, int index, HistoryPassKind kind) {
    const Record *record = &history->records.items[index];
    HistoryPass pass = {kind, .change = record->change};
    if (writes_tables(operation_of(history->compiled, record->step))) {
        pass.now = history->memories[record->step.stream].tables;
        pass.after = simulator_memory(history->simulator, record->step.stream)->tables;
        visit_run(&pass, (Interval){0, TABLE_AREA_BYTES});
    }
    Place place;
    Footprint footprint;
    for (int i = 0; step_write(history->compiled, record->step, i, &place, &footprint); i++)
        visit_footprint(history, &pass, place, &footprint);
}

static bool fits(const Image *compiled) {
    double bytes = 0;
    FOR_EACH (store, &compiled->stores)
        bytes += store->read_only ? 0 : (double)store->size;
    for (int i = 0; i < compiled->operators.count; i++) {
        int stream = compiled->operators.items[i].stream;
        int count = stream == NO_STREAM ? 1 : compiled->streams.items[stream].operations.count;
        for (int operation = 0; operation < count; operation++)
            bytes += (double)change_bytes(compiled, (Step){i, stream, operation});
    }
    return bytes <= MOST_MEBIBYTES * 1048576.0;
}

History *history_create(Arena *arena, const Image *compiled, Simulator *simulator, Error *error) {
    if (!fits(compiled)) {
        error_set(error, ERROR_REQUEST, "its memory and all that it writes come to more than %d MiB", MOST_MEBIBYTES);
        return NULL;
    }
    History *history = NEW(arena, History);
    *history = (History){arena, compiled, simulator, NEW_ARRAY(arena, uint8_t *, compiled->stores.count),
                         .memories = NEW_ARRAY(arena, Memory, compiled->streams.count)};
    for (int i = 0; i < compiled->stores.count; i++) {
        const Store *store = &compiled->stores.items[i];
        uint8_t *bytes = simulator_store(simulator, i);
        history->stores[i] = store->read_only ? bytes : arena_copy(arena, bytes, store->size);
    }
    for (int i = 0; i < compiled->streams.count; i++) {
        history->memories[i] = *simulator_memory(simulator, i);
        for (int region = 0; region < REGION_COUNT; region++) {
            Place place = compiled->streams.items[i].regions[region];
            if (place.size > 0)
                history->memories[i].regions[region].data = history->stores[place.store] + place.offset;
        }
    }
    return history;
}

void history_record(History *history, Step step) {
    PUSH(history->arena, &history->records,
         (Record){step, arena_alloc(history->arena, change_bytes(history->compiled, step))});
    visit_step(history, history->records.count - 1, PASS_RECORD);
    history->now_steps = history->after_steps = history->records.count;
}

int history_length(const History *history) {
    return history->records.count;
}

static void flip_until(History *history, HistoryPassKind kind, int *steps, int wanted) {
    while (*steps < wanted)
        visit_step(history, (*steps)++, kind);
    while (*steps > wanted)
        visit_step(history, --*steps, kind);
}

// MEMORY_AFTER must hold the step that MEMORY_NOW is within.
static void finish_step(History *history) {
    visit_step(history, history->now_steps++, PASS_COPY);
    history->blocks = 0;
}

static void write_blocks(History *history, int64_t blocks) {
    Step step = history->records.items[history->now_steps].step;
    const Operation *operation = operation_of(history->compiled, step);
    JobGrid grid = {.block_count = 1};
    if (operation && is_kernel_operation(operation->kind))
        grid = job_grid(operation);
    if (!operation || blocks >= grid.block_count || (is_kernel_operation(operation->kind) && !writes_ofm(operation))) {
        finish_step(history);
        return;
    }
    Place place = history->compiled->streams.items[step.stream].regions[operation->ofm.region];
    for (; history->blocks < blocks; history->blocks++) {
        Footprint footprint;
        footprint_of_box(&footprint, &operation->ofm, block_at(operation, &grid, history->blocks));
        visit_footprint(history, &(HistoryPass){.kind = PASS_COPY}, place, &footprint);
    }
}

void history_seek(History *history, int step, int64_t blocks) {
    int length = history->records.count;
    if (history->blocks > 0 && (step != history->now_steps || blocks < history->blocks))
        finish_step(history);
    flip_until(history, PASS_FLIP_NOW, &history->now_steps, (int)min64(step, length));
    flip_until(history, PASS_FLIP_AFTER, &history->after_steps, (int)min64(step + 1, length));
    if (step < length && blocks > 0)
        write_blocks(history, blocks);
}

const Memory *history_memory(const History *history, MemoryTime time, int stream) {
    return time == MEMORY_NOW ? &history->memories[stream] : simulator_memory(history->simulator, stream);
}

const uint8_t *history_store(const History *history, MemoryTime time, int store) {
    return time == MEMORY_NOW ? history->stores[store] : simulator_store(history->simulator, store);
}
