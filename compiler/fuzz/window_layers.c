// Random convolutions, pools, resizes and matrix products.
#include "common/graph/rules.h"
#include "compiler/fuzz/maker.h"

#include <math.h>

typedef struct {
    int taps, stride, dilation;
} WindowChoice;

// Half are ordinary, and the rest lie around the hardware's limits.
static WindowChoice choose_window(Maker *maker, bool ordinary) {
    WindowChoice window;
    window.taps =
        ordinary ? ONE_OF(maker, 1, 3, 3, 2, 5) : ONE_OF(maker, 1, 1, 2, 3, 3, 4, 5, 7, 8, 9, 12, 17, 33, 64, 65, 70);
    window.stride = ordinary ? ONE_OF(maker, 1, 1, 2) : ONE_OF(maker, 1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 14);
    window.dilation = ordinary ? 1 : ONE_OF(maker, 1, 1, 1, 1, 1, 2, 2, 3, 4, 7);
    return window;
}

static Options choose_windows(Maker *maker, const Shape *image, bool dilates) {
    bool ordinary = !maker_choose(maker, 2);
    WindowChoice y = choose_window(maker, ordinary);
    WindowChoice x = y.taps > 17 || maker_choose(maker, 2) ? choose_window(maker, ordinary || y.taps > 17) : y;
    Options options = {.filter_h = y.taps,
                       .filter_w = x.taps,
                       .stride_h = y.stride,
                       .stride_w = x.stride,
                       .dilation_h = dilates ? y.dilation : 1,
                       .dilation_w = dilates ? x.dilation : 1};
    bool fits =
        (y.taps - 1) * options.dilation_h < image->dims[1] && (x.taps - 1) * options.dilation_w < image->dims[2];
    options.padding = maker_choose(maker, 2) && fits ? PADDING_VALID : PADDING_SAME;
    options.activation = maker_activation(maker);
    return options;
}

// Adds the bias, or leaves it out, and chooses an output format that suits sums of `terms`.
static int choose_bias(Maker *maker, int input, int weights, int channels, double terms, Options *options,
                       Format *output) {
    Format from = maker_format_of(maker, input);
    double scale = (double)from.scale * fabsf(tensor_scale(tensor_at(maker, weights))),
           gain = (tensor_at(maker, weights)->is_int4 ? 6 : 100) * sqrt(terms);
    *output = maker_format(maker, from.type, scale * gain);
    bool wide = from.type == TYPE_INT16 && maker_choose(maker, 3) < 2;
    if (from.type == TYPE_INT16 && !wide && !options->depth_multiplier) // a depthwise convolution has no such option
        options->bias_type = TYPE_INT32;
    if (one_in(maker, 6))
        return NO_TENSOR;
    int64_t most = (int64_t)(gain * typical_steps(from.type));
    if (one_in(maker, 30))
        most = INT64_C(1) << (wide ? ONE_OF(maker, 31, 38, 39, 41) : ONE_OF(maker, 24, 30, 31));
    return maker_add_constant(maker, (Format){wide ? TYPE_INT64 : TYPE_INT32, (float)scale, 0}, (Shape){1, {channels}},
                              most);
}

static int choose_weights(Maker *maker, int input, Shape shape, int axis) {
    DataType type = tensor_at(maker, input)->type;
    if (!one_in(maker, 16))
        return maker_add_weights(maker, type, shape, axis);
    Format format = maker_format(maker, type == TYPE_UINT8 ? type : TYPE_INT8, 0.01);
    format.zero_point = type == TYPE_UINT8 ? format.zero_point : 0;
    return maker_add_input(maker, format, shape);
}

// The time to compile goes with the products, and with the batches, each of which has operations of its own.
static void limit_work(Maker *maker, int output, double terms) {
    const Shape *shape = &tensor_at(maker, output)->shape;
    int64_t batches = shape->rank > 3 ? shape->dims[0] : 1;
    maker->failed |= (double)shape_elements(shape) * terms > 30.0 * (double)maker->most_elements ||
                     batches > maker->most_elements / 2000;
}

static void add_convolution(Maker *maker, OpCode code, int input, Options options) {
    int depth = tensor_at(maker, input)->shape.dims[3], height = options.filter_h, width = options.filter_w, channels;
    Shape filter;
    if (code == OP_DEPTHWISE_CONV_2D) {
        options.depth_multiplier = ONE_OF(maker, 1, 1, 1, 1, 1, 2, 3, 8);
        channels = depth * options.depth_multiplier;
        filter = (Shape){4, {1, height, width, channels}};
    } else {
        int groups = ONE_OF(maker, 1, 1, 1, 1, 1, 1, 1, 2, 3, 4, depth);
        groups = depth % groups ? 1 : groups;
        channels = (int)round_up(maker_depth(maker), groups);
        filter = (Shape){4, {channels, height, width, depth / groups}};
    }
    options.filter_h = options.filter_w = 0;
    double terms = (double)shape_elements(&filter) / channels;
    const Shape image = tensor_at(maker, input)->shape;
    double on_image = terms / height / width * fmin(height, image.dims[1]) * fmin(width, image.dims[2]);
    int weights = choose_weights(maker, input, filter, code == OP_CONV_2D ? 0 : 3);
    Format format;
    int bias = choose_bias(maker, input, weights, channels, on_image, &options, &format);
    limit_work(maker, ADD_OPERATOR(maker, code, options, format, input, weights, bias), terms);
}

static void add_pool(Maker *maker, OpCode code, int input, Options options) {
    options.dilation_h = options.dilation_w = 0;
    Format format = maker_moved_format(maker, input);
    limit_work(maker, ADD_OPERATOR(maker, code, options, format, input), options.filter_h * options.filter_w);
}

void random_convolution(Maker *maker, OpCode code, int input) {
    input = maker_with_rank(maker, input, 4);
    add_convolution(maker, code, input, choose_windows(maker, &tensor_at(maker, input)->shape, true));
}

void random_pool(Maker *maker, OpCode code, int input) {
    input = maker_with_rank(maker, input, 4);
    Shape image = tensor_at(maker, input)->shape;
    Options options = choose_windows(maker, &image, false);
    if (one_in(maker, 8)) {
        options.filter_h = image.dims[1];
        options.filter_w = image.dims[2];
        options.padding = PADDING_VALID;
    }
    add_pool(maker, code, input, options);
}

// What an export from PyTorch has in place of SAME padding.
void random_padded_window(Maker *maker, OpCode code, int input) {
    input = maker_with_rank(maker, input, 4);
    int32_t amounts[8] = {0};
    for (int i = 2; i < 6; i++)
        amounts[i] = ONE_OF(maker, 0, 0, 1, 1, 1, 1, 2, 2, 3, 5, 31, 32, 33);
    int paddings = maker_add_integers(maker, (Shape){2, {4, 2}}, amounts);
    int padded = ADD_OPERATOR(maker, OP_PAD, (Options){0}, maker_moved_format(maker, input), input, paddings);
    bool pools = code == OP_MAX_POOL_2D || code == OP_AVERAGE_POOL_2D;
    if (!maker->failed)
        (pools ? add_pool : add_convolution)(maker, code, padded,
                                             choose_windows(maker, &tensor_at(maker, padded)->shape, !pools));
}

// Any size from which the forward convolution would give the input's.
static int32_t transposed_size(Maker *maker, int size, int taps, int stride, PaddingMode padding) {
    int extra = one_in(maker, 4) ? maker_choose(maker, stride) : 0;
    return padding == PADDING_SAME ? size * stride - extra : (size - 1) * stride + taps + extra;
}

void random_transposed(Maker *maker, OpCode code, int input) {
    input = maker_with_rank(maker, input, 4);
    Shape image = tensor_at(maker, input)->shape, size = image;
    Options options = {.padding = (PaddingMode)maker_choose(maker, 2)};
    options.stride_h = ONE_OF(maker, 1, 2, 2, 2, 3, 4);
    options.stride_w = maker_choose(maker, 2) ? between(maker, 1, 5) : options.stride_h;
    options.activation = maker_activation(maker);
    int height = ONE_OF(maker, 1, 2, 3, 3, 4, 5, 9), width = maker_choose(maker, 2) ? between(maker, 1, 7) : height;
    size.dims[1] = transposed_size(maker, image.dims[1], height, options.stride_h, options.padding);
    size.dims[2] = transposed_size(maker, image.dims[2], width, options.stride_w, options.padding);
    size.dims[3] = maker_depth(maker);
    double terms = image.dims[3] * fmax(1.0 * height * width / (options.stride_h * options.stride_w), 1);
    int sizes = maker_add_vector(maker, 4, size.dims);
    int weights = choose_weights(maker, input, (Shape){4, {size.dims[3], height, width, image.dims[3]}}, 0);
    Format format;
    int bias = choose_bias(maker, input, weights, size.dims[3], terms, &options, &format);
    limit_work(maker, ADD_OPERATOR(maker, code, options, format, sizes, weights, input, bias), terms);
}

void random_resize(Maker *maker, OpCode code, int input) {
    input = maker_with_rank(maker, input, 4);
    int mode = maker_choose(maker, 3), factor = 0;
    Options options = {.align_corners = mode == 1, .half_pixel_centers = mode == 2};
    int32_t size[2];
    for (int axis = 0; axis < 2; axis++) {
        int from = tensor_at(maker, input)->shape.dims[axis + 1];
        factor = axis && maker_choose(maker, 3) < 2 ? factor : ONE_OF(maker, 2, 2, 1, 4, 3, 8, 0, 0);
        size[axis] = !factor ? maker_extent(maker) : options.align_corners ? (from - 1) * factor + 1 : from * factor;
    }
    int sizes = maker_add_vector(maker, 2, size);
    ADD_OPERATOR(maker, code, options, maker_format_of(maker, input), input, sizes);
}

void random_fully_connected(Maker *maker, OpCode code, int input) {
    Shape shape = tensor_at(maker, input)->shape;
    Options options = {.activation = maker_activation(maker)};
    bool flattens = maker_choose(maker, 3) == 2 || !shape.rank;
    options.keep_dims = !flattens && maker_choose(maker, 2);
    int depth = flattens ? (int)shape_elements(&shape) : shape.dims[shape.rank - 1], units = maker_depth(maker);
    int weights = choose_weights(maker, input, (Shape){2, {units, depth}}, 0);
    Format format;
    int bias = choose_bias(maker, input, weights, units, depth, &options, &format);
    limit_work(maker, ADD_OPERATOR(maker, code, options, format, input, weights, bias), depth);
}

void random_matmul(Maker *maker, OpCode code, int input) {
    input = maker_with_rank(maker, input, (int)clamp64(tensor_at(maker, input)->shape.rank, 2, 5));
    Options options = {.adj_x = one_in(maker, 4)};
    options.adj_y = maker_choose(maker, 2);
    bool on_right = one_in(maker, 4);
    Shape own = tensor_at(maker, input)->shape, other = own;
    int rank = own.rank, depth = own.dims[rank - 1 - (on_right ? !options.adj_y : options.adj_x)];
    int other_axis = rank - 1 - (on_right ? options.adj_x : !options.adj_y);
    other.dims[rank - 1] = other.dims[rank - 2] = maker_depth(maker);
    other.dims[other_axis] = depth;
    for (int axis = 0; axis < rank - 2; axis++)
        if (one_in(maker, 4))
            other.dims[axis] = own.dims[axis] == 1 ? 2 : 1;
    maker->failed |= shape_elements(&own) / own.dims[rank - 1] / own.dims[rank - 2] > 8;
    DataType type = tensor_at(maker, input)->type;
    DataType other_type = type == TYPE_INT16 && !on_right && maker_choose(maker, 2) ? TYPE_INT8 : type;
    Format other_format = maker_format(maker, other_type, 1 / typical_steps(other_type));
    other_format.zero_point = other_type == type ? other_format.zero_point : 0;
    int second = maker_operand(maker, other_format, other);
    double scale = (double)maker_format_of(maker, input).scale * maker_format_of(maker, second).scale * 1.5 *
                   typical_steps(other_type) * sqrt(depth);
    Format format = maker_format(maker, type, scale);
    limit_work(maker, ADD_OPERATOR(maker, code, options, format, on_right ? second : input, on_right ? input : second),
               depth);
}

// Weights whose scale brings a gate's sum to about 1.
static int add_gate_weights(Maker *maker, Format source, int units, int depth) {
    double scale = 1 / (source.scale * typical_steps(source.type) * 60 * sqrt(depth));
    return maker_add_constant(maker, (Format){TYPE_INT8, (float)scale, 0}, (Shape){2, {units, depth}}, 127);
}

void random_lstm(Maker *maker, OpCode code, int input) {
    input = maker_with_rank(maker, input, 3);
    Shape shape = tensor_at(maker, input)->shape;
    maker->failed |= shape.dims[0] * shape.dims[1] > 24; // each step is dozens of operations
    Options options = {.activation = FUSED_TANH, .time_major = one_in(maker, 3)};
    options.cell_clip = (float)ONE_OF(maker, 0, 0, 3, 40) / 4;
    int units = ONE_OF(maker, 1, 2, 8, 15, 16, 17, 20), operands[LSTM_OPERAND_COUNT];
    Format from = maker_format_of(maker, input),
           hidden = maker_format(maker, from.type, 0.5 / typical_steps(from.type));
    Format cell = {TYPE_INT16, ldexpf(1, ONE_OF(maker, -12, -11, -11, -10, -13, -15, -8)), 0};
    for (int i = 0; i < LSTM_OPERAND_COUNT; i++)
        operands[i] = i ? NO_TENSOR : input;
    for (int gate = one_in(maker, 5); gate < 4; gate++) {
        int weights = operands[LSTM_OPERAND_WEIGHTS + gate] = add_gate_weights(maker, from, units, shape.dims[2]);
        operands[LSTM_OPERAND_RECURRENT + gate] = add_gate_weights(maker, hidden, units, units);
        Format bias = {from.type == TYPE_INT16 ? TYPE_INT64 : TYPE_INT32,
                       from.scale * maker_format_of(maker, weights).scale, 0};
        operands[LSTM_OPERAND_BIASES + gate] =
            maker_add_constant(maker, bias, (Shape){1, {units}}, 60 * (int64_t)typical_steps(from.type));
    }
    Shape state = {2, {shape.dims[options.time_major], units}};
    operands[LSTM_OPERAND_HIDDEN] = maker_add_variable(maker, hidden, state);
    operands[LSTM_OPERAND_CELL] = maker_add_variable(maker, cell, state);
    maker_add_operator(maker, code, options, operands, LSTM_OPERAND_COUNT, hidden, 1);
}
