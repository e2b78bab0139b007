// The operators whose outputs each combine many inputs.
#include "common/ref/tosa/kernels.h"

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

void tosa_convolve(const TosaCall *call) {
    Arena scratch = {0};
    const Tensor *input = call->inputs, *filter = input + CONV_WEIGHTS, *bias = input + CONV_BIAS;
    const int16_t *values = centred(&scratch, input, single_input(call, CONV_INPUT_ZERO));
    const int16_t *weights = centred(&scratch, filter, single_input(call, CONV_WEIGHT_ZERO));
    bool is_depthwise = call->code == TOSA_DEPTHWISE_CONV2D, has_one_bias = shape_elements(&bias->shape) == 1;
    Shape pixels = call->output->shape, taps = {.rank = pixels.rank - 2};
    int64_t channels = pixels.dims[--pixels.rank], depth = input->shape.dims[pixels.rank];
    for (int axis = 0; axis < taps.rank; axis++)
        taps.dims[axis] = filter->shape.dims[axis + !is_depthwise];
    int64_t *sums = NEW_ARRAY(&scratch, int64_t, channels), position[MAX_RANK] = {0}, tap[MAX_RANK] = {0};
    int64_t tap_count = shape_elements(&taps), pixel_count = shape_elements(&pixels), copies = channels / depth;
    for (int64_t output = 0; output < pixel_count; output++, next_position(&pixels, position)) {
        for (int64_t c = 0; c < channels; c++)
            sums[c] = value_at(bias, has_one_bias ? 0 : c);
        for (int64_t t = 0; t < tap_count; t++, next_position(&taps, tap)) {
            int64_t pixel = pixel_under(call, position[0], position + 1, tap);
            for (int64_t c = 0; pixel >= 0 && c < channels; c++) {
                int64_t term = is_depthwise ? (int64_t)values[pixel * depth + (copies > 1 ? c / copies : c)] *
                                                  weights[t * channels + c]
                                            : dot(values + pixel * depth, weights + (c * tap_count + t) * depth, depth);
                sums[c] = (int64_t)((uint64_t)sums[c] + (uint64_t)term); // a given bias may be any int64
            }
        }
        for (int64_t c = 0; c < channels; c++)
            store_saturated(call, output * channels + c, sums[c]);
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

void tosa_pool(const TosaCall *call) {
    const Tensor *input = call->inputs;
    const Shape *shape = &call->output->shape;
    int64_t position[MAX_RANK] = {0};
    for (int64_t index = 0, count = shape_elements(shape); index < count; index++, next_position(shape, position)) {
        int64_t begin[2], end[2], sum = 0, largest = INT64_MIN;
        tosa_pool_window(call, position, begin, end);
        for (int64_t y = begin[0]; y < end[0]; y++)
            for (int64_t x = begin[1]; x < end[1]; x++) {
                int64_t value =
                    value_at(input, index_of(&input->shape, (int64_t[MAX_RANK]){position[0], y, x, position[3]}));
                sum += value;
                largest = max64(largest, value);
            }
        int64_t taps = (end[0] - begin[0]) * (end[1] - begin[1]);
        store_saturated(call, index,
                        call->code == TOSA_MAX_POOL2D
                            ? largest
                            : tosa_average(call, sum - taps * (int16_t)single_input(call, 1), taps) +
                                  (int16_t)single_input(call, 2));
    }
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
