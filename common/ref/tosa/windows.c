// The operators whose outputs each combine many inputs.
#include "common/ref/tosa/kernels.h"

#include <string.h>

// The values less their zero point, which only 8-bit ones have.
static const int16_t *centred(Arena *arena, const Tensor *tensor, int64_t zero_point) {
    int64_t count = shape_elements(&tensor->shape);
    int16_t *values = NEW_ARRAY(arena, int16_t, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = (int16_t)(value_at(tensor, i) - (int16_t)zero_point);
    return values;
}

// Weights have 9 bits, so this many products fit 32 bits, in which the host is quick.
static int64_t dot(const int16_t *values, const int16_t *weights, int64_t count) {
    enum { RUN = 128 };
    int64_t total = 0;
    for (int64_t first = 0; first < count; first += RUN) {
        uint32_t sum = 0;
        for (int64_t i = first, end = min64(count, first + RUN); i < end; i++)
            sum += (uint32_t)(values[i] * weights[i]);
        total += (int32_t)sum;
    }
    return total;
}

int64_t tosa_tap_position(const TosaCall *call, int axis, int64_t output, int64_t tap) {
    const TosaAttributes *attributes = call->attributes;
    int64_t stride = attributes->stride[axis], pad = attributes->pad[2 * axis];
    int64_t at = output * stride - pad + tap * attributes->dilation[axis];
    if (call->code == TOSA_TRANSPOSE_CONV2D) {
        at = output - pad - tap;
        at = at % stride ? -1 : at / stride;
    }
    return at < 0 || at >= call->inputs->shape.dims[1 + axis] ? -1 : at;
}

// The input pixel that a tap of an output meets, or -1 for none. Both positions have only the spatial axes.
static int64_t pixel_under(const TosaCall *call, int64_t image, const int64_t *output, const int64_t *tap) {
    const Shape *shape = &call->inputs->shape;
    int64_t pixel = image;
    for (int axis = 0; axis < shape->rank - 2; axis++) {
        int64_t at = tosa_tap_position(call, axis, output[axis], tap[axis]);
        if (at < 0)
            return -1;
        pixel = pixel * shape->dims[1 + axis] + at;
    }
    return pixel;
}

typedef struct {
    const int16_t *values, *weights;
    int64_t depth, channels, taps;
    int64_t *pixels; // under each tap of the output in hand, or -1
    int16_t *patch;  // room for their values
} ConvolutionWindow;

static void sum_depthwise(const ConvolutionWindow *window, int64_t *restrict sums) {
    int64_t depth = window->depth, channels = window->channels, copies = channels / depth;
    memset(sums, 0, (size_t)channels * sizeof *sums);
    for (int64_t t = 0; t < window->taps; t++) {
        if (window->pixels[t] < 0)
            continue;
        const int16_t *values = window->values + window->pixels[t] * depth, *weights = window->weights + t * channels;
        if (copies == 1)
            for (int64_t c = 0; c < channels; c++)
                sums[c] += (int32_t)(values[c] * weights[c]);
        else
            for (int64_t c = 0; c < channels; c++)
                sums[c] += (int32_t)(values[c / copies] * weights[c]);
    }
}

// Neighbouring taps that meet the input make one long product.
static void sum_across_channels(const ConvolutionWindow *window, int64_t *sums) {
    int64_t depth = window->depth;
    memset(sums, 0, (size_t)window->channels * sizeof *sums);
    for (int64_t first = 0, end; first < window->taps; first = end + 1) {
        for (end = first; end < window->taps && window->pixels[end] >= 0; end++)
            memcpy(window->patch + (end - first) * depth, window->values + window->pixels[end] * depth,
                   (size_t)depth * sizeof *window->patch);
        for (int64_t c = 0; end > first && c < window->channels; c++)
            sums[c] += dot(window->patch, window->weights + (c * window->taps + first) * depth, (end - first) * depth);
    }
}

void tosa_convolve(const TosaCall *call) {
    Arena scratch = {0};
    const Tensor *input = call->inputs, *filter = input + CONV_WEIGHTS, *bias = input + CONV_BIAS;
    bool is_depthwise = call->code == TOSA_DEPTHWISE_CONV2D, has_one_bias = shape_elements(&bias->shape) == 1;
    Shape pixels = call->output->shape, taps = {.rank = pixels.rank - 2};
    int64_t channels = pixels.dims[--pixels.rank], depth = input->shape.dims[pixels.rank];
    for (int axis = 0; axis < taps.rank; axis++)
        taps.dims[axis] = filter->shape.dims[axis + !is_depthwise];
    int64_t tap_count = shape_elements(&taps), pixel_count = shape_elements(&pixels);
    ConvolutionWindow window = {centred(&scratch, input, single_input(call, CONV_INPUT_ZERO)),
                                centred(&scratch, filter, single_input(call, CONV_WEIGHT_ZERO)),
                                depth,
                                channels,
                                tap_count,
                                NEW_ARRAY(&scratch, int64_t, tap_count),
                                NEW_ARRAY(&scratch, int16_t, tap_count * depth)};
    int64_t *sums = NEW_ARRAY(&scratch, int64_t, channels), position[MAX_RANK] = {0}, tap[MAX_RANK] = {0};
    for (int64_t output = 0; output < pixel_count; output++, next_position(&pixels, position)) {
        for (int64_t t = 0; t < tap_count; t++, next_position(&taps, tap))
            window.pixels[t] = pixel_under(call, position[0], position + 1, tap);
        (is_depthwise ? sum_depthwise : sum_across_channels)(&window, sums);
        for (int64_t c = 0; c < channels; c++) // a given bias may be any int64
            store_saturated(call, output * channels + c,
                            (int64_t)((uint64_t)sums[c] + (uint64_t)value_at(bias, has_one_bias ? 0 : c)));
    }
    arena_free(&scratch);
}

void tosa_matmul(const TosaCall *call) {
    Arena scratch = {0};
    const int16_t *a = centred(&scratch, &call->inputs[0], single_input(call, 2));
    const int16_t *b = centred(&scratch, &call->inputs[1], single_input(call, 3));
    const int32_t *dims = call->output->shape.dims;
    int64_t height = dims[1], width = dims[2], terms = call->inputs->shape.dims[2];
    for (int64_t row = 0; row < dims[0] * height; row++)
        for (int64_t x = 0; x < width; x++) {
            const int16_t *column = b + row / height * terms * width + x;
            int64_t sum = 0;
            for (int64_t k = 0; k < terms; k++)
                sum += (int64_t)a[row * terms + k] * column[k * width];
            store_saturated(call, row * width + x, sum);
        }
    arena_free(&scratch);
}

int64_t tosa_average(const TosaCall *call, int64_t sum, int64_t count) {
    int bits = count > 1 ? 64 - __builtin_clzll((uint64_t)count - 1) : 0;
    return tosa_scale(call, saturated(call, sum, TYPE_INT32), (((INT64_C(1) << 30) + 1) << bits) / count, 30 + bits,
                      false);
}

void tosa_pool_window(const TosaCall *call, const int64_t *position, int64_t begin[2], int64_t end[2]) {
    const TosaAttributes *attributes = call->attributes;
    const Tensor *input = call->inputs;
    for (int axis = 0; axis < 2; axis++) {
        int64_t start = position[1 + axis] * attributes->stride[axis] - attributes->pad[2 * axis];
        begin[axis] = max64(start, 0);
        end[axis] = min64(start + attributes->kernel[axis], input->shape.dims[1 + axis]);
    }
}

// Sums each channel's values in the window, or takes the largest.
static void pool_channels(const TosaCall *call, const int16_t *image, const int64_t begin[2], const int64_t end[2],
                          int64_t *restrict totals) {
    int64_t width = call->inputs->shape.dims[2], depth = call->inputs->shape.dims[3];
    bool takes_largest = call->code == TOSA_MAX_POOL2D;
    for (int64_t c = 0; c < depth; c++)
        totals[c] = takes_largest ? INT64_MIN : 0;
    for (int64_t y = begin[0]; y < end[0]; y++)
        for (int64_t x = begin[1]; x < end[1]; x++) {
            const int16_t *values = image + (y * width + x) * depth;
            if (takes_largest)
                for (int64_t c = 0; c < depth; c++)
                    totals[c] = max64(totals[c], values[c]);
            else
                for (int64_t c = 0; c < depth; c++)
                    totals[c] += values[c];
        }
}

void tosa_pool(const TosaCall *call) {
    Arena scratch = {0};
    const int16_t *values = centred(&scratch, call->inputs, 0);
    const int32_t *dims = call->inputs->shape.dims;
    Shape pixels = call->output->shape;
    int64_t depth = pixels.dims[--pixels.rank], position[MAX_RANK] = {0}, *totals = NEW_ARRAY(&scratch, int64_t, depth);
    for (int64_t pixel = 0, count = shape_elements(&pixels); pixel < count; pixel++, next_position(&pixels, position)) {
        int64_t begin[2], end[2];
        tosa_pool_window(call, position, begin, end);
        pool_channels(call, values + position[0] * dims[1] * dims[2] * depth, begin, end, totals);
        int64_t taps = (end[0] - begin[0]) * (end[1] - begin[1]);
        for (int64_t c = 0; c < depth; c++)
            store_saturated(call, pixel * depth + c,
                            call->code == TOSA_MAX_POOL2D
                                ? totals[c]
                                : tosa_average(call, totals[c] - taps * (int16_t)single_input(call, 1), taps) +
                                      (int16_t)single_input(call, 2));
    }
    arena_free(&scratch);
}

void tosa_resize_neighbours(const TosaCall *call, const int64_t *position, int64_t lines[2][2], int64_t weights[2][2]) {
    const Tensor *input = call->inputs;
    const int64_t *scale = input[RESIZE_SCALE].data, *offset = input[RESIZE_OFFSET].data;
    for (int axis = 0; axis < 2; axis++) {
        int64_t unit = scale[2 * axis], at = position[1 + axis] * scale[2 * axis + 1] + offset[axis];
        int64_t line = (at + unit) / unit - 1, fraction = at - line * unit;
        bool is_past_middle = 2 * fraction >= unit;
        for (int side = 0; side < 2; side++) {
            lines[axis][side] = clamp64(line + side, 0, input->shape.dims[1 + axis] - 1);
            weights[axis][side] = !call->attributes->is_bilinear ? side == is_past_middle
                                  : side                         ? fraction
                                                                 : unit - fraction;
        }
    }
}

void tosa_resize(const TosaCall *call) {
    const Tensor *input = call->inputs;
    const Shape *shape = &call->output->shape;
    int64_t position[MAX_RANK] = {0};
    for (int64_t index = 0, count = shape_elements(shape); index < count; index++, next_position(shape, position)) {
        int64_t lines[2][2], weights[2][2], sum = 0;
        tosa_resize_neighbours(call, position, lines, weights);
        for (int y = 0; y < 2; y++)
            for (int x = 0; x < 2; x++) {
                const int64_t at[MAX_RANK] = {position[0], lines[0][y], lines[1][x], position[3]};
                sum += weights[0][y] * weights[1][x] * value_at(input, index_of(&input->shape, at));
            }
        store_saturated(call, index, sum);
    }
}

static int64_t reduce_line(const TosaCall *call, int64_t first, int64_t count, int64_t step) {
    int64_t sum = 0, least = INT64_MAX, greatest = INT64_MIN, place = 0, truths = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t value = value_at(call->inputs, first + i * step);
        place = value > greatest ? i : place;
        greatest = max64(greatest, value);
        least = min64(least, value);
        sum += value;
        truths += value != 0;
    }
    switch (call->code) {
    case TOSA_ARGMAX:
        return place;
    case TOSA_REDUCE_ALL:
        return truths == count;
    case TOSA_REDUCE_ANY:
        return truths > 0;
    case TOSA_REDUCE_MAX:
        return greatest;
    case TOSA_REDUCE_MIN:
        return least;
    default:
        return sum;
    }
}

void tosa_reduce(const TosaCall *call) {
    const Shape *shape = &call->inputs->shape;
    int64_t count = shape->dims[call->attributes->axis], inner = 1;
    for (int axis = call->attributes->axis + 1; axis < shape->rank; axis++)
        inner *= shape->dims[axis];
    for (int64_t index = 0, total = shape_elements(&call->output->shape); index < total; index++)
        store_saturated(call, index, reduce_line(call, index / inner * count * inner + index % inner, count, inner));
}
