#include "common/base/integers.h"
#include "common/formats/tflite/options.h"
#include "common/graph/rules.h"

// The version that brought int8 and int16 data to each operator, where that is not the first.
// clang-format off
static const struct {
    uint8_t int8, int16;
} by_type[OP_CODE_COUNT] = {
    [OP_CONV_2D] = {3, 4}, [OP_DEPTHWISE_CONV_2D] = {3, 5}, [OP_TRANSPOSE_CONV] = {2, 2},
    [OP_FULLY_CONNECTED] = {4, 7}, [OP_BATCH_MATMUL] = {2, 3}, [OP_AVERAGE_POOL_2D] = {2, 3}, [OP_MAX_POOL_2D] = {2, 3},
    [OP_MEAN] = {2, 3}, [OP_SUM] = {2, 1}, [OP_REDUCE_MAX] = {2, 3}, [OP_REDUCE_MIN] = {2, 3},
    [OP_ARG_MAX] = {2, 1}, [OP_ARG_MIN] = {2, 1}, [OP_RESIZE_BILINEAR] = {2, 4}, [OP_RESIZE_NEAREST_NEIGHBOR] = {2, 4},
    [OP_ADD] = {2, 3}, [OP_SUB] = {2, 5}, [OP_MUL] = {2, 4}, [OP_MAXIMUM] = {2, 4}, [OP_MINIMUM] = {2, 4},
    [OP_SQUARED_DIFFERENCE] = {2, 1}, [OP_ABS] = {2, 3}, [OP_RSQRT] = {2, 3}, [OP_EXP] = {2, 2}, [OP_LOG] = {2, 2},
    [OP_SQRT] = {2, 2},
    [OP_RELU] = {2, 3}, [OP_RELU6] = {2, 3}, [OP_LEAKY_RELU] = {1, 2}, [OP_GELU] = {2, 1}, [OP_LOGISTIC] = {2, 3},
    [OP_TANH] = {2, 3}, [OP_SOFTMAX] = {2, 3}, [OP_LOG_SOFTMAX] = {2, 1}, [OP_DEQUANTIZE] = {2, 3},
    [OP_PAD] = {2, 3}, [OP_PADV2] = {2, 3}, [OP_MIRROR_PAD] = {2, 3}, [OP_TRANSPOSE] = {2, 5},
    [OP_CONCATENATION] = {2, 3}, [OP_PACK] = {2, 3}, [OP_UNPACK] = {2, 4}, [OP_SPLIT] = {2, 4}, [OP_SPLIT_V] = {2, 1},
    [OP_SLICE] = {2, 4}, [OP_STRIDED_SLICE] = {2, 1}, [OP_GATHER] = {2, 4}, [OP_TILE] = {3, 1},
    [OP_REVERSE_V2] = {3, 1}, [OP_SPACE_TO_DEPTH] = {2, 1}, [OP_DEPTH_TO_SPACE] = {2, 1},
    [OP_SPACE_TO_BATCH_ND] = {2, 4}, [OP_BATCH_TO_SPACE_ND] = {2, 4}, [OP_BROADCAST_TO] = {3, 3},
    [OP_SVDF] = {3, 1},
};
// clang-format on

static int version_for_features(const Graph *graph, const Operator *op, const Tensor *input) {
    const Options *options = &op->options;
    bool high_rank = input->shape.rank > 4, typed_bias = options->bias_type != TYPE_FLOAT32;
    const Tensor *weights = operator_input(graph, op, 1);
    bool int4 = weights && weights->is_int4;
    switch (op->code) {
    case OP_CONV_2D:
        return typed_bias ? 8 : int4 ? 7 : weights && weights->shape.dims[3] != input->shape.dims[3] ? 6 : 1;
    case OP_DEPTHWISE_CONV_2D:
        return int4 ? 7 : options->dilation_h > 1 || options->dilation_w > 1 ? 2 : 1;
    case OP_TRANSPOSE_CONV:
        return typed_bias ? 5 : options->activation != FUSED_NONE ? 4 : op->inputs.count == 4 ? 3 : 1;
    case OP_FULLY_CONNECTED:
        return typed_bias ? 11 : int4 ? 10 : op->inputs.count == 2 ? 6 : options->keep_dims ? 5 : 1;
    case OP_RESIZE_BILINEAR:
        return options->half_pixel_centers ? 3 : 1;
    case OP_RESIZE_NEAREST_NEIGHBOR:
        return options->half_pixel_centers || options->align_corners ? 3 : 1;
    case OP_STRIDED_SLICE:
        return options->ellipsis_mask || options->new_axis_mask ? 6 : high_rank ? 4 : 1;
    case OP_PAD:
    case OP_PADV2:
    case OP_TRANSPOSE:
        return high_rank ? 4 : 1;
    case OP_SLICE:
        return high_rank ? 5 : 1;
    case OP_QUANTIZE:
        return operator_output(graph, op, 0)->type == TYPE_INT16 ? 2 : 1;
    case OP_BROADCAST_TO:
        return 2;
    default:
        return 1;
    }
}

int operator_version(const Graph *graph, const Operator *op) {
    const Tensor *input = operator_input(graph, op, operator_data_position(op->code));
    if (!input || !operator_rule(op->code))
        return 1;
    int for_type = input->type == TYPE_INT8    ? by_type[op->code].int8
                   : input->type == TYPE_INT16 ? by_type[op->code].int16
                                               : 1;
    return (int)max64(for_type, version_for_features(graph, op, input));
}
