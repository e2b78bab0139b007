// The place of an extreme. Each value gets a key that also holds its place, and a max pool finds the best
// key.
#include "compiler/ir/filters.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/native.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/reduction.h"
#include "compiler/legalise/window.h"

static Array three_axes(const Reduction *reduction, Array dense, int64_t count) {
    return array_reshape(dense, 3, (int64_t[]){reduction->outer, count, reduction->inner});
}

// The highest value of `type` and those below it, along the reduced axis.
static Array countdown(Builder *builder, const Reduction *reduction, DataType type) {
    int64_t bytes = reduction->count * type_bytes(type);
    void *values = arena_alloc(builder->arena, (size_t)bytes);
    for (int64_t i = 0; i < reduction->count; i++)
        integer_store(values, type, i, type_max(type) - i);
    int buffer = add_constant(builder, "countdown", values, bytes);
    return (Array){buffer, .type = type, .rank = 2, .dims = {reduction->count, 1}, .strides = {type_bytes(type)}};
}

// Keys whose high byte is the value and whose low byte counts down, so that of equal values the first is the largest.
static void add_byte_keys(Builder *builder, const Reduction *reduction, bool lowest, Array keys) {
    Array values = three_axes(reduction, reduction->values, reduction->count);
    Array places = countdown(builder, reduction, values.type);
    places.zero_point = (int32_t)type_min(values.type);
    values.zero_point = places.zero_point + (lowest ? 127 : 128);
    Part model =
        new_part(lowest ? OPERATION_SUB : OPERATION_ADD, (View){.type = values.type}, (View){.type = keys.type});
    model.arithmetic.swap_operands = true;
    model.arithmetic.b_scale.multiplier = 256;
    add_pointwise(builder, &model, values, &places, keys);
}

// Where value and place do not fit one key: keys that count down where the maximum is, and are lowest elsewhere.
static bool add_place_keys(Builder *builder, Reduction reduction, bool lowest, Array keys) {
    if (lowest)
        reduction_complement(builder, &reduction);
    Array values = three_axes(&reduction, reduction.values, reduction.count), first = array_slice(values, 1, 0, 1, 1);
    Array maxima = temporary_array(builder, &first, values.type, 0);
    if (!reduction_add_maximum(builder, reduction, maxima))
        return false;
    values.zero_point = 0;
    Array equal = temporary_array(builder, &values, TYPE_INT16, 0);
    Part compare = new_part(OPERATION_SUB, (View){.type = values.type}, (View){.type = TYPE_INT16});
    compare.arithmetic.scale.multiplier = 1 << 15; // any shortfall saturates
    add_pointwise(builder, &compare, values, &maxima, equal);
    Array places = countdown(builder, &reduction, TYPE_INT16);
    Part add = new_part(OPERATION_ADD, (View){.type = TYPE_INT16}, (View){.type = TYPE_INT16});
    add_pointwise(builder, &add, equal, &places, keys);
    return true;
}

// The place is how far the key has counted down from `start`, in steps of 2^shift. As a convolution, this also picks
// the key's low byte and writes the zero half of an int64.
static bool add_places(Builder *builder, Array best_keys, DataType counted_in, int32_t start, uint8_t shift,
                       const Array *output) {
    int64_t width = output->rank ? output->dims[output->rank - 1] : 1, height = array_elements(output) / width;
    int32_t words = type_bytes(output->type) / type_bytes(TYPE_INT32);
    int32_t depth = type_bytes(best_keys.type) / type_bytes(counted_in);
    best_keys.type = counted_in;
    Part part = new_part(OPERATION_CONV, array_dense_view(&best_keys, height, width, depth),
                         dense_view(output->buffer, (Extent){height, width, words}, TYPE_INT32, 0));
    int16_t *weights;
    part.filter = filter_new(builder->arena, (Filter){words, 1, 1, depth, NULL}, &weights);
    weights[0] = -1;
    const ChannelScale scales[] = {{start, {1, shift}}, {0, UNIT_SCALE}};
    part.scales = arena_copy(builder->arena, scales, sizeof scales);
    part.arithmetic.global_scale = false;
    return add_window(builder, &part);
}

typedef struct {
    Reduction reduction;
    bool lowest;
    Array output;
} ExtremeSearch;

static bool add_plain_search(Builder *builder, const ExtremeSearch *search) {
    Reduction reduction = search->reduction;
    bool in_bytes = type_bytes(reduction.values.type) == 1 && reduction.count <= 256;
    Array keys = temporary_array(builder, &reduction.values, TYPE_INT16, 0);
    if (in_bytes)
        add_byte_keys(builder, &reduction, search->lowest, three_axes(&reduction, keys, reduction.count));
    else if (!add_place_keys(builder, reduction, search->lowest, three_axes(&reduction, keys, reduction.count)))
        return false;
    reduction.values = keys;
    Array best_keys = temporary_array(builder, &search->output, TYPE_INT16, 0);
    DataType counted_in = in_bytes ? TYPE_UINT8 : TYPE_INT16;
    return reduction_add_maximum(builder, reduction, best_keys) &&
           add_places(builder, best_keys, counted_in, (int32_t)type_max(counted_in), 0, &search->output);
}

// Among a few channels, as at the end of a segmentation network. A convolution makes the keys of several pixels and
// sorts them by channel, so that the pool has those pixels as its depth. Weights stop at 255, so the keys are doubled.
static bool add_packed_search(Builder *builder, const ExtremeSearch *search, int32_t pixels) {
    enum { WEIGHT = 128 };
    Reduction reduction = search->reduction;
    int64_t depth = reduction.count * pixels, groups = reduction.outer / pixels,
            width = target_limits(builder)->block.width;
    if (type_bytes(reduction.values.type) > 1 || reduction.inner > 1 || reduction.outer % pixels ||
        reduction.count > WEIGHT)
        return false;
    while (groups % width)
        width--;
    reduction.values.zero_point = (int32_t)type_min(reduction.values.type) + (search->lowest ? 127 : 128);
    Part part = new_part(OPERATION_CONV, array_dense_view(&reduction.values, groups / width, width, depth),
                         temporary_view(builder, (Extent){groups / width, width, depth}, TYPE_INT16, 0));
    int16_t *weights;
    ChannelScale *scales = NEW_ARRAY(builder->arena, ChannelScale, depth);
    part.filter = filter_new(builder->arena, (Filter){depth, 1, 1, depth, NULL}, &weights);
    part.scales = scales;
    part.arithmetic.global_scale = false;
    for (int64_t key = 0; key < depth; key++) {
        int64_t channel = key / pixels, pixel = key % pixels;
        weights[key * depth + pixel * reduction.count + channel] = search->lowest ? -WEIGHT : WEIGHT;
        scales[key] = (ChannelScale){WEIGHT - 1 - channel, {2, 0}};
    }
    Array best_keys = temporary_array(builder, &search->output, TYPE_INT16, 0);
    return add_window(builder, &part) &&
           reduction_add_maximum(builder, (Reduction){view_array(part.output), groups, reduction.count, pixels},
                                 best_keys) &&
           add_places(builder, best_keys, TYPE_UINT8, 2 * (WEIGHT - 1), 1, &search->output);
}

// The pool is slow on a depth of 1. This turns each row of pixels so that those are the depth.
static bool turn_channels(Builder *builder, Reduction *reduction) {
    int rank = reduction->values.rank;
    if (reduction->inner > 1 || rank < 2 || reduction->values.dims[rank - 1] != reduction->count)
        return false;
    int64_t width = reduction->values.dims[rank - 2];
    Array pixels = array_reshape(reduction->values, 3, (int64_t[]){reduction->outer / width, width, reduction->count});
    Array turned = array_permute(pixels, (int[]){0, 2, 1});
    *reduction = (Reduction){temporary_array(builder, &turned, turned.type, 0), turned.dims[0], turned.dims[1], width};
    return width > 1 && add_transposing_copy(builder, turned, reduction->values);
}

enum { NATIVE_AS_IT_LIES, NATIVE_TURNED, NATIVE_ROUTES };

// The pool that finds the place itself.
static bool native_route(Builder *builder, const void *job, int variant) {
    const ExtremeSearch *search = job;
    Reduction reduction = search->reduction;
    if (reduction.count == 1 || !has_operation(builder, OPERATION_ARGMAX_X, reduction.values.type))
        return false;
    if (search->lowest)
        reduction_complement(builder, &reduction);
    return (variant == NATIVE_AS_IT_LIES || turn_channels(builder, &reduction)) &&
           add_native_arg_max(builder, three_axes(&reduction, reduction.values, reduction.count),
                              three_axes(&reduction, search->output, 1));
}

static bool search_route(Builder *builder, const void *job, int variant) {
    if (variant >= channel_group(builder))
        return native_route(builder, job, variant - channel_group(builder));
    return variant == 0 ? add_plain_search(builder, job) : add_packed_search(builder, job, variant + 1);
}

bool reduction_add_search(Builder *builder, Reduction reduction, bool lowest, Array output) {
    ExtremeSearch search = {reduction, lowest, output};
    if (search.reduction.count > MOST_SEARCHED)
        return GIVE_UP(builder, "it searches more than %d values; search them in pieces", MOST_SEARCHED);
    // The estimates take the keys to lie in fast memory, so they say nothing of keys that it cannot hold.
    Checkpoint start = builder_checkpoint(builder);
    if (array_elements(&search.reduction.values) * type_bytes(TYPE_INT16) > builder->spare_bytes &&
        add_cheapest(builder, native_route, &search, NATIVE_ROUTES))
        return true;
    builder_roll_back(builder, start);
    return add_cheapest(builder, search_route, &search, channel_group(builder) + NATIVE_ROUTES);
}
