// What the runtimes make of the weights of a convolution or a matrix product.
#pragma once

#include "common/graph/graph.h"

// What is taken off each weight. Whatever the file says, the kernels take int8 weights to be symmetric, except in a
// matrix product that has one scale. An LSTM's gates are such products.
static inline int32_t weights_zero_point(OpCode code, const Tensor *weights) {
    bool is_product = code == OP_FULLY_CONNECTED || code == OP_BATCH_MATMUL || code == OP_UNIDIRECTIONAL_SEQUENCE_LSTM;
    bool is_plain_product = is_product && weights->quantisation.count == 1;
    return weights->type == TYPE_UINT8 || is_plain_product ? tensor_zero_point(weights) : 0;
}
