#include "compiler/passes/lowerings.h"

#include "compiler/passes/windows/operators.h"

// clang-format off
const Lowering lowerings[] = {
    {OP_CONV_2D, "lower-convolution", lower_convolution, TYPES_QUANTISED,
     "The bias is constant. So are the weights, if there are groups.", 0},
    {OP_DEPTHWISE_CONV_2D, "lower-convolution", lower_convolution, TYPES_QUANTISED,
     "The weights and bias are constant, with at most 4096 taps.", 0},
    {OP_TRANSPOSE_CONV, "lower-convolution", lower_transpose_convolution, TYPES_QUANTISED,
     "The weights and bias are constant.", 2},
    {OP_FULLY_CONNECTED, "lower-matmul", lower_fully_connected, TYPES_QUANTISED, "The bias is constant.", 0},
    {OP_BATCH_MATMUL, "lower-matmul", lower_batch_matmul, TYPES_QUANTISED,
     "With two computed operands, a sum has at most 32768 terms.", 0},
    {OP_AVERAGE_POOL_2D, "lower-pool", lower_average_pool, TYPES_QUANTISED,
     "A window has at most 65536 taps, or 32767 in int16.", 0},
    {OP_MAX_POOL_2D, "lower-pool", lower_max_pool, TYPES_QUANTISED, "A window has at most 65536 taps.", 0},
    {OP_PAD, "lower-pad", lower_pad, TYPES_MOVABLE, "The amounts are constant.", 0},
    {OP_PADV2, "lower-pad", lower_pad, TYPES_MOVABLE, "The amounts and the value are constant.", 0},
    {OP_MIRROR_PAD, "lower-pad", lower_mirror_pad, TYPES_MOVABLE, "The amounts are constant.", 0},
    {OP_MEAN, "lower-reduce", lower_sum, TYPES_QUANTISED, "The axes are constant.", 0},
    {OP_SUM, "lower-reduce", lower_sum, TYPES_QUANTISED, "The axes are constant.", 0},
    {OP_REDUCE_MAX, "lower-reduce", lower_extreme, TYPES_QUANTISED, "The axes are constant.", 0},
    {OP_REDUCE_MIN, "lower-reduce", lower_extreme, TYPES_QUANTISED, "The axes are constant.", 0},
    {OP_ARG_MAX, "lower-reduce", lower_arg_extreme, TYPES_QUANTISED, "The axis is constant and at most 32768 long.", 0},
    {OP_ARG_MIN, "lower-reduce", lower_arg_extreme, TYPES_QUANTISED, "The axis is constant and at most 32768 long.", 0},
    {OP_RESIZE_NEAREST_NEIGHBOR, "lower-resize", lower_resize, TYPES_QUANTISED, "", 0},
    {OP_RESIZE_BILINEAR, "lower-resize", lower_resize, TYPES_QUANTISED,
     "In uint8, the ratio is one at which TFLite's floats round exactly, such as a power of two.", 0},
    {OP_RESHAPE, "lower-reshape", lower_reshape, TYPES_MOVABLE, "", 0},
    {OP_SQUEEZE, "lower-reshape", lower_reshape, TYPES_MOVABLE, "", 0},
    {OP_EXPAND_DIMS, "lower-reshape", lower_reshape, TYPES_MOVABLE, "", 0},
};
// clang-format on

const int lowering_count = COUNT_OF(lowerings);

const Lowering *lowering_for(OpCode code) {
    for (int i = 0; i < lowering_count; i++)
        if (lowerings[i].code == code)
            return &lowerings[i];
    return NULL;
}
