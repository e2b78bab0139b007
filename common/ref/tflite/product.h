// What the quantised operators with weights share: sums of products, and the way from a sum to an output value.
#pragma once

#include "common/ref/tflite/kernel.h"

// So many products of an int16 and a byte always fit 32 bits.
enum { SAFE_TERMS = 256 };

// An operand with its zero point removed, in scratch memory, or NULL.
int16_t *centred_copy(const Call *call, Operand operand);

// Rows of weights less weights_zero_point, each filled up with zeros to a length that suits vector instructions.
typedef struct {
    int64_t length, stride;
    const int16_t *values;
} Matrix;

bool matrix_of(const Call *call, Operand weights, int64_t length, Matrix *matrix);

// Memory for a vector to multiply `matrix` by, of which the caller sets the first `length` values.
int16_t *vector_for(const Call *call, const Matrix *matrix);

// The dot products of `vector` with `count` rows, from row `first`.
void matrix_apply(const Matrix *matrix, int64_t first, int64_t count, const int16_t *vector, int64_t *sums);

typedef struct {
    int64_t channels;
    int64_t *biases;
    Multiplier *multipliers;
    bool wide; // the accumulator has 64 bits
    StoredRange range;
} ProductScaling;

// The bias may be empty. The call gives the kind of operator and its fused activation.
bool output_stage_of(const Call *call, const Tensor *input, const Tensor *weights, Operand bias, const Tensor *output,
                     int64_t channels, ProductScaling *stage);

// Turns one sum for each channel into stored values, at element `first` of `output`.
void output_stage_store(const ProductScaling *stage, const int64_t *sums, Operand output, int64_t first);
