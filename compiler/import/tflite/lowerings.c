#include "compiler/import/tflite/lowerings.h"

#include "compiler/import/tflite/operators.h"

// clang-format off
const Lowering lowerings[] = {
    {OP_CONV_2D, SWITCH_LOWER_CONVOLUTION, lower_convolution, TYPES_QUANTISED,
     "The bias is constant."},
    {OP_DEPTHWISE_CONV_2D, SWITCH_LOWER_CONVOLUTION, lower_convolution, TYPES_QUANTISED,
     "The bias is constant. Constant weights have at most 4096 taps."},
    {OP_TRANSPOSE_CONV, SWITCH_LOWER_CONVOLUTION, lower_transpose_convolution, TYPES_QUANTISED,
     "The weights and bias are constant."},
    {OP_FULLY_CONNECTED, SWITCH_LOWER_MATMUL, lower_fully_connected, TYPES_QUANTISED, "The bias is constant."},
    {OP_BATCH_MATMUL, SWITCH_LOWER_MATMUL, lower_batch_matmul, TYPES_QUANTISED,
     "With two computed operands, a sum has at most 32768 terms."},
    {OP_AVERAGE_POOL_2D, SWITCH_LOWER_POOL, lower_average_pool, TYPES_QUANTISED,
     "A window has fewer than 2 million taps, or 32768 in int16."},
    {OP_MAX_POOL_2D, SWITCH_LOWER_POOL, lower_max_pool, TYPES_QUANTISED, ""},
    {OP_PAD, SWITCH_LOWER_PAD, lower_pad, TYPES_MOVABLE, "The amounts are constant."},
    {OP_PADV2, SWITCH_LOWER_PAD, lower_pad, TYPES_MOVABLE, "The amounts and the value are constant."},
    {OP_MIRROR_PAD, SWITCH_LOWER_PAD, lower_mirror_pad, TYPES_MOVABLE, "The amounts are constant."},
    {OP_MEAN, SWITCH_LOWER_REDUCE, lower_sum, TYPES_QUANTISED, "The axes are constant."},
    {OP_SUM, SWITCH_LOWER_REDUCE, lower_sum, TYPES_QUANTISED, "The axes are constant."},
    {OP_REDUCE_MAX, SWITCH_LOWER_REDUCE, lower_extreme, TYPES_QUANTISED, "The axes are constant."},
    {OP_REDUCE_MIN, SWITCH_LOWER_REDUCE, lower_extreme, TYPES_QUANTISED, "The axes are constant."},
    {OP_ARG_MAX, SWITCH_LOWER_REDUCE, lower_arg_extreme, TYPES_QUANTISED,
     "The axis is constant and at most 32768 long."},
    {OP_ARG_MIN, SWITCH_LOWER_REDUCE, lower_arg_extreme, TYPES_QUANTISED,
     "The axis is constant and at most 32768 long."},
    {OP_RESIZE_NEAREST_NEIGHBOR, SWITCH_LOWER_RESIZE, lower_resize, TYPES_QUANTISED, ""},
    {OP_RESIZE_BILINEAR, SWITCH_LOWER_RESIZE, lower_resize, TYPES_QUANTISED,
     "In uint8, the ratio is one at which TFLite's floats round exactly, such as a power of two."},
    {OP_RESHAPE, SWITCH_LOWER_RESHAPE, lower_reshape, TYPES_MOVABLE, ""},
    {OP_SQUEEZE, SWITCH_LOWER_RESHAPE, lower_reshape, TYPES_MOVABLE, ""},
    {OP_EXPAND_DIMS, SWITCH_LOWER_RESHAPE, lower_reshape, TYPES_MOVABLE, ""},
    {OP_TRANSPOSE, SWITCH_LOWER_TRANSPOSE, lower_transpose, TYPES_MOVABLE, "The permutation is constant."},
    {OP_CONCATENATION, SWITCH_LOWER_JOIN, lower_concatenation, TYPES_MOVABLE,
     "Bytes are rescaled to the output's quantisation, and int16 is not."},
    {OP_PACK, SWITCH_LOWER_JOIN, lower_pack, TYPES_MOVABLE, ""},
    {OP_SLICE, SWITCH_LOWER_SLICE, lower_slice, TYPES_MOVABLE, "The start and the size are constant."},
    {OP_STRIDED_SLICE, SWITCH_LOWER_SLICE, lower_strided_slice, TYPES_MOVABLE,
     "The bounds and the strides are constant."},
    {OP_SPLIT, SWITCH_LOWER_SLICE, lower_split, TYPES_MOVABLE, "The axis is constant."},
    {OP_SPLIT_V, SWITCH_LOWER_SLICE, lower_split, TYPES_MOVABLE, "The axis and the sizes are constant."},
    {OP_UNPACK, SWITCH_LOWER_SLICE, lower_unpack, TYPES_MOVABLE, ""},
    {OP_REVERSE_V2, SWITCH_LOWER_SLICE, lower_reverse, TYPES_MOVABLE, "The axes are constant."},
    {OP_TILE, SWITCH_LOWER_TILE, lower_tile, TYPES_MOVABLE, "The multiples are constant."},
    {OP_BROADCAST_TO, SWITCH_LOWER_TILE, lower_broadcast_to, TYPES_MOVABLE, "The shape is constant."},
    {OP_SPACE_TO_DEPTH, SWITCH_LOWER_BLOCKS, lower_depth_blocks, TYPES_MOVABLE, ""},
    {OP_DEPTH_TO_SPACE, SWITCH_LOWER_BLOCKS, lower_depth_blocks, TYPES_MOVABLE, ""},
    {OP_SPACE_TO_BATCH_ND, SWITCH_LOWER_BLOCKS, lower_batch_blocks, TYPES_MOVABLE,
     "The block shape and the margins are constant."},
    {OP_BATCH_TO_SPACE_ND, SWITCH_LOWER_BLOCKS, lower_batch_blocks, TYPES_MOVABLE,
     "The block shape and the margins are constant."},
    {OP_GATHER, SWITCH_LOWER_GATHER, lower_gather, TYPES_MOVABLE, "The indices are constant, in at most 16384 runs."},
    {OP_GATHER_ND, SWITCH_LOWER_GATHER, lower_gather, TYPES_MOVABLE,
     "The indices are constant, in at most 16384 runs."},
    {OP_ADD, SWITCH_LOWER_ARITHMETIC, lower_add, TYPES_INTEGER, "8- and 16-bit tensors are quantised."},
    {OP_SUB, SWITCH_LOWER_ARITHMETIC, lower_add, TYPES_INTEGER, "8- and 16-bit tensors are quantised."},
    {OP_MUL, SWITCH_LOWER_ARITHMETIC, lower_mul, TYPES_INTEGER, "8- and 16-bit tensors are quantised."},
    {OP_SQUARED_DIFFERENCE, SWITCH_LOWER_ARITHMETIC, lower_squared_difference, TYPES_INTEGER, ""},
    {OP_MINIMUM, SWITCH_LOWER_ARITHMETIC, lower_min_max, TYPES_INTEGER, ""},
    {OP_MAXIMUM, SWITCH_LOWER_ARITHMETIC, lower_min_max, TYPES_INTEGER, ""},
    {OP_NEG, SWITCH_LOWER_ARITHMETIC, lower_integer, TYPES_INT32, ""},
    {OP_FLOOR_DIV, SWITCH_LOWER_ARITHMETIC, lower_floor_division, TYPES_INT32, "By one constant, from 1 to 2^30."},
    {OP_FLOOR_MOD, SWITCH_LOWER_ARITHMETIC, lower_floor_division, TYPES_INT32, "By one constant, from 1 to 2^30."},
    {OP_QUANTIZE, SWITCH_LOWER_CONVERSION, lower_quantize, TYPES_INTEGER,
     "The input is an integer tensor. An int32 tensor has zero point 0."},
    {OP_CAST, SWITCH_LOWER_CONVERSION, lower_cast, TYPES_MOVABLE, "Between integer types."},
    {OP_RELU, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_QUANTISED, ""},
    {OP_RELU6, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_QUANTISED, ""},
    {OP_RELU_N1_TO_1, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_QUANTISED, ""},
    {OP_RELU_0_TO_1, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_QUANTISED, ""},
    {OP_LEAKY_RELU, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_QUANTISED, ""},
    {OP_LOGISTIC, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_QUANTISED, ""},
    {OP_TANH, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_QUANTISED, ""},
    {OP_EXP, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_QUANTISED, ""},
    {OP_LOG, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_QUANTISED, ""},
    {OP_RSQRT, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_QUANTISED, ""},
    {OP_SQRT, SWITCH_LOWER_ACTIVATION, lower_activation, 1 << TYPE_INT8, ""},
    {OP_GELU, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_QUANTISED, ""},
    {OP_HARD_SWISH, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_8_BIT, ""},
    {OP_ELU, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_8_BIT, ""},
    {OP_ABS, SWITCH_LOWER_ACTIVATION, lower_activation, TYPES_INTEGER, "8- and 16-bit tensors are quantised."},
    {OP_PRELU, SWITCH_LOWER_PRELU, lower_prelu, TYPES_QUANTISED, ""},
    {OP_SOFTMAX, SWITCH_LOWER_SOFTMAX, lower_softmax, TYPES_QUANTISED,
     "A row has at most 65536 elements, or 4095 from 8 bits to int16."},
    {OP_LOG_SOFTMAX, SWITCH_LOWER_SOFTMAX, lower_log_softmax, TYPES_8_BIT, "A row has at most 65536 elements."},
    {OP_L2_NORMALIZATION, SWITCH_LOWER_L2, lower_l2_normalization, TYPES_8_BIT, "A row has at most 8192 elements."},
    {OP_UNIDIRECTIONAL_SEQUENCE_LSTM, SWITCH_LOWER_LSTM, lower_lstm, TYPES_SIGNED,
     "Constant weights, and no peepholes, projection or layer normalisation."},
};

const Lowering further_lowerings[] = {
    {OP_EQUAL, SWITCH_LOWER_LOGIC, lower_comparison, TYPES_INTEGER | TYPES_BOOL, ""},
    {OP_NOT_EQUAL, SWITCH_LOWER_LOGIC, lower_comparison, TYPES_INTEGER | TYPES_BOOL, ""},
    {OP_LESS, SWITCH_LOWER_LOGIC, lower_comparison, TYPES_INTEGER, ""},
    {OP_LESS_EQUAL, SWITCH_LOWER_LOGIC, lower_comparison, TYPES_INTEGER, ""},
    {OP_GREATER, SWITCH_LOWER_LOGIC, lower_comparison, TYPES_INTEGER, ""},
    {OP_GREATER_EQUAL, SWITCH_LOWER_LOGIC, lower_comparison, TYPES_INTEGER, ""},
    {OP_SELECT, SWITCH_LOWER_LOGIC, lower_select, TYPES_INTEGER | TYPES_BOOL, ""},
    {OP_SELECT_V2, SWITCH_LOWER_LOGIC, lower_select, TYPES_INTEGER | TYPES_BOOL, ""},
    {OP_LOGICAL_AND, SWITCH_LOWER_LOGIC, lower_logic, TYPES_BOOL, ""},
    {OP_LOGICAL_OR, SWITCH_LOWER_LOGIC, lower_logic, TYPES_BOOL, ""},
    {OP_LOGICAL_NOT, SWITCH_LOWER_LOGIC, lower_logic, TYPES_BOOL, ""},
    {OP_BITWISE_XOR, SWITCH_LOWER_LOGIC, lower_logic, TYPES_INTEGER, ""},
    {OP_REDUCE_ANY, SWITCH_LOWER_REDUCE, lower_extreme, TYPES_BOOL, "The axes are constant."},
    {OP_REDUCE_ALL, SWITCH_LOWER_REDUCE, lower_extreme, TYPES_BOOL, "The axes are constant."},
    {OP_REDUCE_MAX, SWITCH_LOWER_REDUCE, lower_extreme, TYPES_INTEGER, "The axes are constant."},
    {OP_REDUCE_MIN, SWITCH_LOWER_REDUCE, lower_extreme, TYPES_INTEGER, "The axes are constant."},
    {OP_CAST, SWITCH_LOWER_CONVERSION, lower_cast, TYPES_MOVABLE,
     "Between integer types, or from one of up to 32 bits to bool."},
    {OP_GATHER, SWITCH_LOWER_GATHER, lower_gather, TYPES_MOVABLE, "A computed index that is out of range is clamped."},
    {OP_GATHER_ND, SWITCH_LOWER_GATHER, lower_gather, TYPES_MOVABLE,
     "A computed index that is out of range is clamped."},
    {OP_DIV, SWITCH_LOWER_ARITHMETIC, lower_integer, TYPES_INT32, "A divisor of 0 counts as 1."},
    {OP_SCATTER_ND, SWITCH_LOWER_GATHER, lower_scatter, TYPES_MOVABLE,
     "The shape and the indices are constant. There are at most 16384 of those, all different."},
};
// clang-format on

const int lowering_count = COUNT_OF(lowerings), further_lowering_count = COUNT_OF(further_lowerings);

static const Lowering *find_row(const Lowering *rows, int count, OpCode code) {
    for (int i = 0; i < count; i++)
        if (rows[i].code == code)
            return &rows[i];
    return NULL;
}

const Lowering *lowering_for(OpCode code) {
    const Lowering *further = find_row(further_lowerings, further_lowering_count, code);
    return further ? further : find_row(lowerings, lowering_count, code);
}

const Lowering *lowering_on_target(const Builder *builder, OpCode code) {
    return takes_further_lowerings(builder->options) ? lowering_for(code) : find_row(lowerings, lowering_count, code);
}
