// The arithmetic of single values inside the quantised kernels, for the prover, which puts it together on symbols.
#pragma once

#include "common/ref/tflite/curves.h"
#include "common/ref/tflite/kernel.h"

// binary.c

// What the quantised functions of two operands work from. Their inputs come with the zero points removed.
typedef struct {
    Multiplier a, b, result;
    int32_t lift;         // a factor that gives room for fractions before the inputs are rescaled
    int sign;             // of the second input in a sum
    bool uses_shifts;     // as scales that are powers of two may, in place of the multipliers
    int a_shift, b_shift; // for those
} Scaling;

typedef void RowFunction(const Scaling *scaling, int32_t *a, const int32_t *b, int count);

// For ADD, SUB, MUL, DIV, PRELU and SQUARED_DIFFERENCE. The function leaves its results in `a`, without a zero point.
RowFunction *prepare_quantised_binary(const Call *call, Scaling *scaling);

static inline int32_t aligned_operand(int32_t value, int32_t lift, Multiplier by) {
    return rescale(wrap32((int64_t)value * lift), by);
}

// product.c

// From a sum with its bias to the stored value. `wide` says that the accumulator has 64 bits.
static inline int32_t stored_sum(int64_t sum, Multiplier multiplier, bool wide, StoredRange range) {
    return to_stored(wide ? rescale_wide(sum, multiplier) : rescale(wrap32(sum), multiplier), range);
}

// normalisation.c

typedef struct {
    StoredRange range;
    int output_bits;
    int32_t input_zero;
    Multiplier multiplier; // from a difference of inputs to the argument of exp
    // For bytes: the greatest distance below the row's maximum that counts, and exp of each distance.
    int32_t reach, exps[256];
    Curve exp, reciprocal; // for int16
} Normaliser;

enum { SUM_OF_EXPS_BITS = 12 }; // before the point, for bytes

void prepare_softmax(const Call *call, Normaliser *normaliser);
Multiplier byte_softmax_share(int64_t sum, int output_bits); // what each exp is multiplied by
int32_t wide_softmax_argument(Multiplier multiplier, int32_t distance);
int32_t wide_softmax_result(const Curve *reciprocal, int32_t exp, int64_t sum);

// pool.c and resize.c

// Halves are rounded away from zero.
static inline int64_t rounded_quotient(int64_t total, int64_t divisor) {
    return (total + (total > 0 ? divisor / 2 : -(divisor / 2))) / divisor;
}

enum { RESIZE_UNIT = 1024 }; // of a position, for int8 and int16; uint8 goes by way of floats

// The two input pixels around an output pixel on one axis, and the second one's weight.
typedef struct {
    int64_t first, second;
    int64_t weight;
    float real_weight;
} Neighbours;

// Of a quantised RESIZE_BILINEAR, along axis 1 or 2.
Neighbours bilinear_neighbours(const Call *call, int axis, int64_t index);

// reduction.c

// What a MEAN or a SUM of `each` elements multiplies their sum by, once the zero points are off. False if it does not.
bool reduction_rescales(OpCode code, const Tensor *input, const Tensor *output, int64_t each, Multiplier *multiplier);

// lstm.c

enum { INPUT_GATE, FORGET_GATE, CELL_GATE, OUTPUT_GATE, GATES };

typedef struct {
    Tensor gate;                  // what a gate's two matrix products give: int16 in units of 2^-12
    Multiplier keep, admit, emit; // for forget gate * cell, input gate * cell gate and output gate * tanh(cell)
    int cell_exponent;
    int32_t cell_limit;
} LstmScaling;

LstmScaling lstm_scaling(const Call *call);
int32_t lstm_tanh_of_cell(const Sigmoid *sigmoid, int cell_exponent, int32_t cell);
