// SOFTMAX, step by step as TFLite rounds it. Its output's quantisation is fixed by its type.
#include "compiler/passes/elementwise/operators.h"
#include "compiler/passes/elementwise/rows.h"
#include "compiler/passes/int32.h"

// 2^(the leading zeros of each sum). One product with it normalises the sum, and another scales the results back.
static Array normalisers(Builder *builder, Array sums) {
    return int32_compute(builder, OPERATION_SHL, int32_constant(builder, 1),
                         int32_compute(builder, OPERATION_CLZ, sums, sums, 0), 0);
}

static void add_results(Builder *builder, Array shares, Array powers, int shift, Array output) {
    Part model = pointwise_model(OPERATION_MUL, output.type);
    model.arithmetic.scale.shift = (uint8_t)shift;
    model.arithmetic.rounding = ROUND_NATURAL;
    Array column = as_column(powers);
    add_pointwise(builder, &model, shares, &column, output);
}

static void add_byte_softmax(Builder *builder, Array input, const Distances *distances, Array output) {
    Array exps = byte_exps(builder, input, row_maxima(builder, input), distances);
    Array sums = sum_of_exps(builder, exps), powers = normalisers(builder, sums);
    Array half = newton_reciprocal(builder, int32_compute(builder, OPERATION_MUL, sums, powers, 1));
    Array shares = int32_fraction(builder, exps, as_column(int32_add(builder, half, half)));
    output.zero_point = (int32_t)type_min(output.type);
    add_results(builder, shares, powers, 43 - 8 * type_bytes(output.type), output);
}

static bool add_int16_softmax(Builder *builder, Array input, float real_step, Array output) {
    Curve curve;
    // One part takes the distances from the maximum, scales them, centres them and looks up their exps.
    Part subtract = pointwise_model(OPERATION_SUB, TYPE_INT16);
    subtract.arithmetic.scale = scale_from_real(real_step / (10.0 / UINT16_MAX));
    if (scale_overflows(subtract.arithmetic.scale, UINT16_MAX))
        return GIVE_UP(
            builder, "its input scale is so coarse that TFLite's own arithmetic overflows; calibrate the model again");
    curve_of_softmax_exp(&curve);
    set_curve(builder, &subtract, &curve);
    Array exps = temporary_array(builder, &input, TYPE_INT16, INT16_MAX),
          maxima = as_column(row_maxima(builder, input));
    add_pointwise(builder, &subtract, input, &maxima, exps);
    exps.zero_point = 0;

    // Each sum becomes a mantissa from 1 to 2, with 16 bits after the point, and is centred on the second table.
    Array sums = row_sums(builder, exps, LIMIT_EXTENT), powers = normalisers(builder, sums);
    Array mantissas = int32_compute(builder, OPERATION_MUL, sums, powers, 15),
          centre = int32_constant(builder, 3 << 15);
    Part invert = pointwise_model(OPERATION_SUB, TYPE_INT16);
    curve_of_softmax_reciprocal(&curve);
    set_curve(builder, &invert, &curve);
    Array reciprocals = temporary_array(builder, &sums, TYPE_INT16, 0), column = as_column(reciprocals);
    add_pointwise(builder, &invert, mantissas, &centre, reciprocals);

    Array shares = temporary_array(builder, &input, TYPE_INT32, 0);
    Part multiply = pointwise_model(OPERATION_MUL, TYPE_INT32);
    add_pointwise(builder, &multiply, exps, &column, shares);
    add_results(builder, shares, powers, 31, output);
    return true;
}

bool lower_softmax(Builder *builder, const Operator *op) {
    Array input = as_matrix(tensor_array(builder, op->inputs.items[0])),
          output = as_matrix(tensor_array(builder, op->outputs.items[0]));
    float scale = tensor_scale(operator_input(builder->graph, op, 0)), beta = op->options.beta;
    // A sum past 31 bits saturates. That leaves every 8-bit result at zero, as it should be, but not every 16-bit one.
    int64_t longest = type_bytes(input.type) < type_bytes(output.type) ? 4095 : LIMIT_EXTENT;
    if (input.dims[1] > longest)
        return GIVE_UP(builder, "its rows have more than %d elements; use fewer classes", (int)longest);
    if (!(beta >= 0))
        return GIVE_UP(builder, "its beta is negative; negate the input instead");
    if (input.type == TYPE_INT16)
        return add_int16_softmax(builder, input, scale * beta, output);
    Distances distances = byte_distances((double)beta * scale);
    if (input.dims[1] == 1)
        add_fill(builder, output, type_max(output.type));
    else
        add_byte_softmax(builder, input, &distances, output);
    return true;
}
