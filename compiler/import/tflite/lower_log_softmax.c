// LOG_SOFTMAX, step by step as TFLite rounds it. Its output has 4 bits after the point, and its greatest value is 0.
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/rows.h"
#include "compiler/legalise/int32.h"

// With 31 bits after the point.
enum { LOG_2 = 1488522236, ROOT_HALF = 1518500250, FOURTH_ROOT_HALF = 1805811301 };

static Array times(Builder *builder, Array a, int32_t fraction) {
    return int32_fraction(builder, a, int32_constant(builder, fraction));
}

static Array doubled(Builder *builder, Array a) {
    return int32_add(builder, a, a);
}

// Shifts up to just below the sign bit, if `zeros` are the leading zeros.
static Array normalised(Builder *builder, Array a, Array zeros) {
    return int32_saturating_product(builder, a,
                                    int32_compute(builder, OPERATION_SHL, int32_constant(builder, 1), zeros, 0), 1);
}

// log(r / 2^(-1/4)) with 25 bits after the point, as a quotient of polynomials.
static Array log_of_mantissa(Builder *builder, Array r) {
    enum { CUBIC = 117049297, SQUARE = 127690142, CONSTANT = 1057819769, LINEAR = 638450708 };
    Array centre = int32_constant(builder, FOURTH_ROOT_HALF), p = int32_compute(builder, OPERATION_ADD, r, centre, 1);
    Array q = doubled(builder, int32_sub(builder, r, centre)), square = int32_fraction(builder, q, q);
    Array cubic = times(builder, int32_fraction(builder, q, square), CUBIC);
    Array numerator = int32_add(builder, int32_fraction(builder, q, r), cubic);
    Array factor = int32_add(builder, q, int32_constant(builder, CONSTANT));
    factor = int32_fraction(builder, p, int32_add(builder, factor, times(builder, square, SQUARE)));
    Array denominator = int32_add(builder, factor, times(builder, q, LINEAR)); // less 1
    Array half = newton_reciprocal(
        builder, int32_compute(builder, OPERATION_ADD, denominator, int32_constant(builder, INT32_MAX), 1));
    // The numerator may be negative, and its shift rounds halves away from zero. Double rounding does that.
    Array shifted = temporary_array(builder, &numerator, TYPE_INT32, 0);
    const Arithmetic twice = {.rounding = ROUND_DOUBLE, .min = INT16_MIN, .max = INT16_MAX};
    int32_finish(builder, OPERATION_MUL, doubled(builder, numerator), int32_constant(builder, 1 << 30), 37, &twice,
                 shifted);
    return int32_fraction(builder, shifted, doubled(builder, half));
}

// From 19 bits after the point to 26. Each sum is split into octaves and a mantissa in two ways, half an octave
// apart, and the smaller mantissa counts.
static Array logarithms(Builder *builder, Array sums) {
    Array lower = times(builder, sums, ROOT_HALF);
    Array zeros = int32_compute(builder, OPERATION_CLZ, sums, sums, 0),
          lower_zeros = int32_compute(builder, OPERATION_CLZ, lower, lower, 0);
    Array half_first = times(builder, normalised(builder, sums, zeros), ROOT_HALF);
    Array first = int32_saturating_add(builder, half_first, half_first);
    Array excess = int32_sub(builder, normalised(builder, sums, lower_zeros), first);
    Array mantissa = log_of_mantissa(builder, int32_add(builder, first, int32_negative_part(builder, excess)));
    Array quarters = doubled(builder, int32_add(builder, zeros, lower_zeros));
    Array octaves = int32_shift_left(builder, int32_sub(builder, int32_constant(builder, 51), quarters), 23);
    return doubled(builder, int32_add(builder, times(builder, octaves, LOG_2), mantissa));
}

bool lower_log_softmax(Builder *builder, const Operator *op) {
    const Limits *limits = target_limits(builder);
    Array input = as_matrix(tensor_array(builder, op->inputs.items[0])),
          output = as_matrix(tensor_array(builder, op->outputs.items[0]));
    float scale = tensor_scale(operator_input(graph_of(builder), op, 0));
    if (input.dims[1] > limits->extent)
        return GIVE_UP(builder, "its rows have more than %d elements; use fewer classes", limits->extent);
    if (scale > 16 || scale <= 0x1p-26F)
        return GIVE_UP(builder,
                       "its input scale is outside what TFLite's own arithmetic holds; calibrate the model again");
    Distances distances = byte_distances(scale);
    Array maxima = row_maxima(builder, input);
    Array logs = logarithms(builder, sum_of_exps(builder, byte_exps(builder, input, maxima, &distances)));
    // One less, so that natural rounding takes the halves of these negative results away from zero.
    int32_t arguments[BYTE_VALUES];
    for (int distance = 0; distance < BYTE_VALUES; distance++)
        arguments[distance] = distance <= distances.reach ? distance_argument(&distances, distance) - 1 : INT32_MIN;
    output.zero_point = (int32_t)type_max(output.type);
    const Arithmetic last = {
        .rounding = ROUND_NATURAL, .min = (int32_t)type_min(output.type), .max = output.zero_point};
    int32_finish(builder, OPERATION_SUB, look_up_distances(builder, input, maxima, arguments), as_column(logs), 22,
                 &last, output);
    return true;
}
