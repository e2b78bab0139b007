// The tables through which TensorFlow Lite's 16-bit kernels evaluate their functions.
#pragma once

#include "common/graph/graph.h"

enum { CURVE_SEGMENTS = 512 };

// A function at every 128th int16 value, from -32768 to 32768.
typedef struct {
    int16_t points[CURVE_SEGMENTS + 1];
} Curve;

// Interpolates between two points.
int32_t curve_at(const Curve *curve, int32_t x);

// The curve of an int16 EXP, LOG or RSQRT, and of any other function that real_function knows.
void curve_of_operator(const Operator *op, const Tensor *input, const Tensor *output, Curve *curve);

// The two curves of an int16 SOFTMAX: exp(x) over [-10, 0], and 1 / (1 + x) over [0, 1].
void curve_of_softmax_exp(Curve *curve);
void curve_of_softmax_reciprocal(Curve *curve);

// The logistic function at steps of 1/24, in units of 2^-16.
typedef struct {
    uint16_t points[256];
} Sigmoid;

void sigmoid_tabulate(Sigmoid *sigmoid);

// Both take units of 1/12288 and give units of 2^-15.
int32_t sigmoid_logistic(const Sigmoid *sigmoid, int32_t x);
int32_t sigmoid_tanh(const Sigmoid *sigmoid, int32_t x);
