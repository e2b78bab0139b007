// The shape rules of operators with windows or weights.
#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/graph/inference.h"

static bool check_window(ShapeInference *inference, const char *what, int64_t height, int64_t width) {
    if (height >= 1 && width >= 1 && height <= MAX_WINDOW && width <= MAX_WINDOW)
        return true;
    return REFUSE(inference, "its %s is %lldx%lld, and must be from 1 to %d each way", what, (long long)height,
                  (long long)width, MAX_WINDOW);
}

static bool check_sliding(ShapeInference *inference) {
    const Options *options = inference->options;
    if (options->padding != PADDING_SAME && options->padding != PADDING_VALID)
        return REFUSE(inference, "its padding mode, number %d, is unknown", (int)options->padding);
    return check_window(inference, "stride", options->stride_h, options->stride_w);
}

static bool slide(ShapeInference *inference, int64_t height, int64_t width) {
    const Options *options = inference->options;
    const int32_t *in = inference->in->dims;
    if (!check_sliding(inference) || !check_window(inference, "window", height, width))
        return false;
    if (options->padding == PADDING_SAME)
        height = width = 1;
    if (height > in[1] || width > in[2])
        return REFUSE(inference, "its %lldx%lld window does not fit an input of %s without padding", (long long)height,
                      (long long)width, SHAPE_TEXT(inference, inference->in));
    return rule_set_extent(inference, 1, (in[1] - height) / options->stride_h + 1) &&
           rule_set_extent(inference, 2, (in[2] - width) / options->stride_w + 1);
}

static bool slide_filter(ShapeInference *inference, const Shape *filter) {
    const Options *options = inference->options;
    return check_window(inference, "dilation", options->dilation_h, options->dilation_w) &&
           slide(inference, (filter->dims[1] - 1) * (int64_t)options->dilation_h + 1,
                 (filter->dims[2] - 1) * (int64_t)options->dilation_w + 1);
}

static bool refuse_weights(ShapeInference *inference) {
    return REFUSE(inference, "weights of %s do not go with an input of %s",
                  SHAPE_TEXT(inference, &operand(inference, 1)->shape), SHAPE_TEXT(inference, inference->in));
}

// The output channels lie along `axis` of the weights, and are the last dimension of the output.
static bool set_channels(ShapeInference *inference, int axis, int bias_position) {
    const Tensor *weights = operand(inference, 1);
    if (weights->quantisation.count > 1 && weights->quantisation.axis != axis)
        return REFUSE(inference, "its weights have scales along axis %d, but the output channels are axis %d",
                      weights->quantisation.axis, axis);
    return rule_expect_elements(inference, bias_position, weights->shape.dims[axis]) &&
           rule_set_extent(inference, inference->out->rank - 1, weights->shape.dims[axis]);
}

bool infer_conv(ShapeInference *inference) {
    const Shape *filter = &operand(inference, 1)->shape;
    if (!rule_expect_rank(inference, 0, 4, 4) || !rule_expect_rank(inference, 1, 4, 4))
        return false;
    int32_t depth = inference->in->dims[3];
    if (depth % filter->dims[3] != 0 || filter->dims[0] % (depth / filter->dims[3]) != 0)
        return refuse_weights(inference);
    return slide_filter(inference, filter) && set_channels(inference, 0, 2);
}

bool infer_depthwise(ShapeInference *inference) {
    const Shape *filter = &operand(inference, 1)->shape;
    if (!rule_expect_rank(inference, 0, 4, 4) || !rule_expect_rank(inference, 1, 4, 4))
        return false;
    if (filter->dims[0] != 1 ||
        filter->dims[3] != (int64_t)inference->in->dims[3] * inference->options->depth_multiplier)
        return refuse_weights(inference);
    return slide_filter(inference, filter) && set_channels(inference, 3, 2);
}

bool infer_transpose_conv(ShapeInference *inference) {
    const Shape *filter = &operand(inference, 1)->shape;
    if (!rule_expect_rank(inference, 2, 4, 4) || !rule_expect_rank(inference, 1, 4, 4) ||
        !rule_expect_elements(inference, 0, 4) || !check_sliding(inference) ||
        !check_window(inference, "window", filter->dims[1], filter->dims[2]) || !set_channels(inference, 0, 3))
        return false;
    if (filter->dims[3] != inference->in->dims[3])
        return refuse_weights(inference);
    if (inference->in->dims[1] * (int64_t)inference->options->stride_h > INT32_MAX / 2 ||
        inference->in->dims[2] * (int64_t)inference->options->stride_w > INT32_MAX / 2)
        return REFUSE(inference, "its stride spreads the input past the limit on a tensor's size");
    const Tensor *shape = operand(inference, 0);
    if (rule_is_computed(inference, 0))
        return true;
    if (rule_index_at(shape, 0) != inference->in->dims[0] || rule_index_at(shape, 3) != filter->dims[0])
        return REFUSE(inference, "its shape must have a batch of %d and %d channels", inference->in->dims[0],
                      filter->dims[0]);
    return rule_set_extent(inference, 1, rule_index_at(shape, 1)) &&
           rule_set_extent(inference, 2, rule_index_at(shape, 2));
}

bool infer_pool(ShapeInference *inference) {
    return rule_expect_rank(inference, 0, 4, 4) &&
           slide(inference, inference->options->filter_h, inference->options->filter_w);
}

bool infer_fully_connected(ShapeInference *inference) {
    if (!rule_expect_rank(inference, 0, 1, MAX_RANK) || !rule_expect_rank(inference, 1, 2, 2))
        return false;
    const Shape *in = inference->in;
    int32_t depth = operand(inference, 1)->shape.dims[1];
    if (inference->options->keep_dims ? in->dims[in->rank - 1] != depth : shape_elements(in) % depth != 0)
        return refuse_weights(inference);
    if (!inference->options->keep_dims)
        *inference->out = (Shape){2, {(int32_t)(shape_elements(in) / depth)}};
    return set_channels(inference, 0, 2);
}

bool infer_matmul(ShapeInference *inference) {
    if (!rule_expect_rank(inference, 0, 2, MAX_RANK) || !rule_expect_rank(inference, 1, 2, MAX_RANK))
        return false;
    Shape right_batch = operand(inference, 1)->shape;
    right_batch.rank -= 2;
    inference->out->rank -= 2;
    const int32_t *left = inference->in->dims + inference->out->rank, *right = right_batch.dims + right_batch.rank;
    bool adj_x = inference->options->adj_x, adj_y = inference->options->adj_y;
    if (left[!adj_x] != right[adj_y])
        return REFUSE(inference, "rows of %d elements cannot be multiplied by columns of %d", left[!adj_x],
                      right[adj_y]);
    return rule_broadcast_with(inference, &right_batch) && rule_append_extent(inference, left[adj_x]) &&
           rule_append_extent(inference, right[!adj_y]);
}

static bool expect_matrix(ShapeInference *inference, int position, int32_t rows, int32_t columns) {
    const Tensor *matrix = operand(inference, position);
    if (!matrix || shape_equal(&matrix->shape, &(Shape){2, {rows, columns}}))
        return true;
    return REFUSE(inference, "input %d must have the shape [%d,%d], not %s", position, rows, columns,
                  SHAPE_TEXT(inference, &matrix->shape));
}

static bool check_gate(ShapeInference *inference, int gate, int32_t cells, int32_t outputs) {
    bool weights = operand(inference, LSTM_OPERAND_WEIGHTS + gate);
    bool recurrent = operand(inference, LSTM_OPERAND_RECURRENT + gate),
         bias = operand(inference, LSTM_OPERAND_BIASES + gate);
    // Only the input gate may be left out, and then as a whole.
    if (!(weights && recurrent && bias) && (gate > 0 || weights || recurrent || bias))
        return REFUSE(inference, "gate %d lacks its weights, its recurrent weights or its bias", gate);
    return expect_matrix(inference, LSTM_OPERAND_WEIGHTS + gate, cells, inference->in->dims[2]) &&
           expect_matrix(inference, LSTM_OPERAND_RECURRENT + gate, cells, outputs) &&
           rule_expect_elements(inference, LSTM_OPERAND_BIASES + gate, cells) &&
           rule_expect_elements(inference, LSTM_OPERAND_NORMS + gate, cells) &&
           (gate == 3 || rule_expect_elements(inference, LSTM_OPERAND_PEEPHOLES + gate, cells));
}

bool infer_lstm(ShapeInference *inference) {
    int count = inference->op->inputs.count;
    if (count != LSTM_OPERAND_NORMS && count != LSTM_OPERAND_COUNT)
        return REFUSE(inference, "it has %d inputs instead of %d or %d", count, LSTM_OPERAND_NORMS, LSTM_OPERAND_COUNT);
    const Tensor *hidden = operand(inference, LSTM_OPERAND_HIDDEN), *cell = operand(inference, LSTM_OPERAND_CELL);
    if (!hidden || !cell || !hidden->is_variable || !cell->is_variable || hidden == cell)
        return REFUSE(inference, "inputs %d and %d, its states, must be two variables", LSTM_OPERAND_HIDDEN,
                      LSTM_OPERAND_CELL);
    if (!rule_expect_rank(inference, 0, 3, 3))
        return false;
    int64_t batch = inference->in->dims[inference->options->time_major];
    int32_t cells = (int32_t)divide_up(shape_elements(&cell->shape), batch), outputs = cells;
    if (operand(inference, LSTM_OPERAND_PROJECTION))
        outputs = (int32_t)divide_up(shape_elements(&hidden->shape), batch);
    for (int gate = 0; gate < 4; gate++)
        if (!check_gate(inference, gate, cells, outputs))
            return false;
    return rule_expect_elements(inference, LSTM_OPERAND_CELL, batch * cells) &&
           rule_expect_elements(inference, LSTM_OPERAND_HIDDEN, batch * outputs) &&
           expect_matrix(inference, LSTM_OPERAND_PROJECTION, outputs, cells) &&
           rule_expect_elements(inference, LSTM_OPERAND_PROJECTION_BIAS, outputs) &&
           rule_set_extent(inference, 2, outputs);
}
