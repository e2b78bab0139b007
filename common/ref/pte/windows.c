// Convolutions, matrix products, pools and resizing. Sums are kept as doubles, and rounded once.
#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/ref/pte/call.h"

#include <math.h>

enum { NEAREST, BILINEAR };

// One item of a list such as the strides. A list of one serves every axis.
static int64_t window_item(const PteCall *call, int argument, int axis, int64_t fallback) {
    const PteArgument *list = &call->arguments[argument];
    return list->value.count ? clamp64(list->integers[min64(axis, list->value.count - 1)], 0, MAX_WINDOW) : fallback;
}

// The element of one channel of the input that a tap brings to an output, or -1.
static int64_t tapped_element(const PteCall *call, const Walk *output, const Walk *tap) {
    int64_t element = 0;
    for (int axis = 0; axis < tap->shape->rank; axis++) {
        int64_t stride = max64(window_item(call, 3, axis, 1), 1), size = call->in->shape.dims[axis + 2];
        int64_t reach = tap->index[axis] * window_item(call, 5, axis, 1) - window_item(call, 4, axis, 0);
        int64_t position = output->index[axis] * stride + reach;
        if (integer_argument(call, 6)) {
            position = output->index[axis] - reach;
            position = position % stride ? -1 : position / stride;
        }
        if (position < 0 || position >= size)
            return -1;
        element = element * size + position;
    }
    return element;
}

static Shape spatial_shape(const Shape *shape) {
    Shape spatial = {.rank = shape->rank - 2};
    for (int axis = 0; axis < spatial.rank; axis++)
        spatial.dims[axis] = shape->dims[axis + 2];
    return spatial;
}

typedef struct {
    const PteArray *weights, *biases;
    int64_t group_inputs, group_outputs;
    int64_t input_area, output_area, taps;
    int64_t *elements; // tapped_element for each tap, at the current position
    bool is_transposed;
} FloatConvolution;

static double convolve_one(const PteCall *call, const FloatConvolution *conv, int64_t batch, int64_t output) {
    double sum = conv->biases->data ? real_at(conv->biases, output) : 0;
    for (int64_t i = 0; i < conv->group_inputs; i++) {
        int64_t input = output / conv->group_outputs * conv->group_inputs + i;
        int64_t kernel = conv->is_transposed ? input * conv->group_outputs + output % conv->group_outputs
                                             : output * conv->group_inputs + i;
        int64_t channel = (batch * call->in->shape.dims[1] + input) * conv->input_area;
        for (int64_t tap = 0; tap < conv->taps; tap++)
            if (conv->elements[tap] >= 0)
                sum += real_at(call->in, channel + conv->elements[tap]) *
                       real_at(conv->weights, kernel * conv->taps + tap);
    }
    return sum;
}

static bool convolution(const PteCall *call) {
    FloatConvolution conv = {array_argument(call, 1), array_argument(call, 2),
                             .is_transposed = integer_argument(call, 6)};
    const Shape *in = &call->in->shape, *out = &call->out->shape, *weights = &conv.weights->shape;
    int64_t groups = integer_argument(call, 8);
    const Shape *whole = conv.is_transposed ? in : out, *grouped = conv.is_transposed ? out : in;
    if (in->rank < 3 || out->rank != in->rank || weights->rank != in->rank || in->dims[0] != out->dims[0] ||
        groups < 1 || whole->dims[1] % groups || grouped->dims[1] % groups || weights->dims[0] != whole->dims[1] ||
        weights->dims[1] != grouped->dims[1] / groups)
        return FAIL(call->error, "its input, weights and output do not fit together");
    Shape positions = spatial_shape(out), window = spatial_shape(weights), input = spatial_shape(in);
    conv.group_inputs = in->dims[1] / groups;
    conv.group_outputs = out->dims[1] / groups;
    conv.input_area = shape_elements(&input);
    conv.output_area = shape_elements(&positions);
    conv.taps = array_count(conv.weights) ? shape_elements(&window) : 0;
    if ((conv.biases->data && !expect_count(call, conv.biases, out->dims[1])) ||
        !spend_work(call, (double)array_count(call->out) * (double)conv.taps * (double)conv.group_inputs))
        return false;
    conv.elements = NEW_ARRAY(call->arena, int64_t, conv.taps);
    for (Walk at = walk_start(&positions); at.left && array_count(call->out); walk_step(&at)) {
        for (Walk tap = walk_start(&window); tap.flat < conv.taps; walk_step(&tap))
            conv.elements[tap.flat] = tapped_element(call, &at, &tap);
        for (int64_t plane = 0; plane < (int64_t)out->dims[0] * out->dims[1]; plane++)
            set_real(call->out, plane * conv.output_area + at.flat,
                     convolve_one(call, &conv, plane / out->dims[1], plane % out->dims[1]));
    }
    return true;
}

// `addend` is NULL, or the arguments of addmm: a tensor, the two matrices, and the factors of both terms.
static bool multiply_matrices(const PteCall *call, const PteArray *a, const PteArray *b, const PteArgument *addend) {
    int rank = a->shape.rank;
    if (rank < 2 || rank > 3 || b->shape.rank != rank || a->shape.dims[rank - 1] != b->shape.dims[rank - 2] ||
        (rank == 3 && a->shape.dims[0] != b->shape.dims[0]))
        return FAIL(call->error, "its matrices do not fit together");
    Shape shape = a->shape;
    Stepping stepping;
    int64_t depth = shape.dims[rank - 1], columns = shape.dims[rank - 1] = b->shape.dims[rank - 1];
    if (!expect_shape(call, call->out, &shape) || !spend_work(call, (double)array_count(call->out) * (double)depth) ||
        (addend && (!broadcast_stepping(call, &addend->array.shape, &shape, &stepping) ||
                    !expect_count(call, &addend[3].array, 1) || !expect_count(call, &addend[4].array, 1))))
        return false;
    for (Walk at = walk_start(&shape); at.left; walk_step(&at)) {
        int64_t row = at.flat / columns * depth;
        int64_t column = (rank == 3 ? at.index[0] * depth * columns : 0) + at.index[rank - 1];
        double sum = 0;
        for (int64_t i = 0; i < depth; i++)
            sum += real_at(a, row + i) * real_at(b, column + i * columns);
        if (addend)
            sum = real_at(&addend[3].array, 0) * real_at(&addend->array, stepped(&stepping, &at)) +
                  real_at(&addend[4].array, 0) * sum;
        set_real(call->out, at.flat, sum);
    }
    return true;
}

static bool matrix_product(const PteCall *call) {
    return multiply_matrices(call, call->in, array_argument(call, 1), NULL);
}

static bool add_matrix_product(const PteCall *call) {
    return multiply_matrices(call, array_argument(call, 1), array_argument(call, 2), call->arguments);
}

// The last two axes of the input and of the output, which must agree in the others.
typedef struct {
    int64_t in[2], out[2];
} Planes;

static bool find_planes(const PteCall *call, Planes *planes) {
    Shape shape = call->in->shape;
    if (shape.rank < 3 || call->out->shape.rank != shape.rank || !array_count(call->in))
        return FAIL(call->error, "it takes channels of rows and columns");
    for (int i = 0, axis = shape.rank - 2; i < 2; i++, axis++) {
        planes->in[i] = shape.dims[axis];
        planes->out[i] = shape.dims[axis] = call->out->shape.dims[axis];
    }
    return expect_shape(call, call->out, &shape);
}

static int64_t plane_start(const Planes *planes, int64_t output) {
    return output / (planes->out[0] * planes->out[1]) * planes->in[0] * planes->in[1];
}

static int64_t plane_position(const Planes *planes, int64_t output, int axis) {
    return axis ? output % planes->out[1] : output / planes->out[1] % planes->out[0];
}

// A pool's window on one axis. It may reach into the padding, but `end` is no further than that goes.
typedef struct {
    int64_t first, end, step;
} PoolReach;

static PoolReach pool_reach(const PteCall *call, const Planes *planes, int64_t output, int axis, int64_t dilation) {
    int64_t taps = window_item(call, 1, axis, 1), padding = window_item(call, 3, axis, 0);
    int64_t first = plane_position(planes, output, axis) * window_item(call, 2, axis, taps) - padding;
    return (PoolReach){first, min64(first + (taps - 1) * dilation + 1, planes->in[axis] + padding), dilation};
}

static bool start_pool(const PteCall *call, Planes *planes) {
    return find_planes(call, planes) &&
           spend_work(call, (double)array_count(call->out) *
                                (double)(window_item(call, 1, 0, 1) * window_item(call, 1, 1, 1)));
}

static bool average_pool(const PteCall *call) {
    Planes planes;
    if (!start_pool(call, &planes))
        return false;
    for (int64_t i = 0, count = array_count(call->out); i < count; i++) {
        PoolReach rows = pool_reach(call, &planes, i, 0, 1), columns = pool_reach(call, &planes, i, 1, 1);
        double sum = 0, divisor = 0;
        for (int64_t y = max64(rows.first, 0); y < min64(rows.end, planes.in[0]); y++)
            for (int64_t x = max64(columns.first, 0); x < min64(columns.end, planes.in[1]); x++, divisor++)
                sum += real_at(call->in, plane_start(&planes, i) + y * planes.in[1] + x);
        if (is_given(call, 6))
            divisor = (double)integer_argument(call, 6);
        else if (integer_argument(call, 5))
            divisor = (double)(rows.end - rows.first) * (double)(columns.end - columns.first);
        set_real(call->out, i, sum / divisor);
    }
    return true;
}

static bool max_pool(const PteCall *call) {
    const PteArray *positions = array_argument(call, 7);
    Planes planes;
    if (!start_pool(call, &planes) || !expect_shape(call, positions, &call->out->shape))
        return false;
    for (int64_t i = 0, count = array_count(call->out); i < count; i++) {
        PoolReach rows = pool_reach(call, &planes, i, 0, max64(window_item(call, 4, 0, 1), 1));
        PoolReach columns = pool_reach(call, &planes, i, 1, max64(window_item(call, 4, 1, 1), 1));
        int64_t best = -1;
        double largest = -INFINITY;
        for (int64_t y = rows.first; y < min64(rows.end, planes.in[0]); y += rows.step)
            for (int64_t x = columns.first; y >= 0 && x < min64(columns.end, planes.in[1]); x += columns.step) {
                if (x < 0)
                    continue;
                double value = real_at(call->in, plane_start(&planes, i) + y * planes.in[1] + x);
                if (best < 0 || value > largest || isnan(value)) {
                    best = y * planes.in[1] + x;
                    largest = value;
                }
            }
        set_real(call->out, i, largest);
        set_integer(positions, i, best);
    }
    return true;
}

// Where an output's row or column lies in the input. PyTorch finds that in float32, which decides near ties.
static float source_position(const PteCall *call, const Planes *planes, int64_t output, int axis) {
    bool is_bilinear = call->kernel->variant == BILINEAR;
    const PteValue *factors = &call->arguments[is_bilinear ? 3 : 2].value;
    float position = (float)plane_position(planes, output, axis), in = (float)planes->in[axis],
          out = (float)planes->out[axis];
    float scale = factors->count == 2 ? (float)(1 / factors->reals[axis]) : in / out;
    if (!is_bilinear)
        position = floorf(position * scale);
    else if (integer_argument(call, 2))
        position *= out > 1 ? (in - 1) / (out - 1) : 0;
    else
        position = scale * (position + 0.5F) - 0.5F;
    return fminf(fmaxf(position, 0), in - 1);
}

static bool resize(const PteCall *call) {
    Planes planes;
    if (!find_planes(call, &planes))
        return false;
    for (int64_t i = 0, count = array_count(call->out); i < count; i++) {
        float y = source_position(call, &planes, i, 0), x = source_position(call, &planes, i, 1);
        double sum = 0;
        for (int corner = 0; corner < 4; corner++) {
            int down = corner / 2, right = corner % 2;
            double weight =
                (down ? y - floorf(y) : 1.0 - (y - floorf(y))) * (right ? x - floorf(x) : 1.0 - (x - floorf(x)));
            int64_t row = min64((int64_t)y + down, planes.in[0] - 1),
                    column = min64((int64_t)x + right, planes.in[1] - 1);
            if (weight != 0)
                sum += weight * real_at(call->in, plane_start(&planes, i) + row * planes.in[1] + column);
        }
        set_real(call->out, i, sum);
    }
    return true;
}

const PteKernel pte_window_kernels[] = {
    {"aten::convolution.out", "TTtLLLI?IO", .run = convolution},
    {"aten::mm.out", "TTO", .run = matrix_product},
    {"aten::bmm.out", "TTO", .run = matrix_product},
    {"aten::addmm.out", "TTTNNO", .run = add_matrix_product},
    {"aten::avg_pool2d.out", "TLLL?IiO", .run = average_pool},
    {"aten::max_pool2d_with_indices.out", "TLLLL?OO", .run = max_pool},
    {"aten::upsample_nearest2d.vec_out", "T?fO", resize, .variant = NEAREST},
    {"aten::upsample_bilinear2d.vec_out", "T?IfO", resize, .variant = BILINEAR},
    {0},
};
