// L2_NORMALIZATION, step by step as TFLite rounds it. Its output's quantisation is fixed by its type.
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/rows.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"

enum {
    LONGEST_ROW = 8192,     // keeps a sum of squares below 2^29, past which TFLite drops its low bits
    UNIT_QUARTERS = 11,     // a sum that is shifted up by this many pairs of bits has a multiplier without an exponent
    OUTPUT_BITS = 7,        // after the point
    ROOT_HALF = 1518500250, // with 31 bits after the point
};

static Array plus(Builder *builder, Array a, int32_t amount) {
    return int32_add(builder, a, int32_constant(builder, amount));
}

static Array times(Builder *builder, Array a, int32_t factor) {
    return int32_compute(builder, OPERATION_MUL, a, int32_constant(builder, factor), 0);
}

static Array shifted_left(Builder *builder, Array a, Array bits) {
    return int32_compute(builder, OPERATION_SHL, a, bits, 0);
}

// Five Newton steps from 1, with 28 bits after the point, for sums from 2^27 to 2^29.
static Array inverse_roots(Builder *builder, Array sums) {
    Array halves = int32_shift_right(builder, sums, 2), three_halves = int32_constant(builder, 3 << 27);
    // From an estimate of 1, the first step is a straight line.
    Array estimate = int32_fraction(builder, halves, int32_constant(builder, 1 << 28));
    estimate = times(builder, int32_sub(builder, int32_constant(builder, 3 << 24), estimate), 8);
    for (int step = 1; step < 5; step++) {
        Array cube = int32_fraction(builder, int32_fraction(builder, estimate, estimate), estimate);
        Array excess = int32_fraction(builder, halves, times(builder, cube, 64));
        estimate = times(builder, int32_sub(builder, int32_fraction(builder, estimate, three_halves), excess), 8);
    }
    return int32_fraction(builder, estimate, int32_constant(builder, ROOT_HALF));
}

// Multiplies by 2^exponent, which is at least 2^-11, and rounds halves away from zero. A part has one shift for all
// rows, so each is first shifted up by what it has to spare.
static void add_rounded(Builder *builder, Array values, Array exponents, Array output) {
    Array lifted = shifted_left(builder, values, as_column(plus(builder, exponents, UNIT_QUARTERS + 1)));
    const Arithmetic last = pointwise_model(OPERATION_MUL, output.type).arithmetic;
    int32_finish(builder, OPERATION_MUL, lifted, int32_constant(builder, 1 << 30), 31 + UNIT_QUARTERS, &last, output);
}

bool lower_l2_normalization(Builder *builder, const Operator *op) {
    Array input = as_matrix(tensor_array(builder, op->inputs.items[0]));
    Array output = as_matrix(tensor_array(builder, op->outputs.items[0]));
    if (input.dims[1] > LONGEST_ROW)
        return GIVE_UP(builder, "its rows have more than %d elements; normalise a shorter vector", LONGEST_ROW);
    input.zero_point = tensor_zero_point(operator_input(graph_of(builder), op, 0));
    output.zero_point = (int32_t)type_min(output.type) + (1 << OUTPUT_BITS);

    Array squares = temporary_array(builder, &input, TYPE_INT32, 0);
    Part multiply = pointwise_model(OPERATION_MUL, TYPE_INT32);
    add_pointwise(builder, &multiply, input, &input, squares);
    Array sums = row_sums(builder, squares, LONGEST_ROW), zeros = int32_compute(builder, OPERATION_CLZ, sums, sums, 0);
    Array quarters = int32_compute(builder, OPERATION_ADD, zeros, int32_constant(builder, -4), 1);
    Array roots = inverse_roots(builder, shifted_left(builder, sums, int32_add(builder, quarters, quarters)));

    // A positive exponent goes into the multiplier, where it saturates.
    Array exponents = plus(builder, quarters, -UNIT_QUARTERS), below = int32_negative_part(builder, exponents);
    Array powers = shifted_left(builder, int32_constant(builder, 1), int32_sub(builder, exponents, below));
    Array multipliers = int32_saturating_product(builder, roots, powers, 0);

    // In int8 the output's bits cancel against the exponent before anything is rounded; in uint8 they do not.
    Array total = plus(builder, below, OUTPUT_BITS);
    Array after = output.type == TYPE_INT8 ? int32_negative_part(builder, total) : below;
    Array values =
        shifted_left(builder, widened(builder, input, TYPE_INT32), as_column(int32_sub(builder, total, after)));
    add_rounded(builder, int32_fraction(builder, values, as_column(multipliers)), after, output);
    return true;
}
