// The lowering of each TFLite operator. Each is in the file that is named after its switch.
#pragma once

#include "compiler/import/tflite/lowerings.h"

// Operators with a window or a sum.
LowerFunction lower_convolution; // CONV_2D and DEPTHWISE_CONV_2D
LowerFunction lower_transpose_convolution;
LowerFunction lower_fully_connected;
LowerFunction lower_batch_matmul;
LowerFunction lower_average_pool;
LowerFunction lower_max_pool;
LowerFunction lower_pad;
LowerFunction lower_mirror_pad;
LowerFunction lower_sum;     // and MEAN
LowerFunction lower_extreme; // REDUCE_MAX and REDUCE_MIN
LowerFunction lower_arg_extreme;
LowerFunction lower_resize; // RESIZE_NEAREST_NEIGHBOR and RESIZE_BILINEAR

// Operators that only move elements.
LowerFunction lower_reshape, lower_transpose;
LowerFunction lower_concatenation, lower_pack;
LowerFunction lower_slice, lower_strided_slice, lower_split, lower_unpack, lower_reverse;
LowerFunction lower_tile, lower_broadcast_to;
LowerFunction lower_depth_blocks, lower_batch_blocks;
LowerFunction lower_gather;

// Operators that work element by element or row by row.
LowerFunction lower_add, lower_mul, lower_squared_difference, lower_min_max;
LowerFunction lower_integer; // any of those, and ABS and NEG, in int32
LowerFunction lower_floor_division;
LowerFunction lower_quantize, lower_cast;
LowerFunction lower_activation;
LowerFunction lower_prelu, lower_leaky_relu;
LowerFunction lower_softmax, lower_log_softmax, lower_l2_normalization;
LowerFunction lower_lstm;

// For a lowering whose factor fails scale_overflows.
#define GIVE_UP_ON_SCALE(builder) \
    GIVE_UP(builder, "its output scale is so fine that TFLite's own arithmetic overflows; calibrate the model again")

// Optimisations that are tried before an operator's lowering. True if that has dealt with the operator.
bool fold_constants(Builder *builder, const Operator *op);
bool merge_functions(Builder *builder, const Operator *op);
bool tabulate_floats(Builder *builder, const Operator *op);
bool fold_dilation(Builder *builder, const Operator *to_space); // a BATCH_TO_SPACE_ND with constant operands

// lower_logic.c and lower_scatter.c
LowerFunction lower_comparison, lower_select, lower_logic, lower_scatter;
