// What the files that lift TFLite's operators share. Each lifter sets the outputs' terms, or returns false to have the
// operator lifted as a call. To add one, give it a row in tflite_network.c.
#pragma once

#include "common/ref/tflite/product.h"
#include "common/ref/tflite/scalars.h"
#include "compiler/prove/lift/network.h"

typedef struct {
    Lifting *lifting;
    Terms *terms;
    const Graph *graph;
    const Operator *op;
    Call call; // as a kernel would get it, with the data of constants only. Its scratch memory lasts
} LiftedOperator;

typedef bool OperatorLifter(const LiftedOperator *lifted);

OperatorLifter lift_move, lift_computed_gather;                                      // moves.c
OperatorLifter lift_function;                                                        // functions.c
OperatorLifter lift_convolution_2d, lift_fully_connected, lift_batch_matmul;         // weighted.c
OperatorLifter lift_pool_2d, lift_reduction, lift_arg_extreme, lift_resize_bilinear; // windows.c
OperatorLifter lift_softmax;                                                         // softmax.c
OperatorLifter lift_lstm;                                                            // lstm.c

static inline const Term *input_terms(const LiftedOperator *lifted, int position) {
    return lifted_tensor(lifted->lifting, lifted->op->inputs.items[position]);
}

static inline Term *output_terms(const LiftedOperator *lifted) {
    return lifted_output(lifted->lifting, lifted->op->outputs.items[0]);
}

// stored_sum, as a function of the sum.
Mapping *rescaling(Terms *terms, Multiplier multiplier, bool wide, StoredRange range);

// `rows` vectors times constant weights, which have a row for each channel.
SumLayer matrix_product(const LiftedOperator *lifted, const Term *vectors, int32_t zero_point, int64_t rows,
                        Operand weights, const ProductScaling *stage);

// What an operator of one input and one output makes of each value of an 8-bit or 16-bit type, or NULL.
Mapping *tabulated_operator(Terms *terms, const Operator *op, const Tensor *input, const Tensor *output);

const char *tflite_weight_name(Arena *arena, const Graph *graph, const Operator *op, int32_t channel, int32_t tap,
                               int32_t input, int32_t *zero_point);
