// SOFTMAX, step by step as TFLite rounds it. Its output's quantisation is fixed by its type.
#include "common/base/integers.h"
#include "common/ref/tflite/interpreter.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/rows.h"
#include "compiler/legalise/int32.h"

#include "compiler/import/tflite/quantisation.h"
#include "compiler/legalise/pointwise.h"
#include <stdlib.h>
#include <string.h>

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
    // Twice a half of exactly 1 saturates. It is never more.
    Array other_half = target_dialect(builder)->saturates
                           ? half
                           : int32_compute(builder, OPERATION_MIN, half, int32_constant(builder, (1 << 30) - 1), 0);
    Array shares = int32_fraction(builder, exps, as_column(int32_add(builder, half, other_half)));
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
    Array sums = row_sums(builder, exps, target_limits(builder)->extent), powers = normalisers(builder, sums);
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

// What the reference gives the greater and the lesser of two classes, for each distance between them.
static bool tabulate_pairs(const Builder *builder, const Operator *op, uint8_t results[BYTE_VALUES][2]) {
    Tensor tensors[] = {*operator_input(graph_of(builder), op, 0), *operator_output(graph_of(builder), op, 0)};
    tensors[0].shape = tensors[1].shape = (Shape){2, {BYTE_VALUES, 2}};
    uint8_t pairs[BYTE_VALUES][2];
    for (int distance = 0; distance < BYTE_VALUES; distance++) {
        pairs[distance][0] = (uint8_t)type_max(tensors[0].type);
        pairs[distance][1] = (uint8_t)(pairs[distance][0] - distance);
    }
    Operator alone = {
        .code = op->code, .options = op->options, .inputs = {(int[]){0}, 1, 0}, .outputs = {(int[]){1}, 1, 0}};
    Error error;
    return reference_evaluate(&(Graph){.tensors = {tensors, 2, 0}}, &alone, (const void *[]){pairs},
                              (void *[]){results}, &error);
}

// Looks up each element's lead over the other in its row, for the 256 leads from `least` up.
static void look_up_leads(Builder *builder, Array input, uint8_t results[BYTE_VALUES][2], int least, Array output) {
    uint8_t *table = arena_alloc(builder->arena, BYTE_VALUES);
    for (int lead = least; lead < least + BYTE_VALUES; lead++)
        table[lead - least] = results[abs(lead)][lead < 0];
    Part model = pointwise_model(OPERATION_SUB, output.type);
    model.arithmetic.function = FUNCTION_TABLE;
    model.table = (Bytes){table, BYTE_VALUES};
    output.zero_point = (int32_t)type_min(output.type) - least;
    for (int own = 0; own < 2; own++) {
        Array other = array_slice(input, 1, 1 - own, 1, 1);
        add_pointwise(builder, &model, array_slice(input, 1, own, 1, 1), &other, array_slice(output, 1, own, 1, 1));
    }
}

// With two classes, the result depends on their difference alone. That takes one table if the result has stopped
// changing by half of the range. Otherwise it takes one for each sign, of which the other gives the value for a tie.
static bool add_two_classes(Builder *builder, const Operator *op, Array input, Array output) {
    uint8_t results[BYTE_VALUES][2];
    if (input.dims[1] != 2 || type_bytes(output.type) > 1 || !is_enabled(builder->options, SWITCH_SHORTEN_SOFTMAX) ||
        !tabulate_pairs(builder, op, results))
        return false;
    bool settles = true;
    for (int distance = INT8_MAX; distance < BYTE_VALUES; distance++)
        settles &= memcmp(results[distance], results[INT8_MAX], 2) == 0;
    if (settles) {
        look_up_leads(builder, input, results, INT8_MIN, output);
        return true;
    }
    output.zero_point = (int32_t)integer_load(results[0], output.type, 0);
    Array ahead = temporary_array(builder, &output, output.type, output.zero_point);
    Array behind = temporary_array(builder, &output, output.type, output.zero_point);
    look_up_leads(builder, input, results, 0, ahead);
    look_up_leads(builder, input, results, 1 - BYTE_VALUES, behind);
    Part sum = pointwise_model(OPERATION_ADD, output.type);
    add_pointwise(builder, &sum, ahead, &behind, output);
    return true;
}

// Two int32 copies of the rows in hand are alive at once. Where memory is short the rows go a share at a time, but each
// share repeats some thirty parts, so none takes less memory than the input does, or than is worth saving.
static int64_t rows_at_once(const Builder *builder, const Operator *op, const Array *input) {
    enum { LEAST_BYTES = 16 * 1024, VECTORS_ALIVE = 4 };
    int64_t rows = input->dims[0], row_bytes = (2 * input->dims[1] + VECTORS_ALIVE) * type_bytes(TYPE_INT32);
    int64_t room = max64(spare_arena_bytes(builder, op), max64(LEAST_BYTES, rows * input->strides[0]));
    return divide_up(rows, divide_up(rows * row_bytes, room));
}

bool lower_softmax(Builder *builder, const Operator *op) {
    Array input = as_matrix(tensor_array(builder, op->inputs.items[0])),
          output = as_matrix(tensor_array(builder, op->outputs.items[0]));
    float scale = tensor_scale(operator_input(graph_of(builder), op, 0)), beta = op->options.beta;
    // A sum past 31 bits saturates. That leaves every 8-bit result at zero, as it should be, but not every 16-bit one.
    int64_t longest = type_bytes(input.type) < type_bytes(output.type) ? 4095 : target_limits(builder)->extent;
    if (input.dims[1] > longest)
        return GIVE_UP(builder, "its rows have more than %d elements; use fewer classes", (int)longest);
    if (!(beta >= 0))
        return GIVE_UP(builder, "its beta is negative; negate the input instead");
    if (input.type != TYPE_INT16 && input.dims[1] == 1) {
        add_fill(builder, output, type_max(output.type));
        return true;
    }
    if (add_two_classes(builder, op, input, output))
        return true;
    Distances distances = byte_distances((double)beta * scale);
    for (int64_t first = 0, share = rows_at_once(builder, op, &input); first < input.dims[0]; first += share) {
        int64_t count = min64(share, input.dims[0] - first);
        Array from = array_slice(input, 0, first, count, 1), to = array_slice(output, 0, first, count, 1);
        if (input.type != TYPE_INT16)
            add_byte_softmax(builder, from, &distances, to);
        else if (!add_int16_softmax(builder, from, scale * beta, to))
            return false;
    }
    return true;
}
