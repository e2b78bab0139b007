#include "sim/analysis/layers.h"

#include "common/base/integers.h"
#include "common/base/map.h"
#include "common/isa/decoder.h"
#include "common/isa/dependency.h"

enum { NO_LAYER = -1, RECENT_COPIES = 32 };

typedef struct {
    Arena *arena, scratch;
    const Image *compiled;
    Layers layers;
    Map by_key;                     // from a source, or a Likeness, to a layer
    LIST(const Operation *) latest; // for each layer, its latest kernel operation
    const Stream *stream;
    int *stream_layers;                    // for each of its operations
    int copies[RECENT_COPIES], copy_count; // its latest DMAs, as a ring
} Sorter;

static int add_layer(Sorter *sorter, Layer layer) {
    PUSH(sorter->arena, &sorter->layers.list, layer);
    PUSH(&sorter->scratch, &sorter->latest, NULL);
    return sorter->layers.list.count - 1;
}

static int source_layer(Sorter *sorter, int source, bool on_cpu) {
    int key[] = {source, on_cpu};
    int *layer = map_slot(&sorter->scratch, &sorter->by_key, (Bytes){(const uint8_t *)key, sizeof key});
    const SourceOperator *op = &sorter->compiled->source_map.operators.items[source];
    if (*layer == NO_LAYER)
        *layer = add_layer(sorter, (Layer){source, op_code_name(op->code), op->name, on_cpu});
    return *layer;
}

static int cpu_layer(Sorter *sorter, int index) {
    const Image *compiled = sorter->compiled;
    if (compiled->operator_sources[index] != NO_SOURCE)
        return source_layer(sorter, compiled->operator_sources[index], true);
    const ImageOperator *op = &compiled->operators.items[index];
    int output = op->outputs.count ? op->outputs.items[0] : NO_TENSOR;
    const char *name =
        short_tensor_name(sorter->arena, output == NO_TENSOR ? "" : compiled->tensors.items[output].name);
    return add_layer(sorter, (Layer){NO_SOURCE, op->kind, name, .on_cpu = true});
}

static int unnamed_layer(Sorter *sorter, const Operation *operation) {
    const char *name = arena_printf(sorter->arena, "word %d", operation_word(operation));
    if (sorter->compiled->streams.count > 1)
        name =
            arena_printf(sorter->arena, "stream %d, %s", (int)(sorter->stream - sorter->compiled->streams.items), name);
    return add_layer(sorter, (Layer){NO_SOURCE, operation_name(operation->kind), name, .on_cpu = false});
}

// The latest DMA that wrote the first byte of this access, or -1.
static int feeding_copy(const Sorter *sorter, const Operation *operation, Access access) {
    Footprint read;
    if (!access_footprint(sorter->compiled->npu, operation, access, &read))
        return -1;
    for (int age = 1; age <= RECENT_COPIES && age <= sorter->copy_count; age++) {
        int index = sorter->copies[(sorter->copy_count - age) % RECENT_COPIES];
        Span written = sorter->stream->unaliased[index].dma.destination;
        if (written.region == read.region && read.bounds.start >= written.offset &&
            read.bounds.start < written.offset + written.length)
            return index;
    }
    return -1;
}

// Where an operation's scale records are stored, even if it reads a copy. They tell layers apart where weights are
// shared.
static int64_t constants_origin(const Sorter *sorter, const Operation *operation) {
    int copy = feeding_copy(sorter, operation, ACCESS_SCALES);
    if (copy < 0)
        return operation->scales[0].offset;
    const Transfer *dma = &sorter->stream->unaliased[copy].dma;
    return dma->source.offset + operation->scales[0].offset - dma->destination.offset;
}

// What all the stripes of one operator have in common.
typedef struct {
    int64_t values[14];
} Likeness;

static Likeness likeness_of(const Operation *operation, int64_t origin) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    return (Likeness){{operation->kind, arithmetic->y.taps, arithmetic->x.taps, arithmetic->x.stride,
                       arithmetic->scale.multiplier, arithmetic->scale.shift, operation->ifm.zero_point,
                       operation->ifm.stride_y, operation->ifm.element_bytes, operation->ofm.zero_point,
                       operation->ofm.stride_y, operation->ofm.extent.width, operation->ofm.element_bytes, origin}};
}

static bool is_next_slice(const Operation *before, const Operation *operation) {
    Likeness a = likeness_of(before, 0), b = likeness_of(operation, 0);
    return memcmp(&a, &b, sizeof a) == 0 &&
           operation->ofm.base[0] == element_offset(&before->ofm, 0, 0, before->ofm.extent.depth) &&
           (!reads_all_channels(operation->kind) || operation->ifm.base[0] == before->ifm.base[0]);
}

// A stripe starts where the last one ended or, in a rolling buffer, a whole number of rows before that.
static bool is_next_stripe(const Operation *before, const Operation *operation) {
    const FeatureMap *last = &before->ofm;
    int64_t gap = element_offset(last, last->extent.height - 1, 0, 0) + last->stride_y - operation->ofm.base[0];
    return last->stride_y > 0 && last->extent.depth == operation->ofm.extent.depth &&
           (gap == 0 || (gap > 0 && gap % last->stride_y == 0 && last->extent.width > 1));
}

static int guess_layer(Sorter *sorter, const Operation *operation, int previous) {
    Likeness likeness = likeness_of(operation, constants_origin(sorter, operation));
    int *alike = map_slot(&sorter->scratch, &sorter->by_key, (Bytes){(const uint8_t *)&likeness, sizeof likeness});
    const Operation *before = previous == NO_LAYER ? NULL : sorter->latest.items[previous];
    if (before && is_next_slice(before, operation))
        *alike = previous;
    else if (*alike == NO_LAYER ||
             (!has_weights(operation->kind) && !is_next_stripe(sorter->latest.items[*alike], operation)))
        *alike = unnamed_layer(sorter, operation);
    sorter->latest.items[*alike] = operation;
    return *alike;
}

static void sort_kernels(Sorter *sorter) {
    const Stream *stream = sorter->stream;
    for (int i = 0, layer = NO_LAYER; i < stream->operations.count; i++) {
        const Operation *operation = &stream->unaliased[i];
        int source = stream->sources ? stream->sources[i] : NO_SOURCE;
        sorter->stream_layers[i] = NO_LAYER;
        if (operation->kind == OPERATION_DMA)
            sorter->copies[sorter->copy_count++ % RECENT_COPIES] = i;
        if (!is_kernel_operation(operation->kind))
            continue;
        if (source != NO_SOURCE)
            layer = source_layer(sorter, source, false);
        else if (layer == NO_LAYER || !(continues_chain(operation) || operation->arithmetic.start == START_KEPT))
            layer = guess_layer(sorter, operation, layer);
        sorter->stream_layers[i] = layer;
        FOR_EACH_BIT (access, source == NO_SOURCE ? accesses_of(operation) & ~WRITE_ACCESSES : 0) {
            int copy = feeding_copy(sorter, operation, access);
            if (copy >= 0 && sorter->stream_layers[copy] == NO_LAYER)
                sorter->stream_layers[copy] = layer;
        }
    }
}

// Whether it brings the next bytes of what `before` began.
static bool continues_copy(const Operation *before, const Operation *copy) {
    const Transfer *a = &before->dma, *b = &copy->dma;
    return a->destination.region == b->destination.region && b->source.offset == a->source.offset + a->source.length &&
           b->destination.offset == a->destination.offset + a->destination.length;
}

static void sort_the_rest(Sorter *sorter) {
    const Stream *stream = sorter->stream;
    int count = stream->operations.count, last = NO_LAYER, loose = NO_LAYER, *layers = sorter->stream_layers;
    for (int i = 0, copy = -1; i < count; i++) {
        const Operation *operation = &stream->operations.items[i];
        if (operation->kind == OPERATION_DMA && stream->sources && stream->sources[i] != NO_SOURCE)
            layers[i] = source_layer(sorter, stream->sources[i], false);
        else if (operation->kind == OPERATION_DMA && layers[i] == NO_LAYER && copy >= 0 &&
                 continues_copy(&stream->operations.items[copy], operation))
            layers[i] = layers[copy];
        else if (operation->kind == OPERATION_DMA && layers[i] == NO_LAYER)
            layers[i] = loose = loose != NO_LAYER && last == loose ? loose : unnamed_layer(sorter, operation);
        copy = operation->kind == OPERATION_DMA && operation->dma.destination.region != REGION_INTERNAL ? i : copy;
        last = layers[i] == NO_LAYER ? last : layers[i];
    }
    for (int i = count - 1; i >= 0; i--) {
        if (layers[i] == NO_LAYER)
            layers[i] = last != NO_LAYER ? last : unnamed_layer(sorter, &stream->operations.items[i]);
        last = layers[i];
    }
}

Layers layers_of(Arena *arena, const Image *compiled) {
    Sorter sorter = {.arena = arena, .compiled = compiled};
    Layers *layers = &sorter.layers;
    int operators = compiled->operators.count;
    layers->first_steps = NEW_ARRAY(arena, int, operators + 1);
    for (int i = 0; i < operators; i++) {
        int stream = compiled->operators.items[i].stream;
        layers->step_count += stream == NO_STREAM ? 1 : compiled->streams.items[stream].operations.count;
        layers->first_steps[i + 1] = layers->step_count;
    }
    layers->step_layers = NEW_ARRAY(arena, int, layers->step_count);
    for (int i = 0; i < operators; i++) {
        sorter.stream_layers = &layers->step_layers[layers->first_steps[i]];
        if (compiled->operators.items[i].stream == NO_STREAM) {
            *sorter.stream_layers = cpu_layer(&sorter, i);
            continue;
        }
        sorter.stream = &compiled->streams.items[compiled->operators.items[i].stream];
        sorter.copy_count = 0;
        sort_kernels(&sorter);
        sort_the_rest(&sorter);
    }
    arena_free(&sorter.scratch);
    return sorter.layers;
}

int layer_number(const Layers *layers, int layer) {
    return layers->list.items[layer].source == NO_SOURCE ? layer : layers->list.items[layer].source;
}

const char *layer_label(Arena *arena, const Layers *layers, int layer) {
    const Layer *item = &layers->list.items[layer];
    return arena_printf(arena, "%d %s '%s'", layer_number(layers, layer), item->kind, item->name);
}
