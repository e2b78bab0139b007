// Follows which bytes hold something as the streams run in order. What one stream writes stays defined for the next,
// since Vela passes feature maps between its operators without listing them as inputs or outputs.
#include "sim/check/checks.h"

#include "common/base/integers.h"
#include "common/graph/npu_operator.h"
#include "common/isa/buffers.h"
#include "common/isa/dependency.h"
#include "common/isa/jobs.h"
#include "sim/check/byte_set.h"

typedef struct {
    ByteSet defined;
    ByteSet owed;     // the stream's outputs, until it writes them: what an earlier one left there does not count
    ByteSet spoiled;  // the unused channels of a last brick, which the hardware fills with anything
    ByteSet borrowed; // tensors that are alive across the stream and none of its business
} Shadow;

struct MemoryCheck {
    Shadow *stores; // read-only ones need none
    Shadow internal;

    const Image *image; // NULL for a lone stream, and the lists below are then empty
    TensorSpan *lives;
    int *filled_by; // for each tensor, the last operator that fills a part of it without listing it, or 0
    IntList variables;
    IntList by_birth, alive; // tensors with a place; those alive at the current stream
    int born;                // how many of by_birth have been seen

    const Reporter *reporter;
    const Stream *stream;
    Shadow *regions[REGION_COUNT + 1]; // NULL for one that is read-only or not mapped
};

static bool create_shadow(Arena *arena, Shadow *shadow, int64_t size) {
    return byte_set_create(arena, &shadow->defined, size) && byte_set_create(arena, &shadow->spoiled, size) &&
           byte_set_create(arena, &shadow->borrowed, size) && byte_set_create(arena, &shadow->owed, size);
}

void memory_check_add_tensors(Arena *arena, MemoryCheck *check, const Image *compiled) {
    check->image = compiled;
    check->filled_by = NEW_ARRAY(arena, int, compiled->tensors.count);
    check->lives = tensor_spans(arena, compiled, true);
    for (int i = 0; i < compiled->tensors.count; i++)
        if (compiled->tensors.items[i].is_variable && compiled->places[i].store != NO_STORE)
            PUSH(arena, &check->variables, i);
    for (int i = -1; i < compiled->operators.count; i++)
        FOR_EACH (tensor, i < 0 ? &compiled->inputs : &compiled->operators.items[i].outputs)
            if (*tensor != NO_TENSOR && compiled->places[*tensor].store != NO_STORE && check->lives[*tensor].first == i)
                PUSH(arena, &check->by_birth, *tensor);
    check->alive.items = NEW_ARRAY(arena, int, check->by_birth.count);
}

MemoryCheck *memory_check_create(Arena *arena, const NpuConfig *npu, const StoreList *stores, Error *error) {
    MemoryCheck *check = NEW(arena, MemoryCheck);
    check->stores = NEW_ARRAY(arena, Shadow, stores->count);
    bool created = create_shadow(arena, &check->internal, internal_memory(npu).bytes);
    for (int i = 0; i < stores->count && created; i++)
        created = stores->items[i].read_only || create_shadow(arena, &check->stores[i], stores->items[i].size);
    if (!created) {
        error_set(error, ERROR_REQUEST, "there is not enough memory to check its streams");
        return NULL;
    }
    return check;
}

// False if the stream has no region that reaches the tensor.
static bool tensor_footprint(const MemoryCheck *check, int tensor, Footprint *footprint) {
    Place place = tensor == NO_TENSOR ? (Place){.store = NO_STORE} : check->image->places[tensor];
    int region = region_of_store(check->stream, place.store);
    if (region < 0 || !check->regions[region])
        return false;
    footprint_of_span(footprint, (Span){(uint8_t)region, place.offset, place.size});
    return true;
}

static inline void write_bytes(const MemoryCheck *check, const Footprint *written) {
    Shadow *shadow = check->regions[written->region];
    byte_set_add(&shadow->defined, written);
    byte_set_remove(&shadow->spoiled, written);
    byte_set_remove(&shadow->owed, written);
}

static void define_tensor(MemoryCheck *check, int tensor) {
    Footprint bytes;
    if (tensor_footprint(check, tensor, &bytes))
        write_bytes(check, &bytes);
}

static void borrow_living_tensors(MemoryCheck *check) {
    int now = check->stream->operator_index, kept = 0;
    for (; check->born < check->by_birth.count && check->lives[check->by_birth.items[check->born]].first < now;)
        check->alive.items[check->alive.count++] = check->by_birth.items[check->born++];
    Footprint bytes;
    FOR_EACH (tensor, &check->alive) {
        if (check->lives[*tensor].last <= now)
            continue;
        check->alive.items[kept++] = *tensor;
        if ((check->filled_by[*tensor] == 0 || check->filled_by[*tensor] < now) &&
            tensor_footprint(check, *tensor, &bytes) && !check->image->tensors.items[*tensor].is_variable)
            byte_set_add(&check->regions[bytes.region]->borrowed, &bytes);
    }
    check->alive.count = kept;
}

static void forget(Shadow *shadow) {
    byte_set_clear(&shadow->defined);
    byte_set_clear(&shadow->spoiled);
}

static void begin_inference(MemoryCheck *check) {
    const StoreList *stores = check->reporter->stores;
    check->born = check->alive.count = 0;
    for (int i = 0; i < stores->count; i++) {
        const Store *store = &stores->items[i];
        if (store->read_only)
            continue;
        forget(&check->stores[i]);
        Footprint given;
        footprint_of_span(&given, (Span){0, 0, store->contents ? store->size : 0});
        byte_set_add(&check->stores[i].defined, &given);
    }
}

static void begin_stream(MemoryCheck *check, const ImageOperator *op) {
    const StoreList *stores = check->reporter->stores;
    forget(&check->internal);
    check->regions[REGION_INTERNAL] = &check->internal;
    for (int region = 0; region < REGION_COUNT; region++) {
        int store = check->stream->regions[region].store;
        check->regions[region] = NULL;
        if (store == NO_STORE || stores->items[store].read_only)
            continue;
        check->regions[region] = &check->stores[store];
        if (stores->items[store].is_scratch)
            forget(&check->stores[store]);
        byte_set_clear(&check->stores[store].owed);
        byte_set_clear(&check->stores[store].borrowed);
    }
    borrow_living_tensors(check);
    Footprint bytes;
    FOR_EACH (output, &op->outputs) {
        if (!tensor_footprint(check, *output, &bytes))
            continue;
        // Several operators may each fill a part of one tensor.
        if (check->lives[*output].begun < check->stream->operator_index)
            byte_set_remove(&check->regions[bytes.region]->borrowed, &bytes);
        else if (check->lives[*output].last_write == check->stream->operator_index)
            byte_set_add(&check->regions[bytes.region]->owed, &bytes);
    }
    FOR_EACH (input, &op->inputs)
        if (*input != NO_TENSOR && !is_partial_tensor(&check->image->tensors.items[*input]))
            define_tensor(check, *input);
    FOR_EACH (variable, &check->variables)
        define_tensor(check, *variable);
}

// The last operation before `index` that wrote any of these bytes, or NO_OPERATION. Only findings pay for the search.
static int last_writer(const MemoryCheck *check, int index, uint8_t region, Interval bytes) {
    Footprint wanted, written;
    footprint_of_span(&wanted, (Span){region, bytes.start, bytes.end - bytes.start});
    while (--index >= 0)
        FOR_EACH_BIT (access, WRITE_ACCESSES)
            if (access_footprint(check->reporter->npu, &check->stream->unaliased[index], access, &written) &&
                footprints_overlap(&wanted, &written, NULL))
                return index;
    return NO_OPERATION;
}

// Outputs of one axis, as positions of the IFM: `count` of them, `step` apart.
typedef struct {
    int32_t first, count, step;
} Positions;

static bool windows_skip(const Window *window, int32_t outputs) {
    return (window->dilation > 1 && (outputs == 1 || window->stride > 1)) ||
           (outputs > 1 && window->stride > window->taps);
}

// What one tap reads or, on an axis where the windows skip nothing, the whole axis.
static Positions tap_positions(const Window *window, int32_t outputs, int32_t stored, int tap) {
    if (!windows_skip(window, outputs))
        return (Positions){0, stored, 1};
    int64_t origin = (int64_t)tap * window->dilation - window->pad_before;
    int64_t first = origin < 0 ? divide_up(-origin, window->stride) : 0;
    int64_t end = origin < stored ? min64(outputs, divide_up(stored - origin, window->stride)) : 0;
    return (Positions){(int32_t)(origin + first * window->stride), (int32_t)max64(end - first, 0), window->stride};
}

// Like byte_set_find on the IFM, but without the rows and columns that strides and dilation step over.
static bool find_in_taps(const ByteSet *set, const Operation *operation, bool members, Interval *found) {
    const Window *y = &operation->arithmetic.y, *x = &operation->arithmetic.x;
    const Extent in = operation->ifm.extent, out = operation->ofm.extent;
    int tap_rows = windows_skip(y, out.height) ? y->taps : 1, tap_columns = windows_skip(x, out.width) ? x->taps : 1;
    for (int row = 0; row < tap_rows; row++)
        for (int column = 0; column < tap_columns; column++) {
            Positions rows = tap_positions(y, out.height, in.height, row);
            Positions columns = tap_positions(x, out.width, in.width, column);
            if (rows.count == 0 || columns.count == 0)
                continue;
            Extent extent = {(rows.count - 1) * rows.step + 1, (columns.count - 1) * columns.step + 1, in.depth};
            Footprint read;
            footprint_of_grid(&read, &operation->ifm, (Box){rows.first, columns.first, 0, extent}, rows.step,
                              columns.step);
            if (byte_set_find(set, &read, members, found))
                return true;
        }
    return false;
}

static bool read_finds(const ByteSet *set, const Operation *operation, Access access, const Footprint *read,
                       bool members, Interval *found) {
    return byte_set_find(set, read, members, found) &&
           (access != ACCESS_IFM || !uses_accumulators(operation->kind) ||
            operation->arithmetic.upscale != UPSCALE_NONE || find_in_taps(set, operation, members, found));
}

static void report_undefined(const MemoryCheck *check, int index, Access access, uint8_t region, Interval bytes) {
    const Reporter *reporter = check->reporter;
    int writer = last_writer(check, index, region, bytes);
    const char *why = "which nothing has written; correct the address, or write them first";
    if (writer != NO_OPERATION && check->stream->unaliased[writer].kind == OPERATION_DMA)
        why = arena_printf(reporter->arena, "which %s copied from bytes that nothing had written; correct its source",
                           label_of(reporter, writer));
    else if (writer != NO_OPERATION)
        why = arena_printf(reporter->arena, "which %s has since used for its own buffers; load the table again",
                           label_of(reporter, writer));
    report(reporter, HAZARD, about_bytes(FINDING_UNDEFINED_READ, index, writer, region, bytes),
           "it reads its %s from %s, %s", access_name(access), range_text(reporter, region, bytes), why);
}

static void report_spoiled(const MemoryCheck *check, int index, const char *use, uint8_t region, Interval bytes) {
    const Reporter *reporter = check->reporter;
    int writer = last_writer(check, index, region, bytes);
    report(reporter, WARNING, about_bytes(FINDING_OVERWRITES_LIVE, index, writer, region, bytes),
           "%s %s, which were unused channels of a last brick for %s; the hardware overwrites those, so keep no data "
           "there",
           use, range_text(reporter, region, bytes), label_of(reporter, writer));
}

static void search_read(const MemoryCheck *check, int index, Access access, const Footprint *read) {
    const Operation *operation = &check->stream->unaliased[index];
    const Shadow *shadow = check->regions[read->region];
    Interval bytes;
    if (read_finds(&shadow->defined, operation, access, read, false, &bytes)) {
        if (report_wanted(check->reporter, HAZARD))
            report_undefined(check, index, access, read->region, bytes);
    } else if (read_finds(&shadow->spoiled, operation, access, read, true, &bytes)) {
        if (report_wanted(check->reporter, WARNING))
            report_spoiled(check, index, "it reads", read->region, bytes);
    }
}

// Bounds settle nearly every read.
static inline void check_read(const MemoryCheck *check, int index, Access access) {
    const Footprint *read = check->reporter->survey->operations[index].footprints[access];
    const Shadow *shadow = read ? check->regions[read->region] : NULL;
    if (shadow &&
        (!byte_set_surely_holds(&shadow->defined, read->bounds) || intervals_meet(read->bounds, shadow->spoiled.hull)))
        search_read(check, index, access, read);
}

static void report_borrowed(const MemoryCheck *check, int index, Access access, const Footprint *written,
                            Interval bytes) {
    const Reporter *reporter = check->reporter;
    const char *name = "";
    Footprint held;
    FOR_EACH (tensor, &check->alive)
        if (tensor_footprint(check, *tensor, &held) && held.region == written->region &&
            intervals_meet(held.bounds, bytes))
            name = check->image->tensors.items[*tensor].name;
    report(reporter, HAZARD, about_bytes(FINDING_OVERWRITES_LIVE, index, NO_OPERATION, written->region, bytes),
           "its %s overwrites %s, which hold tensor '%s', and that is needed after this stream; move one of the two",
           access_name(access), range_text(reporter, written->region, bytes), name);
}

static inline void check_borrowed(const MemoryCheck *check, int index, Access access, const Footprint *written) {
    Interval bytes;
    if (byte_set_find(&check->regions[written->region]->borrowed, written, true, &bytes) &&
        report_wanted(check->reporter, HAZARD))
        report_borrowed(check, index, access, written, bytes);
}

static void follow_kernel(const MemoryCheck *check, int index) {
    const KnownOperation *known = &check->reporter->survey->operations[index];
    FOR_EACH_BIT (access, known->accesses & ~WRITE_ACCESSES)
        check_read(check, index, access);
    if (known->footprints[ACCESS_BUFFERS])
        byte_set_remove(&check->regions[REGION_INTERNAL]->defined, known->footprints[ACCESS_BUFFERS]);
    const Footprint *written = known->footprints[ACCESS_OFM];
    if (!written)
        return;
    check_borrowed(check, index, ACCESS_OFM, written);
    write_bytes(check, written);
    if (check->reporter->survey->spoiled[index])
        byte_set_add(&check->regions[written->region]->spoiled, check->reporter->survey->spoiled[index]);
}

// A copy may carry undefined bytes along, as when its length is rounded up. Only their use is a fault.
static void follow_transfer(const MemoryCheck *check, int index) {
    const Transfer *dma = &check->stream->unaliased[index].dma;
    const Footprint *written = check->reporter->survey->operations[index].footprints[ACCESS_DMA_DESTINATION];
    if (!written)
        return;
    check_borrowed(check, index, ACCESS_DMA_DESTINATION, written);
    Shadow *source = check->regions[dma->source.region], *target = check->regions[written->region];
    if (dma->indexing != INDEXED_NONE)
        check_read(check, index, ACCESS_DMA_INDICES);
    // Which rows a scatter writes depends on the data, so all that it may write count as written.
    if (!source || dma->dimensions > 1 || dma->indexing != INDEXED_NONE) {
        write_bytes(check, written);
        return;
    }
    byte_set_remove(&target->owed, written);
    byte_set_copy(&target->defined, dma->destination.offset, &source->defined, dma->source.offset, dma->source.length);
    byte_set_copy(&target->spoiled, dma->destination.offset, &source->spoiled, dma->source.offset, dma->source.length);
}

static bool is_read_on_cpu(const ImageOperator *op, int tensor) {
    FOR_EACH (input, &op->inputs)
        if (*input == tensor && op->stream == NO_STREAM)
            return true;
    return false;
}

// Takes what `later` writes into the tensor off what is owed.
static void credit_stream(MemoryCheck *check, const Stream *later, int tensor) {
    const Image *compiled = check->image;
    Place place = compiled->places[tensor];
    int region = region_of_store(later, place.store);
    if (region < 0)
        return;
    Footprint held, written;
    footprint_of_span(&held, (Span){(uint8_t)region, place.offset, place.size});
    for (int i = 0; i < later->operations.count; i++)
        FOR_EACH_BIT (access, WRITE_ACCESSES)
            if (access_footprint(compiled->npu, &later->unaliased[i], access, &written) &&
                footprints_overlap(&held, &written, NULL)) {
                byte_set_remove(&check->stores[place.store].owed, &written);
                check->filled_by[tensor] = later->operator_index;
            }
}

// Vela lists a concatenation as an output of the first stream that writes to it. Later streams may fill the rest, up to
// the first operator that reads it on the CPU.
static void credit_later_streams(MemoryCheck *check, int tensor) {
    const Image *compiled = check->image;
    const Stream *later = check->stream + 1, *end = compiled->streams.items + compiled->streams.count;
    Footprint output;
    Interval bytes;
    if (!tensor_footprint(check, tensor, &output))
        return;
    for (int i = check->stream->operator_index + 1; later < end; i++) {
        const Shadow *shadow = check->regions[output.region];
        // Another output in the same bytes may have been credited already.
        bool is_unfinished = byte_set_find(&shadow->owed, &output, true, &bytes) ||
                             (!check->filled_by[tensor] && byte_set_find(&shadow->defined, &output, false, &bytes));
        if (!is_unfinished || is_read_on_cpu(&compiled->operators.items[i], tensor))
            return;
        if (later->operator_index == i)
            credit_stream(check, later++, tensor);
    }
}

static void check_output(const MemoryCheck *check, int tensor) {
    const Reporter *reporter = check->reporter;
    const char *name = check->image->tensors.items[tensor].name;
    int end = check->stream->operations.count - 1;
    Footprint output;
    Interval bytes;
    if (!tensor_footprint(check, tensor, &output) || check->lives[tensor].last_write > check->stream->operator_index)
        return;
    const Shadow *shadow = check->regions[output.region];
    bool is_complete = check->filled_by[tensor] <= check->stream->operator_index;
    if (byte_set_find(&shadow->owed, &output, true, &bytes) ||
        (is_complete && byte_set_find(&shadow->defined, &output, false, &bytes)))
        report(reporter, HAZARD, about_bytes(FINDING_UNWRITTEN_OUTPUT, end, NO_OPERATION, output.region, bytes),
               "the stream ends without having written %s, which belong to its output '%s'; check the last OFM's "
               "region and base against where the output is placed",
               range_text(reporter, output.region, bytes), name);
    else if (is_complete && byte_set_find(&shadow->spoiled, &output, true, &bytes) && report_wanted(reporter, WARNING))
        report_spoiled(check, end, arena_printf(reporter->arena, "its output '%s' includes", name), output.region,
                       bytes);
}

void check_memory(MemoryCheck *check, const Reporter *reporter) {
    check->reporter = reporter;
    check->stream = reporter->stream;
    const ImageOperator *op =
        check->image ? &check->image->operators.items[check->stream->operator_index] : &(ImageOperator){0};
    if (reporter->name.index == 0)
        begin_inference(check);
    begin_stream(check, op);
    for (int i = 0; i < check->stream->operations.count; i++) {
        if (is_kernel_operation(check->stream->unaliased[i].kind))
            follow_kernel(check, i);
        else if (check->stream->unaliased[i].kind == OPERATION_DMA)
            follow_transfer(check, i);
    }
    FOR_EACH (output, &op->outputs)
        credit_later_streams(check, *output);
    FOR_EACH (output, &op->outputs)
        check_output(check, *output);
}
