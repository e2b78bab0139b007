#include "common/graph/inference.h"

static bool infer_same(ShapeInference *inference) {
    (void)inference;
    return true;
}

static bool infer_along_rows(ShapeInference *inference) {
    return rule_expect_rank(inference, 0, 1, MAX_RANK);
}

static bool infer_broadcast(ShapeInference *inference) {
    for (int i = 0; i < inference->op->inputs.count; i++)
        if (!rule_broadcast_with(inference, &operand(inference, i)->shape))
            return false;
    return true;
}

static bool infer_unknown(ShapeInference *inference) {
    inference->result->known = false;
    return true;
}

// clang-format off
#define DATA(name) {name, ROLE_DATA}
#define INDEX(name) {name, ROLE_INDEX}
#define INPUT DATA("input")
#define WEIGHTS {"weights", ROLE_WEIGHTS}
#define BIAS {"bias", ROLE_BIAS}
#define HANDLE {"variable", ROLE_WEIGHTS}
#define UNARY(flags) {infer_same, flags, 1, {INPUT}}
#define BINARY(flags) {infer_broadcast, flags, 2, {INPUT, DATA("other")}}
#define REDUCE(flags) {infer_reduce, flags, 2, {INPUT, INDEX("axes")}}
#define POOL {infer_pool, MOVES, 1, {INPUT}}

enum { CONVERTS = 0, MOVES = RULE_KEEPS_TYPE, COMPUTES = RULE_KEEPS_TYPE | RULE_RESCALES };

static const OperatorRule rules[OP_CODE_COUNT] = {
    [OP_CONV_2D] = {infer_conv, RULE_RESCALES, 2, {INPUT, WEIGHTS, BIAS}},
    [OP_DEPTHWISE_CONV_2D] = {infer_depthwise, COMPUTES, 2, {INPUT, WEIGHTS, BIAS}},
    [OP_TRANSPOSE_CONV] = {infer_transpose_conv, COMPUTES, 3, {INDEX("shape"), WEIGHTS, INPUT, BIAS}},
    [OP_FULLY_CONNECTED] = {infer_fully_connected, RULE_RESCALES, 2, {INPUT, WEIGHTS, BIAS}},
    [OP_BATCH_MATMUL] = {infer_matmul, RULE_RESCALES, 2, {INPUT, {"other", ROLE_WEIGHTS}}},
    [OP_UNIDIRECTIONAL_SEQUENCE_LSTM] = {infer_lstm, COMPUTES | RULE_MANY_INPUTS, 1, {INPUT, {NULL, ROLE_OTHER}}},
    [OP_AVERAGE_POOL_2D] = POOL, [OP_MAX_POOL_2D] = POOL, [OP_L2_POOL_2D] = POOL,

    [OP_MEAN] = REDUCE(COMPUTES), [OP_SUM] = REDUCE(COMPUTES), [OP_REDUCE_PROD] = REDUCE(COMPUTES),
    [OP_REDUCE_MAX] = REDUCE(MOVES), [OP_REDUCE_MIN] = REDUCE(MOVES),
    [OP_REDUCE_ANY] = REDUCE(MOVES), [OP_REDUCE_ALL] = REDUCE(MOVES),
    [OP_ARG_MAX] = {infer_arg_extreme, CONVERTS, 2, {INPUT, INDEX("axis")}},
    [OP_ARG_MIN] = {infer_arg_extreme, CONVERTS, 2, {INPUT, INDEX("axis")}},
    [OP_RESIZE_BILINEAR] = {infer_resize, MOVES, 2, {INPUT, INDEX("size")}},
    [OP_RESIZE_NEAREST_NEIGHBOR] = {infer_resize, MOVES, 2, {INPUT, INDEX("size")}},

    [OP_ADD] = BINARY(COMPUTES), [OP_SUB] = BINARY(COMPUTES), [OP_MUL] = BINARY(RULE_RESCALES),
    [OP_DIV] = BINARY(COMPUTES), [OP_SQUARED_DIFFERENCE] = BINARY(COMPUTES),
    [OP_PRELU] = {infer_broadcast, COMPUTES, 2, {INPUT, DATA("alpha")}},
    [OP_MAXIMUM] = BINARY(MOVES), [OP_MINIMUM] = BINARY(MOVES), [OP_POW] = BINARY(MOVES),
    [OP_FLOOR_DIV] = BINARY(MOVES), [OP_FLOOR_MOD] = BINARY(MOVES), [OP_RIGHT_SHIFT] = BINARY(MOVES),
    [OP_BITWISE_XOR] = BINARY(MOVES), [OP_LOGICAL_AND] = BINARY(MOVES), [OP_LOGICAL_OR] = BINARY(MOVES),
    [OP_EQUAL] = BINARY(CONVERTS), [OP_NOT_EQUAL] = BINARY(CONVERTS), [OP_LESS] = BINARY(CONVERTS),
    [OP_LESS_EQUAL] = BINARY(CONVERTS), [OP_GREATER] = BINARY(CONVERTS), [OP_GREATER_EQUAL] = BINARY(CONVERTS),
    [OP_SELECT_V2] = {infer_broadcast, MOVES, 3, {{"condition", ROLE_WEIGHTS}, INPUT, DATA("other")}},

    [OP_RELU] = UNARY(COMPUTES), [OP_RELU6] = UNARY(COMPUTES), [OP_RELU_N1_TO_1] = UNARY(COMPUTES),
    [OP_RELU_0_TO_1] = UNARY(COMPUTES), [OP_LEAKY_RELU] = UNARY(COMPUTES), [OP_HARD_SWISH] = UNARY(COMPUTES),
    [OP_LOGISTIC] = UNARY(COMPUTES), [OP_TANH] = UNARY(COMPUTES), [OP_GELU] = UNARY(COMPUTES),
    [OP_ELU] = UNARY(COMPUTES), [OP_EXP] = UNARY(COMPUTES), [OP_LOG] = UNARY(COMPUTES), [OP_SQRT] = UNARY(COMPUTES),
    [OP_RSQRT] = UNARY(COMPUTES), [OP_ABS] = UNARY(COMPUTES), [OP_NEG] = UNARY(MOVES), [OP_SQUARE] = UNARY(MOVES),
    [OP_FLOOR] = UNARY(MOVES), [OP_CEIL] = UNARY(MOVES), [OP_ROUND] = UNARY(MOVES), [OP_SIGN] = UNARY(MOVES),
    [OP_SIN] = UNARY(MOVES), [OP_COS] = UNARY(MOVES), [OP_LOGICAL_NOT] = UNARY(MOVES), [OP_ZEROS_LIKE] = UNARY(MOVES),
    [OP_QUANTIZE] = UNARY(RULE_RESCALES), [OP_DEQUANTIZE] = UNARY(CONVERTS), [OP_CAST] = UNARY(CONVERTS),
    [OP_SOFTMAX] = {infer_along_rows, RULE_RESCALES, 1, {INPUT}},
    [OP_LOG_SOFTMAX] = {infer_along_rows, COMPUTES, 1, {INPUT}},
    [OP_L2_NORMALIZATION] = {infer_along_rows, COMPUTES, 1, {INPUT}},

    [OP_RESHAPE] = {infer_reshape, MOVES, 1, {INPUT, INDEX("shape")}},
    [OP_SQUEEZE] = {infer_squeeze, MOVES, 1, {INPUT}},
    [OP_EXPAND_DIMS] = {infer_expand_dims, MOVES, 2, {INPUT, INDEX("axis")}},
    [OP_TRANSPOSE] = {infer_transpose, MOVES, 2, {INPUT, INDEX("perm")}},
    [OP_REVERSE_V2] = {infer_reverse, MOVES, 2, {INPUT, INDEX("axes")}},
    [OP_PAD] = {infer_pad, MOVES, 2, {INPUT, INDEX("paddings"), DATA("value")}},
    [OP_PADV2] = {infer_pad, MOVES, 2, {INPUT, INDEX("paddings"), DATA("value")}},
    [OP_MIRROR_PAD] = {infer_pad, MOVES, 2, {INPUT, INDEX("paddings")}},
    [OP_TILE] = {infer_tile, MOVES, 2, {INPUT, INDEX("multiples")}},
    [OP_BROADCAST_TO] = {infer_broadcast_to, MOVES, 2, {INPUT, INDEX("shape")}},
    [OP_SHAPE] = {infer_shape, CONVERTS, 1, {INPUT}},
    [OP_SPACE_TO_DEPTH] = {infer_space_to_depth, MOVES, 1, {INPUT}},
    [OP_DEPTH_TO_SPACE] = {infer_depth_to_space, MOVES, 1, {INPUT}},
    [OP_SPACE_TO_BATCH_ND] = {infer_space_to_batch, MOVES, 3, {INPUT, INDEX("block"), INDEX("paddings")}},
    [OP_BATCH_TO_SPACE_ND] = {infer_batch_to_space, MOVES, 3, {INPUT, INDEX("block"), INDEX("crops")}},

    [OP_CONCATENATION] = {infer_concatenation, MOVES | RULE_MANY_INPUTS, 1, {INPUT}},
    [OP_PACK] = {infer_pack, MOVES | RULE_MANY_INPUTS, 1, {INPUT}},
    [OP_UNPACK] = {infer_unpack, MOVES | RULE_MANY_OUTPUTS, 1, {INPUT}},
    [OP_SPLIT] = {infer_split, MOVES | RULE_MANY_OUTPUTS, 2, {INDEX("axis"), INPUT}},
    [OP_SPLIT_V] = {infer_split_v, MOVES | RULE_MANY_OUTPUTS, 3, {INPUT, INDEX("sizes"), INDEX("axis")}},
    [OP_SLICE] = {infer_slice, MOVES, 3, {INPUT, INDEX("begin"), INDEX("size")}},
    [OP_STRIDED_SLICE] = {infer_strided_slice, MOVES, 4, {INPUT, INDEX("begin"), INDEX("end"), INDEX("strides")}},
    [OP_GATHER] = {infer_gather, MOVES, 2, {INPUT, INDEX("indices")}},
    [OP_SCATTER_ND] = {infer_scatter_nd, MOVES, 3, {INDEX("indices"), INPUT, INDEX("shape")}},
    [OP_GATHER_ND] = {infer_gather_nd, MOVES, 2, {INPUT, INDEX("indices")}},

    [OP_SVDF] = {infer_svdf, COMPUTES | RULE_MANY_INPUTS, 3,
                 {INPUT, WEIGHTS, {"time_weights", ROLE_WEIGHTS}, {NULL, ROLE_OTHER}}},
    [OP_CUMSUM] = {infer_cumsum, COMPUTES, 2, {INPUT, INDEX("axis")}},
    [OP_DYNAMIC_UPDATE_SLICE] = {infer_update_slice, MOVES, 3, {INPUT, DATA("update"), INDEX("begin")}},

    [OP_CALL_ONCE] = {.infer = infer_unknown, .flags = RULE_NO_OUTPUT},
    [OP_VAR_HANDLE] = {.infer = infer_unknown},
    [OP_READ_VARIABLE] = {infer_unknown, CONVERTS, 1, {HANDLE}},
    [OP_ASSIGN_VARIABLE] = {infer_unknown, RULE_NO_OUTPUT, 2, {HANDLE, INPUT}},
};
// clang-format on

const OperatorRule *operator_rule(OpCode code) {
    return (unsigned)code < OP_CODE_COUNT && rules[code].infer ? &rules[code] : NULL;
}

OperandRole operand_role(const OperatorRule *rule, int position) {
    int last = position < MOST_NAMED_OPERANDS ? position : MOST_NAMED_OPERANDS - 1;
    if (!(rule->flags & RULE_MANY_INPUTS))
        return last == position ? rule->operands[position].role : ROLE_NONE;
    while (rule->operands[last].role == ROLE_NONE)
        last--;
    return rule->operands[last].role;
}

int operator_data_position(OpCode code) {
    const OperatorRule *rule = operator_rule(code);
    for (int i = 0; rule && i < MOST_NAMED_OPERANDS; i++)
        if (rule->operands[i].role == ROLE_DATA)
            return i;
    return 0;
}

static bool check_operand(const OperatorRule *rule, int position, const Tensor *tensor, Error *error) {
    OperandRole role = operand_role(rule, position);
    if (!tensor && position < rule->required)
        return FAIL(error, "it has no %s (input %d)", rule->operands[position].name, position);
    if (!tensor)
        return role != ROLE_DATA || !(rule->flags & RULE_MANY_INPUTS) || FAIL(error, "input %d is left out", position);
    if (role == ROLE_INDEX && tensor->type != TYPE_INT32 && tensor->type != TYPE_INT64 && tensor->type != TYPE_INT16)
        return FAIL(error, "its %s must be int32 or int64, not %s", rule->operands[position].name,
                    type_name(tensor->type));
    if (role != ROLE_INDEX && shape_elements(&tensor->shape) == 0)
        return FAIL(error, "input %d '%.200s' has no elements", position, tensor->name);
    return true;
}

static bool check_arity(const Graph *graph, const Operator *op, const OperatorRule *rule, Error *error) {
    if (op->inputs.count && operand_role(rule, op->inputs.count - 1) == ROLE_NONE)
        return FAIL(error, "it has %d inputs, which is more than it takes", op->inputs.count);
    for (int i = 0; i < op->inputs.count || i < rule->required; i++)
        if (!check_operand(rule, i, operator_input(graph, op, i), error))
            return false;
    int outputs = rule->flags & RULE_NO_OUTPUT ? 0 : 1;
    if (rule->flags & RULE_MANY_OUTPUTS ? op->outputs.count == 0 : op->outputs.count != outputs)
        return FAIL(error, "it has %d outputs instead of %d", op->outputs.count, outputs);
    return true;
}

bool operator_infer(const Graph *graph, const Operator *op, OutputShapes *shapes, Error *error) {
    static const Shape scalar = {0};
    const OperatorRule *rule = operator_rule(op->code);
    *shapes = (OutputShapes){.known = rule != NULL};
    if (!rule)
        return true;
    if (!check_arity(graph, op, rule, error))
        return false;
    const Tensor *input = operator_input(graph, op, operator_data_position(op->code));
    Arena scratch = {0};
    ShapeInference inference = {graph,          op,     &op->options, input ? &input->shape : &scalar,
                                &shapes->shape, shapes, &scratch,     error};
    shapes->shape = *inference.in;
    bool ok = rule->infer(&inference);
    arena_free(&scratch);
    return ok;
}

Shape output_shape(const OutputShapes *shapes, int position) {
    Shape shape = shapes->shape;
    if (shapes->sizes) {
        int64_t size = rule_index_at(shapes->sizes, position);
        shape.dims[shapes->axis] = size < 0 ? shapes->rest : (int32_t)size;
    }
    return shape;
}
