#include "viz/report/operation_text.h"

#include "common/isa/decoder.h"
#include "common/isa/generation.h"
#include "common/isa/jobs.h"

#include <inttypes.h>

static const char *extent_text(Arena *arena, Extent extent) {
    return arena_printf(arena, "%dx%dx%d", extent.height, extent.width, extent.depth);
}

static const char *element_name(const FeatureMap *map) {
    static const char *const names[2][4] = {{"uint8", "uint16", "uint32", "uint64"},
                                            {"int8", "int16", "int32", "int64"}};
    return names[map->is_signed][__builtin_ctz(map->element_bytes)];
}

static const char *address_text(Arena *arena, uint8_t region, int64_t offset) {
    return arena_printf(arena, "@%d:0x%" PRIx64, region, (uint64_t)offset);
}

static const char *memory_name(const Operation *operation) {
    return generations[operation->generation]->buffers->memory_name;
}

static const char *destination_text(Arena *arena, const Operation *dma) {
    Span span = dma->dma.destination;
    if (span.region == REGION_INTERNAL)
        return arena_printf(arena, "@%s:0x%" PRIx64, memory_name(dma), (uint64_t)span.offset);
    return address_text(arena, span.region, span.offset);
}

static bool is_tiled(const FeatureMap *map) {
    Extent stored = stored_map(map).extent;
    return map->width0 < stored.width || map->height0 < stored.height;
}

static const char *const arrangement_names[] = {"HWC", "WHC",        "HCW",        "WCH",       "CHW",
                                                "CWH", "reversed H", "reversed W", "reversed C"};
static const char *const start_names[] = {"reset", "kept", "IFM2"};

static const char *map_text(Arena *arena, const FeatureMap *map) {
    const char *shape = extent_text(arena, map->extent);
    if (map->is_absent)
        return arena_printf(arena, "accumulators %s", shape);
    if (map->is_chained)
        return arena_printf(arena, "%s %s in chain buffer %d", element_name(map), shape, map->region);
    if (map->arrangement != STORE_AS_COMPUTED)
        shape = arena_printf(arena, "%s as %s", shape, arrangement_names[map->arrangement]);
    return arena_printf(arena, "%s %s%s%s %s", element_name(map), shape, map->layout == LAYOUT_NHCWB16 ? " bricks" : "",
                        is_tiled(map) ? " tiled" : "", address_text(arena, map->region, map->base[0]));
}

static const char *window_text(Arena *arena, const Arithmetic *arithmetic) {
    const Window *y = &arithmetic->y, *x = &arithmetic->x;
    const char *text = arena_printf(arena, ", kernel %dx%d", y->taps, x->taps);
    if (y->stride > 1 || x->stride > 1)
        text = arena_printf(arena, "%s, stride %dx%d", text, y->stride, x->stride);
    if (y->dilation > 1 || x->dilation > 1)
        text = arena_printf(arena, "%s, dilation %dx%d", text, y->dilation, x->dilation);
    if (is_padded(arithmetic))
        text = arena_printf(arena, "%s, pad t%d l%d b%d r%d", text, y->pad_before, x->pad_before, y->pad_after,
                            x->pad_after);
    return text;
}

static const char *const upscale_names[] = {"none", "nearest", "zeros"};

static const char *function_name(OutputFunction function) {
    static const char *const names[] = {[FUNCTION_NONE] = "none",
                                        [FUNCTION_TANH] = "tanh",
                                        [FUNCTION_SIGMOID] = "sigmoid",
                                        [FUNCTION_TABLE] = "table",
                                        [FUNCTION_TANH_TABLE] = "tanh table",
                                        [FUNCTION_SIGMOID_TABLE] = "sigmoid table"};
    return names[function];
}

static const char *inputs_text(Arena *arena, const Operation *operation) {
    const char *scalar = arena_printf(arena, "scalar %d", operation->arithmetic.scalar);
    if (operation->kind == OPERATION_NULL_POOL)
        return reads_ifm2(operation) ? map_text(arena, &operation->ifm2) : "no input";
    const char *first = operation->ifm.is_absent ? scalar : map_text(arena, &operation->ifm);
    if (ifm2_storage(operation) == STORAGE_NONE)
        return first;
    const char *second = operation->arithmetic.uses_scalar ? scalar : map_text(arena, &operation->ifm2);
    bool swap = operation->arithmetic.swap_operands;
    return arena_printf(arena, "%s, %s", swap ? second : first, swap ? first : second);
}

static const char *ratios_text(Arena *arena, const Arithmetic *arithmetic) {
    const ResizeRatio y = arithmetic->resize_y, x = arithmetic->resize_x;
    return arena_printf(arena, ", ratio %d/%d x %d/%d, offset y%d x%d", y.numerator, y.denominator, x.numerator,
                        x.denominator, y.offset, x.offset);
}

static const char *weights_text(Arena *arena, const NpuConfig *npu, const Operation *operation) {
    static const char *const formats[] = {"", "fast ", "sparse ", "fast sparse "};
    int64_t bytes = 0;
    for (int stream = 0; stream < MAX_STREAMS; stream++)
        bytes += operation->weights[stream].length;
    return arena_printf(arena, "%sweights %" PRId64 " B %s", formats[operation_traversal(npu, operation).encoding],
                        bytes, address_text(arena, operation->weights[0].region, operation->weights[0].offset));
}

static const char *kernel_text(Arena *arena, const NpuConfig *npu, const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    const char *text =
        arena_printf(arena, "%s -> %s%s", inputs_text(arena, operation), map_text(arena, &operation->ofm),
                     is_elementwise(operation->kind) ? ""
                     : is_resize(operation->kind)    ? ratios_text(arena, arithmetic)
                                                     : window_text(arena, arithmetic));
    if (arithmetic->start != START_RESET)
        text = arena_printf(arena, "%s, accumulators %s", text, arithmetic->start == START_KEPT ? "kept" : "from IFM2");
    if (arithmetic->upscale != UPSCALE_NONE)
        text = arena_printf(arena, "%s, upscale %s", text, upscale_names[arithmetic->upscale]);
    if (has_weights(operation->kind))
        text = arena_printf(arena, "%s, %s", text, weights_text(arena, npu, operation));
    if (arithmetic->function != FUNCTION_NONE)
        text = arena_printf(arena, "%s, %s", text, function_name(arithmetic->function));
    if (looks_up_table(arithmetic))
        text = arena_printf(arena, "%s %d", text, operation->table_index);
    return arena_printf(arena, "%s, block %s, blockdep %d", text, extent_text(arena, operation->block),
                        operation->blockdep);
}

const char *operation_text(Arena *arena, const NpuConfig *npu, const Operation *operation) {
    const Transfer *dma = &operation->dma;
    if (is_kernel_operation(operation->kind))
        return kernel_text(arena, npu, operation);
    if (operation->kind == OPERATION_DMA) {
        const char *rows =
            dma->dimensions > 1 ? arena_printf(arena, "%dx%d rows of ", transfer_planes(dma), transfer_rows(dma)) : "";
        const char *indices =
            dma->indexing == INDEXED_NONE
                ? ""
                : arena_printf(arena, ", %s by indices %s up to %d",
                               dma->indexing == INDEXED_SOURCE ? "gathered" : "scattered",
                               address_text(arena, dma->indices.region, dma->indices.offset), dma->largest_index);
        return arena_printf(arena, "%s%" PRId64 " B %s -> %s%s", rows, dma->source.length,
                            address_text(arena, dma->source.region, dma->source.offset),
                            destination_text(arena, operation), indices);
    }
    if (has_trait(operation->kind, TRAIT_BRANCH))
        return arena_printf(arena, "to word %d", operation->parameter);
    if (operation->kind == OPERATION_DMA_WAIT || operation->kind == OPERATION_KERNEL_WAIT)
        return arena_printf(arena, "until at most %d are unfinished", operation->parameter);
    return arena_printf(arena, "mask 0x%04x", (unsigned)operation->parameter);
}

static void add_integers(cJSON *object, const char *key, const int64_t *values, int count) {
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (int i = 0; i < count; i++)
        cJSON_AddItemToArray(array, cJSON_CreateNumber((double)values[i]));
}

static void add_extent(cJSON *object, const char *key, Extent extent) {
    add_integers(object, key, (int64_t[]){extent.height, extent.width, extent.depth}, 3);
}

static void add_map(cJSON *parent, const char *key, const FeatureMap *map) {
    cJSON *object = cJSON_AddObjectToObject(parent, key);
    json_add_text(object, "type", element_name(map));
    add_extent(object, "shape", map->extent);
    json_add_text(object, "layout", map->layout == LAYOUT_NHWC ? "NHWC" : "NHCWB16");
    json_add_integer(object, "zero_point", map->zero_point);
    if (map->is_chained)
        json_add_integer(object, "chain_buffer", map->region);
    if (map_storage(map) != STORAGE_MEMORY)
        return;
    if (map->arrangement != STORE_AS_COMPUTED)
        json_add_text(object, "stored_as", arrangement_names[map->arrangement]);
    json_add_integer(object, "region", map->region);
    add_integers(object, "bases", map->base, is_tiled(map) ? COUNT_OF(map->base) : 1);
    add_integers(object, "strides", (int64_t[]){map->stride_y, map->stride_x, map->stride_c}, 3);
}

static void report_span(cJSON *object, const Operation *operation, Span span) {
    if (span.region == REGION_INTERNAL)
        json_add_text(object, "region", memory_name(operation));
    else
        json_add_integer(object, "region", span.region);
    json_add_integer(object, "offset", span.offset);
    json_add_integer(object, "length", span.length);
}

static void add_streams(cJSON *object, const Operation *operation, const char *key, const Span spans[MAX_STREAMS]) {
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (int stream = 0; stream < MAX_STREAMS && spans[stream].length > 0; stream++)
        report_span(json_append_object(array), operation, spans[stream]);
}

static void report_kernel(cJSON *object, const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    const Window *y = &arithmetic->y, *x = &arithmetic->x;
    add_map(object, "ifm", &operation->ifm);
    if (arithmetic->uses_scalar)
        json_add_integer(object, "scalar", arithmetic->scalar);
    else if (ifm2_storage(operation) != STORAGE_NONE)
        add_map(object, "ifm2", &operation->ifm2);
    if (arithmetic->start != START_RESET)
        json_add_text(object, "accumulators", start_names[arithmetic->start]);
    add_map(object, "ofm", &operation->ofm);
    add_integers(object, "kernel", (int64_t[]){y->taps, x->taps}, 2);
    add_integers(object, "stride", (int64_t[]){y->stride, x->stride}, 2);
    add_integers(object, "dilation", (int64_t[]){y->dilation, x->dilation}, 2);
    add_integers(object, "padding", (int64_t[]){y->pad_before, x->pad_before, y->pad_after, x->pad_after}, 4);
    json_add_text(object, "upscale", upscale_names[arithmetic->upscale]);
    json_add_text(object, "function", function_name(arithmetic->function));
    add_extent(object, "block", operation->block);
    json_add_integer(object, "blockdep", operation->blockdep);
    add_streams(object, operation, "weights", operation->weights);
    add_streams(object, operation, "scales", operation->scales);
}

void operation_report(cJSON *object, const Operation *operation) {
    json_add_text(object, "kind", operation_name(operation->kind));
    if (is_kernel_operation(operation->kind)) {
        report_kernel(object, operation);
    } else if (operation->kind == OPERATION_DMA) {
        report_span(cJSON_AddObjectToObject(object, "from"), operation, operation->dma.source);
        report_span(cJSON_AddObjectToObject(object, "to"), operation, operation->dma.destination);
        if (operation->dma.indexing != INDEXED_NONE)
            report_span(cJSON_AddObjectToObject(object, "indices"), operation, operation->dma.indices);
    } else {
        json_add_integer(object, "parameter", operation->parameter);
    }
}
