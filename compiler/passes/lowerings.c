#include "compiler/passes/lowerings.h"

#include "compiler/passes/elementwise/operators.h"
#include "compiler/passes/moves/operators.h"
#include "compiler/passes/windows/operators.h"

// clang-format off
const Lowering lowerings[] = {
    {OP_CONV_2D, "lower-convolution", lower_convolution, TYPES_QUANTISED,
     "The bias is constant."},
    {OP_DEPTHWISE_CONV_2D, "lower-convolution", lower_convolution, TYPES_QUANTISED,
     "The bias is constant. Constant weights have at most 4096 taps."},
    {OP_TRANSPOSE_CONV, "lower-convolution", lower_transpose_convolution, TYPES_QUANTISED,
     "The weights and bias are constant."},
    {OP_FULLY_CONNECTED, "lower-matmul", lower_fully_connected, TYPES_QUANTISED, "The bias is constant."},
    {OP_BATCH_MATMUL, "lower-matmul", lower_batch_matmul, TYPES_QUANTISED,
     "With two computed operands, a sum has at most 32768 terms."},
    {OP_AVERAGE_POOL_2D, "lower-pool", lower_average_pool, TYPES_QUANTISED,
     "A window has fewer than 2 million taps, or 32768 in int16."},
    {OP_MAX_POOL_2D, "lower-pool", lower_max_pool, TYPES_QUANTISED, ""},
    {OP_PAD, "lower-pad", lower_pad, TYPES_MOVABLE, "The amounts are constant."},
    {OP_PADV2, "lower-pad", lower_pad, TYPES_MOVABLE, "The amounts and the value are constant."},
    {OP_MIRROR_PAD, "lower-pad", lower_mirror_pad, TYPES_MOVABLE, "The amounts are constant."},
    {OP_MEAN, "lower-reduce", lower_sum, TYPES_QUANTISED, "The axes are constant."},
    {OP_SUM, "lower-reduce", lower_sum, TYPES_QUANTISED, "The axes are constant."},
    {OP_REDUCE_MAX, "lower-reduce", lower_extreme, TYPES_QUANTISED, "The axes are constant."},
    {OP_REDUCE_MIN, "lower-reduce", lower_extreme, TYPES_QUANTISED, "The axes are constant."},
    {OP_ARG_MAX, "lower-reduce", lower_arg_extreme, TYPES_QUANTISED, "The axis is constant and at most 32768 long."},
    {OP_ARG_MIN, "lower-reduce", lower_arg_extreme, TYPES_QUANTISED, "The axis is constant and at most 32768 long."},
    {OP_RESIZE_NEAREST_NEIGHBOR, "lower-resize", lower_resize, TYPES_QUANTISED, ""},
    {OP_RESIZE_BILINEAR, "lower-resize", lower_resize, TYPES_QUANTISED,
     "In uint8, the ratio is one at which TFLite's floats round exactly, such as a power of two."},
    {OP_RESHAPE, "lower-reshape", lower_reshape, TYPES_MOVABLE, ""},
    {OP_SQUEEZE, "lower-reshape", lower_reshape, TYPES_MOVABLE, ""},
    {OP_EXPAND_DIMS, "lower-reshape", lower_reshape, TYPES_MOVABLE, ""},
    {OP_TRANSPOSE, "lower-transpose", lower_transpose, TYPES_MOVABLE, "The permutation is constant."},
    {OP_CONCATENATION, "lower-join", lower_concatenation, TYPES_MOVABLE,
     "In int16, the inputs are quantised as the output is."},
    {OP_PACK, "lower-join", lower_pack, TYPES_MOVABLE, ""},
    {OP_SLICE, "lower-slice", lower_slice, TYPES_MOVABLE, "The start and the size are constant."},
    {OP_STRIDED_SLICE, "lower-slice", lower_strided_slice, TYPES_MOVABLE, "The bounds and the strides are constant."},
    {OP_SPLIT, "lower-slice", lower_split, TYPES_MOVABLE, "The axis is constant."},
    {OP_SPLIT_V, "lower-slice", lower_split, TYPES_MOVABLE, "The axis and the sizes are constant."},
    {OP_UNPACK, "lower-slice", lower_unpack, TYPES_MOVABLE, ""},
    {OP_REVERSE_V2, "lower-slice", lower_reverse, TYPES_MOVABLE, "The axes are constant."},
    {OP_TILE, "lower-tile", lower_tile, TYPES_MOVABLE, "The multiples are constant."},
    {OP_BROADCAST_TO, "lower-tile", lower_broadcast_to, TYPES_MOVABLE, "The shape is constant."},
    {OP_SPACE_TO_DEPTH, "lower-blocks", lower_depth_blocks, TYPES_MOVABLE, ""},
    {OP_DEPTH_TO_SPACE, "lower-blocks", lower_depth_blocks, TYPES_MOVABLE, ""},
    {OP_SPACE_TO_BATCH_ND, "lower-blocks", lower_batch_blocks, TYPES_MOVABLE,
     "The block shape and the margins are constant."},
    {OP_BATCH_TO_SPACE_ND, "lower-blocks", lower_batch_blocks, TYPES_MOVABLE,
     "The block shape and the margins are constant."},
    {OP_GATHER, "lower-gather", lower_gather, TYPES_MOVABLE, "The indices are constant, in at most 16384 runs."},
    {OP_GATHER_ND, "lower-gather", lower_gather_nd, TYPES_MOVABLE, "The indices are constant, in at most 16384 runs."},
    {OP_ADD, "lower-arithmetic", lower_add, TYPES_INTEGER, "8- and 16-bit tensors are quantised."},
    {OP_SUB, "lower-arithmetic", lower_add, TYPES_INTEGER, "8- and 16-bit tensors are quantised."},
    {OP_MUL, "lower-arithmetic", lower_mul, TYPES_INTEGER, "8- and 16-bit tensors are quantised."},
    {OP_SQUARED_DIFFERENCE, "lower-arithmetic", lower_squared_difference, TYPES_INTEGER, ""},
    {OP_MINIMUM, "lower-arithmetic", lower_min_max, TYPES_INTEGER, ""},
    {OP_MAXIMUM, "lower-arithmetic", lower_min_max, TYPES_INTEGER, ""},
    {OP_NEG, "lower-arithmetic", lower_integer, TYPES_INT32, ""},
    {OP_FLOOR_DIV, "lower-arithmetic", lower_floor_division, TYPES_INT32, "By one constant, from 1 to 2^30."},
    {OP_FLOOR_MOD, "lower-arithmetic", lower_floor_division, TYPES_INT32, "By one constant, from 1 to 2^30."},
    {OP_QUANTIZE, "lower-conversion", lower_quantize, TYPES_INTEGER,
     "The input is an integer tensor. An int32 tensor has zero point 0."},
    {OP_CAST, "lower-conversion", lower_cast, TYPES_MOVABLE, "Between integer types."},
    {OP_RELU, "lower-activation", lower_activation, TYPES_QUANTISED, ""},
    {OP_RELU6, "lower-activation", lower_activation, TYPES_QUANTISED, ""},
    {OP_RELU_N1_TO_1, "lower-activation", lower_activation, TYPES_QUANTISED, ""},
    {OP_RELU_0_TO_1, "lower-activation", lower_activation, TYPES_QUANTISED, ""},
    {OP_LEAKY_RELU, "lower-activation", lower_activation, TYPES_QUANTISED, ""},
    {OP_LOGISTIC, "lower-activation", lower_activation, TYPES_QUANTISED, ""},
    {OP_TANH, "lower-activation", lower_activation, TYPES_QUANTISED, ""},
    {OP_EXP, "lower-activation", lower_activation, TYPES_QUANTISED, ""},
    {OP_LOG, "lower-activation", lower_activation, TYPES_QUANTISED, ""},
    {OP_RSQRT, "lower-activation", lower_activation, TYPES_QUANTISED, ""},
    {OP_GELU, "lower-activation", lower_activation, TYPES_QUANTISED, ""},
    {OP_HARD_SWISH, "lower-activation", lower_activation, TYPES_8_BIT, ""},
    {OP_ELU, "lower-activation", lower_activation, TYPES_8_BIT, ""},
    {OP_ABS, "lower-activation", lower_activation, TYPES_INTEGER, "8- and 16-bit tensors are quantised."},
    {OP_PRELU, "lower-prelu", lower_prelu, TYPES_QUANTISED, ""},
    {OP_SOFTMAX, "lower-softmax", lower_softmax, TYPES_QUANTISED,
     "A row has at most 65536 elements, or 4095 from 8 bits to int16."},
    {OP_LOG_SOFTMAX, "lower-softmax", lower_log_softmax, TYPES_8_BIT, "A row has at most 65536 elements."},
    {OP_L2_NORMALIZATION, "lower-l2", lower_l2_normalization, TYPES_8_BIT, "A row has at most 8192 elements."},
    {OP_UNIDIRECTIONAL_SEQUENCE_LSTM, "lower-lstm", lower_lstm, TYPES_SIGNED,
     "Constant weights, and no peepholes, projection or layer normalisation."},
};
// clang-format on

const int lowering_count = COUNT_OF(lowerings);

const Lowering *lowering_for(OpCode code) {
    for (int i = 0; i < lowering_count; i++)
        if (lowerings[i].code == code)
            return &lowerings[i];
    return NULL;
}
