// The lowerings and optimisations of operators that have a window or a sum.
#pragma once

#include "compiler/passes/lowerings.h"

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

// For a BATCH_TO_SPACE_ND with constant operands. True if that has dealt with it.
bool fold_dilation(Builder *builder, const Operator *to_space);

// On the finished list of parts. Each is in a file of about its name.
void fold_constant_channels(Builder *builder);
void drop_dead_channels(Builder *builder);
void order_channels(Builder *builder);
void trim_taps(Builder *builder);
void fold_strides(Builder *builder);
void pack_pixels(Builder *builder);
void swap_axes(Builder *builder);
void share_filters(Builder *builder);
