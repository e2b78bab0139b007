#include "compiler/ir/filters.h"

#include <string.h>

const Filter *filter_new(Arena *arena, Filter shape, int16_t **weights) {
    shape.weights = *weights = NEW_ARRAY(arena, int16_t, shape.outputs * filter_row_size(&shape));
    return arena_copy(arena, &shape, sizeof shape);
}

const Filter *filter_of_value(Arena *arena, Filter shape, int16_t value) {
    int16_t *weights;
    const Filter *filter = filter_new(arena, shape, &weights);
    for (int64_t i = 0, count = shape.outputs * filter_row_size(&shape); i < count; i++)
        weights[i] = value;
    return filter;
}

// Flipping the top bit turns an int8 into a uint8 that is 128 more, so one loop serves both types.
static void widen(int16_t *restrict to, const uint8_t *restrict from, int64_t count, int64_t step, uint8_t flip,
                  int16_t zero_point) {
    if (step == 1) {
        for (int64_t i = 0; i < count; i++)
            to[i] = (int16_t)((from[i] ^ flip) - zero_point);
    } else {
        for (int64_t i = 0; i < count; i++)
            to[i] = (int16_t)((from[i * step] ^ flip) - zero_point);
    }
}

const Filter *filter_of_array(Builder *builder, const Array *constant, int16_t **weights) {
    const int64_t *dims = constant->dims, *strides = constant->strides;
    const uint8_t *data =
        (const uint8_t *)builder->program->buffers.items[constant->buffer].constant + constant->offset;
    uint8_t flip = constant->type == TYPE_INT8 ? 0x80 : 0;
    const Filter *filter = filter_new(builder->arena, (Filter){dims[0], dims[1], dims[2], dims[3], NULL}, weights);
    int16_t *to = *weights;
    for (int64_t output = 0; output < dims[0]; output++)
        for (int64_t y = 0; y < dims[1]; y++)
            for (int64_t x = 0; x < dims[2]; x++, to += dims[3])
                widen(to, data + output * strides[0] + y * strides[1] + x * strides[2], dims[3], strides[3], flip,
                      (int16_t)(constant->zero_point + flip));
    return filter;
}

// Where the taps of a filter lie in one output channel of another, counted in taps.
typedef struct {
    int64_t first, step_y, step_x;
} TapPlaces;

static TapPlaces placement_along(const Filter *filter, Axis axis, int64_t first, int64_t step) {
    int64_t width = filter->width;
    return axis == AXIS_Y ? (TapPlaces){first * width, step * width, 1} : (TapPlaces){first, width, step};
}

static int64_t placed_index(const Filter *filter, TapPlaces place, int32_t output, int32_t y, int32_t x) {
    return output * filter_row_size(filter) + (place.first + y * place.step_y + x * place.step_x) * filter->inputs;
}

static const Filter *take_taps(Arena *arena, const Filter *from, Filter shape, TapPlaces place) {
    int16_t *weights;
    const Filter *filter = filter_new(arena, shape, &weights);
    for (int32_t output = 0; output < shape.outputs; output++)
        for (int32_t y = 0; y < shape.height; y++)
            for (int32_t x = 0; x < shape.width; x++, weights += shape.inputs)
                memcpy(weights, from->weights + placed_index(from, place, output, y, x),
                       sizeof *weights * shape.inputs);
    return filter;
}

const Filter *filter_along(Arena *arena, const Filter *filter, Axis axis, Run taps) {
    Filter shape = *filter;
    int32_t *length = axis == AXIS_Y ? &shape.height : &shape.width;
    if (taps.first == 0 && taps.count == *length)
        return filter;
    *length = taps.count;
    return take_taps(arena, filter, shape, placement_along(filter, axis, taps.first, taps.step));
}

const Filter *filter_outputs(Arena *arena, const Filter *filter, int32_t first, int32_t count) {
    Filter some = *filter;
    some.outputs = count;
    some.weights += first * filter_row_size(filter);
    return count == filter->outputs ? filter : arena_copy(arena, &some, sizeof some);
}

const Filter *filter_swapped(Arena *arena, const Filter *filter) {
    Filter shape = {filter->outputs, filter->width, filter->height, filter->inputs, filter->weights};
    if (shape.height > 1 && shape.width > 1)
        return take_taps(arena, filter, shape, (TapPlaces){0, 1, filter->width});
    return shape.height == shape.width ? filter : arena_copy(arena, &shape, sizeof shape);
}

const Filter *filter_spread(Arena *arena, const Filter *filter, Axis axis, int32_t factor) {
    Filter shape = *filter;
    int32_t *length = axis == AXIS_Y ? &shape.height : &shape.width;
    *length = (*length - 1) * factor + 1;
    int16_t *weights;
    const Filter *spread = filter_new(arena, shape, &weights);
    TapPlaces place = placement_along(spread, axis, 0, factor);
    for (int32_t output = 0; output < filter->outputs; output++)
        for (int32_t y = 0; y < filter->height; y++)
            for (int32_t x = 0; x < filter->width; x++)
                memcpy(weights + placed_index(spread, place, output, y, x),
                       filter->weights + filter_index(filter, output, y, x), sizeof *weights * shape.inputs);
    return spread;
}

const Filter *filter_ungrouped(Arena *arena, const Filter *filter, int32_t groups) {
    if (groups == 1)
        return filter;
    Filter shape = *filter;
    shape.inputs *= groups;
    int16_t *weights;
    const Filter *ungrouped = filter_new(arena, shape, &weights);
    int64_t taps = (int64_t)filter->height * filter->width;
    for (int64_t output = 0; output < filter->outputs; output++) {
        int64_t first_input = output / (filter->outputs / groups) * filter->inputs;
        for (int64_t tap = output * taps; tap < (output + 1) * taps; tap++)
            memcpy(weights + tap * shape.inputs + first_input, filter->weights + tap * filter->inputs,
                   sizeof *weights * filter->inputs);
    }
    return ungrouped;
}

WeightSums filter_sums(const Filter *filter, int32_t output) {
    enum { CHUNK = 1 << 20 }; // sums of this many fit the 32-bit lanes that vectorise well
    int64_t count = filter_row_size(filter), total = 0, positive = 0;
    const int16_t *weights = filter->weights + output * count;
    for (int64_t start = 0; start < count; start += CHUNK) {
        int32_t chunk_total = 0, chunk_positive = 0;
        for (int64_t i = start, end = count - start < CHUNK ? count : start + CHUNK; i < end; i++) {
            chunk_total += weights[i];
            chunk_positive += (int16_t)(weights[i] > 0 ? weights[i] : 0);
        }
        total += chunk_total;
        positive += chunk_positive;
    }
    return (WeightSums){positive, total - positive};
}

const ChannelScale *uniform_scales(Arena *arena, int32_t count, ChannelScale record) {
    ChannelScale *scales = NEW_ARRAY(arena, ChannelScale, count);
    for (int32_t i = 0; i < count; i++)
        scales[i] = record;
    return scales;
}

void part_set_depthwise(Arena *arena, Part *part, const Filter *filter, int64_t bias) {
    part->kind = OPERATION_DEPTHWISE;
    part->filter = filter;
    part->scales = uniform_scales(arena, filter->outputs, (ChannelScale){bias, part->arithmetic.scale});
    part->arithmetic.global_scale = false;
}

bool is_converting_pool(const Part *part) {
    return part->kind == OPERATION_AVERAGE_POOL && (part->arithmetic.y.taps > 1 || part->arithmetic.x.taps > 1) &&
           part->output.type != part->input.type && part->output.type != TYPE_INT32;
}
