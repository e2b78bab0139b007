#include "common/ref/tflite/micro_cost.h"

#include "common/base/integers.h"

enum { OPERATOR_INSTRUCTIONS = 1500 };

// For each output element, and for each tap: one product, or one element that a window or a reduction reads.
typedef struct {
    double element, tap;
} CpuRate;

// The first rate is for int8 and the second, if it is given, for wider integers.
static const CpuRate rates[OP_CODE_COUNT][2] = {
    [OP_CONV_2D] = {{110, 14}, {140, 17}},
    [OP_DEPTHWISE_CONV_2D] = {{120, 22}, {100, 62}},
    [OP_TRANSPOSE_CONV] = {{130, 14}, {300, 380}},
    [OP_FULLY_CONNECTED] = {{160, 4.5}, {160, 7}},
    [OP_BATCH_MATMUL] = {{150, 7.5}},
    [OP_UNIDIRECTIONAL_SEQUENCE_LSTM] = {{1600, 5}},
    [OP_AVERAGE_POOL_2D] = {{150, 15}},
    [OP_MAX_POOL_2D] = {{20, 14}},
    [OP_MEAN] = {{400, 550}},
    [OP_SUM] = {{400, 550}},
    [OP_REDUCE_MAX] = {{0, 540}},
    [OP_REDUCE_MIN] = {{0, 540}},
    [OP_ARG_MAX] = {{0, 50}},
    [OP_ARG_MIN] = {{0, 50}},
    [OP_ADD] = {{200, 0}},
    [OP_MUL] = {{110, 0}},
    [OP_SUB] = {{1150, 0}},
    [OP_SQUARED_DIFFERENCE] = {{1200, 0}},
    [OP_MAXIMUM] = {{10, 0}, {50, 0}},
    [OP_MINIMUM] = {{10, 0}, {50, 0}},
    [OP_ABS] = {{460, 0}},
    [OP_RELU] = {{430, 0}},
    [OP_RELU6] = {{30, 0}},
    [OP_LEAKY_RELU] = {{440, 0}},
    [OP_PRELU] = {{760, 0}},
    [OP_HARD_SWISH] = {{860, 0}},
    [OP_LOGISTIC] = {{13700, 0}, {70, 0}},
    [OP_TANH] = {{14000, 0}, {70, 0}},
    [OP_RSQRT] = {{9400, 0}, {90, 0}},
    [OP_SOFTMAX] = {{1000, 0}, {230, 0}},
    [OP_LOG_SOFTMAX] = {{12000, 0}},
    [OP_QUANTIZE] = {{430, 0}},
    [OP_DEQUANTIZE] = {{30, 0}},
    [OP_RESIZE_BILINEAR] = {{940, 0}},
    [OP_RESIZE_NEAREST_NEIGHBOR] = {{50, 0}},
    [OP_RESHAPE] = {{1, 0}},
    [OP_SQUEEZE] = {{1, 0}},
    [OP_EXPAND_DIMS] = {{1, 0}},
    [OP_CONCATENATION] = {{8, 0}},
    [OP_PACK] = {{25, 0}},
    [OP_UNPACK] = {{50, 0}},
    [OP_SPLIT] = {{50, 0}},
    [OP_SPLIT_V] = {{50, 0}},
    [OP_SLICE] = {{200, 0}},
    [OP_STRIDED_SLICE] = {{20, 0}},
    [OP_GATHER] = {{20, 0}},
    [OP_TRANSPOSE] = {{55, 0}},
    [OP_PAD] = {{3, 0}, {55, 0}},
    [OP_PADV2] = {{3, 0}, {55, 0}},
    [OP_MIRROR_PAD] = {{590, 0}},
    [OP_SPACE_TO_DEPTH] = {{320, 0}},
    [OP_DEPTH_TO_SPACE] = {{320, 0}},
    [OP_SPACE_TO_BATCH_ND] = {{40, 0}},
    [OP_BATCH_TO_SPACE_ND] = {{40, 0}},
};

// The cases that CMSIS-NN or the runtime hands to other code.
static const CpuRate broadcast_add = {1220, 0}, broadcast_multiply = {510, 0}, from_float = {100, 0};

static double elements_of(const Tensor *tensor) {
    return tensor ? (double)shape_elements(&tensor->shape) : 0;
}

static double axis_of(const Tensor *tensor, int from_end) {
    int axis = tensor ? tensor->shape.rank - 1 - from_end : -1;
    return axis >= 0 ? (double)max64(tensor->shape.dims[axis], 1) : 1;
}

static double count_taps(const Graph *graph, const Operator *op, const Tensor *input, const Tensor *output) {
    double outputs = elements_of(output), weights = elements_of(operator_input(graph, op, 1));
    switch (op->code) {
    case OP_CONV_2D:
    case OP_DEPTHWISE_CONV_2D:
    case OP_FULLY_CONNECTED:
        return outputs * weights / axis_of(output, 0);
    case OP_TRANSPOSE_CONV:
        return elements_of(input) * weights / axis_of(input, 0);
    case OP_BATCH_MATMUL:
        return outputs * axis_of(input, op->options.adj_x);
    case OP_UNIDIRECTIONAL_SEQUENCE_LSTM:
        return 4 * outputs * (axis_of(input, 0) + axis_of(output, 0));
    case OP_AVERAGE_POOL_2D:
    case OP_MAX_POOL_2D:
        return outputs * op->options.filter_h * op->options.filter_w;
    default:
        return elements_of(input);
    }
}

static CpuRate rate_of(const Graph *graph, const Operator *op, const Tensor *input, const Tensor *output) {
    const CpuRate *pair = rates[op->code];
    bool broadcasts = elements_of(input) != elements_of(operator_input(graph, op, 1));
    if (op->code == OP_QUANTIZE && input->type == TYPE_FLOAT32)
        return from_float;
    if (!type_is_integer(input->type) && op->code != OP_RESHAPE)
        return (CpuRate){0, 0};
    if (broadcasts && (op->code == OP_ADD || op->code == OP_MUL))
        return op->code == OP_ADD ? broadcast_add : broadcast_multiply;
    if (op->code == OP_DEPTHWISE_CONV_2D && input->type == TYPE_INT8 && axis_of(input, 0) == 1)
        return rates[OP_CONV_2D][0];
    bool is_general = op->code == OP_DEPTHWISE_CONV_2D && (op->options.dilation_h > 1 || op->options.dilation_w > 1 ||
                                                           axis_of(input, 0) != axis_of(output, 0));
    return pair[(is_general || type_bytes(input->type) > 1) && pair[1].element > 0];
}

bool micro_instructions(const Graph *graph, const Operator *op, double *instructions) {
    const Tensor *input = operator_input(graph, op, op->code == OP_TRANSPOSE_CONV ? 2 : op->code == OP_SPLIT);
    const Tensor *output = operator_output(graph, op, 0);
    if (!input || !output || op->code >= OP_CODE_COUNT)
        return false;
    CpuRate rate = rate_of(graph, op, input, output);
    double outputs = 0;
    for (int i = 0; i < op->outputs.count; i++)
        outputs += elements_of(operator_output(graph, op, i));
    *instructions = OPERATOR_INSTRUCTIONS + rate.element * outputs + rate.tap * count_taps(graph, op, input, output);
    return rate.element > 0 || rate.tap > 0;
}
