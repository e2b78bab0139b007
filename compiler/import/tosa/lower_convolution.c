// The convolutions and MATMUL, with the RESCALE that follows as their scale records.
#include "common/base/integers.h"
#include "common/base/limits.h"
#include "compiler/import/tosa/lowerings.h"
#include "compiler/ir/filters.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/product.h"
#include "compiler/legalise/wide.h"
#include "compiler/legalise/window.h"

#include <stdlib.h>

// Also chooses the narrowest accumulator that no input can overflow.
static bool load_filter(Builder *builder, const Array *weights, const Array *input, Part *part) {
    int16_t *values;
    part->filter = filter_of_array(builder, weights, &values);
    int64_t largest = largest_offset(input->type, input->zero_point),
            heaviest = filter_row_size(part->filter) * UINT8_MAX;
    if (heaviest <= target_limits(builder)->weight_sum && heaviest * largest <= INT32_MAX)
        return true;
    for (int32_t output = 0; output < part->filter->outputs; output++) {
        WeightSums sums = filter_sums(part->filter, output);
        if (sums.positive - sums.negative > target_limits(builder)->weight_sum)
            return GIVE_UP(builder, "the weights of channel %d could overflow the accumulator; split the layer in two",
                           output);
        if ((sums.positive - sums.negative) * largest > INT32_MAX)
            part->arithmetic.accumulator = ACCUMULATOR_INT40;
    }
    return true;
}

Part weighted_model(Builder *builder, const Rescaling *rescaling, int64_t channels, ChannelScale **records) {
    Part part = pointwise_model(OPERATION_CONV, rescaling->type);
    part.scales = *records = NEW_ARRAY(builder->arena, ChannelScale, channels);
    for (int64_t c = 0; c < channels; c++)
        (*records)[c].scale = rescaling->scales[rescaling->count > 1 ? c : 0];
    part.arithmetic.global_scale = false;
    part.arithmetic.rounding = rescaling->rounding;
    return part;
}

// With borders of the zero point, if there are any.
static Array padded(Builder *builder, Array input, const int64_t *before, const int64_t *after) {
    Array result = input;
    for (int axis = 0; axis < input.rank; axis++)
        result.dims[axis] += before[axis] + after[axis];
    if (array_elements(&result) == array_elements(&input))
        return input;
    result = temporary_array(builder, &result, input.type, input.zero_point);
    add_bordered_copy(builder, input, result, before, input.zero_point);
    return result;
}

// A CONV3D is a CONV2D for each output plane, on a copy that has the planes under its taps side by side as channels.
static Array gather_planes(Builder *builder, const Operator *op, Array input, int64_t taps, int64_t planes) {
    const TosaAttributes *attributes = op->attributes;
    Array whole = padded(builder, input, (int64_t[]){0, attributes->pad[0], 0, 0, 0},
                         (int64_t[]){0, attributes->pad[1], 0, 0, 0});
    Array under = array_insert_axis(array_slice(whole, 1, 0, planes, attributes->stride[0]), 4, taps);
    under.strides[4] = whole.strides[1] * attributes->dilation[0];
    Array gathered = temporary_array(builder, &under, input.type, input.zero_point);
    add_copy(builder, under, gathered);
    return array_reshape(gathered, 4,
                         (int64_t[]){input.dims[0] * planes, input.dims[2], input.dims[3], taps * input.dims[4]});
}

// As outputs, height, width and inputs.
static Array convolution_weights(Builder *builder, const Operator *op) {
    AxisOrder order = op->code == TOSA_CONV3D ? (AxisOrder){{0, 2, 3, 1, 4}} : natural_order();
    Array weights = dense_array(builder, input_of(builder, op, CONV_WEIGHTS), &order);
    const int64_t *dims = weights.dims;
    weights.zero_point = (int32_t)constant_input(builder, op, CONV_WEIGHT_ZERO, 0);
    if (op->code == TOSA_CONV3D)
        return array_reshape(weights, 4, (int64_t[]){dims[0], dims[1], dims[2], dims[3] * dims[4]});
    if (op->code != TOSA_DEPTHWISE_CONV2D)
        return weights;
    return array_permute(array_reshape(weights, 4, (int64_t[]){dims[0], dims[1], dims[2] * dims[3], 1}),
                         (int[]){2, 0, 1, 3});
}

static bool add_images(Builder *builder, const Operator *op, Part part, Array inputs, Array outputs) {
    const TosaAttributes *attributes = op->attributes;
    int first = op->code == TOSA_CONV3D;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++)
        *part_window(&part, axis) =
            (Window){axis == AXIS_Y ? part.filter->height : part.filter->width, attributes->stride[first + axis],
                     attributes->dilation[first + axis], attributes->pad[2 * (first + axis)], 0};
    part.input = first_image(&inputs);
    part.output = first_image(&outputs);
    Window y = part.arithmetic.y, x = part.arithmetic.x;
    // Without a window down the height, a batch is one tall image.
    if (y.taps == 1 && y.stride == 1 && y.pad_before == 0 && inputs.dims[1] == outputs.dims[1] && inputs.dims[0] > 1 &&
        inputs.strides[0] == inputs.strides[1] * inputs.dims[1]) {
        part.input.extent.height = part.output.extent.height = (int32_t)(outputs.dims[0] * outputs.dims[1]);
        outputs.dims[0] = 1;
    }
    Checkpoint start = builder_checkpoint(builder);
    if (op->code == TOSA_TRANSPOSE_CONV2D) {
        y.pad_before = -y.pad_before;
        x.pad_before = -x.pad_before;
        part.arithmetic.y = part.arithmetic.x = ONE_TAP;
    }
    if (!(op->code == TOSA_TRANSPOSE_CONV2D
              ? add_transposed_window(builder, &part, y, x)
              : add_grouped_window(builder, &part, (int32_t)(inputs.dims[3] / part.filter->inputs))))
        return false;
    repeat_for_batch(builder, start, &inputs, &outputs);
    return true;
}

// Images x output rows x output columns x tap rows x tap columns x channels.
static Array taps_of(Builder *builder, const Operator *op, Array inputs, const Array *weights, const Array *outputs) {
    const TosaAttributes *attributes = op->attributes;
    int first = op->code == TOSA_CONV3D;
    const int32_t *pad = attributes->pad + 2 * (ptrdiff_t)first;
    Array taps = padded(builder, inputs, (int64_t[]){0, pad[0], pad[2], 0}, (int64_t[]){0, pad[1], pad[3], 0});
    for (int axis = 0; axis < SPATIAL_AXES; axis++) {
        taps = array_insert_axis(taps, 3 + axis, weights->dims[1 + axis]);
        taps.strides[3 + axis] = taps.strides[1 + axis] * attributes->dilation[first + axis];
        taps = array_slice(taps, 1 + axis, 0, outputs->dims[1 + axis], attributes->stride[first + axis]);
    }
    return taps;
}

// The same for TRANSPOSE_CONV2D, on a copy with the zero point between and around the inputs. Its taps run backwards.
static Array transposed_taps(Builder *builder, const Operator *op, Array inputs, const Array *weights,
                             const Array *outputs) {
    Array taps = inputs;
    for (int axis = 1; axis <= SPATIAL_AXES; axis++)
        taps.dims[axis] = outputs->dims[axis] + weights->dims[axis] - 1;
    taps = temporary_array(builder, &taps, inputs.type, inputs.zero_point);
    add_fill(builder, taps, inputs.zero_point);
    Array spread = taps;
    for (int axis = 0; axis < SPATIAL_AXES; axis++) {
        int64_t count = weights->dims[1 + axis];
        spread = array_slice(spread, 1 + axis, op->attributes->pad[2 * (ptrdiff_t)axis] + count - 1,
                             inputs.dims[1 + axis], op->attributes->stride[axis]);
        taps = array_insert_axis(array_slice(taps, 1 + axis, count - 1, outputs->dims[1 + axis], 1), 3 + axis, count);
        taps.strides[3 + axis] = -taps.strides[1 + axis];
    }
    add_copy(builder, inputs, spread);
    return taps;
}

// A product for each tap, added up.
static void add_computed_depthwise(Builder *builder, Array taps, Array weights, Array outputs) {
    int64_t copies = weights.dims[0] / taps.dims[5];
    Part multiply = pointwise_model(OPERATION_MUL, TYPE_INT32);
    Array total = outputs;
    for (int64_t tap = 0; tap < weights.dims[1] * weights.dims[2]; tap++) {
        int64_t y = tap / weights.dims[2], x = tap % weights.dims[2];
        Array values = array_at(array_at(array_permute(taps, (int[]){3, 4, 0, 1, 2, 5}), y), x);
        Array factors = array_at(array_at(array_at(array_permute(weights, (int[]){3, 1, 2, 0}), 0), y), x);
        if (type_bytes(values.type) != type_bytes(factors.type))
            factors = widened(builder, factors, values.type);
        Array products = temporary_array(builder, &outputs, TYPE_INT32, 0);
        if (copies > 1) {
            values = array_insert_axis(values, 4, copies);
            factors = array_split_axis(factors, 0, copies);
        }
        add_pointwise(builder, &multiply, values, &factors,
                      copies > 1 ? array_split_axis(products, 3, copies) : products);
        total = tap == 0 ? products : int32_add(builder, total, products);
    }
    add_copy(builder, total, outputs);
}

// The MAC array takes only weights that were encoded beforehand. Without those, it is a matrix product of the taps.
static bool add_computed_convolution(Builder *builder, const Operator *op, const Part *model, Array inputs,
                                     Array weights, Array outputs) {
    int64_t channels = weights.dims[0], terms = weights.dims[1] * weights.dims[2] * weights.dims[3];
    int64_t pixels = outputs.dims[0] * outputs.dims[1] * outputs.dims[2];
    if (pixels * terms > MAX_TENSOR_BYTES || terms > MOST_COMPUTED_TERMS)
        return GIVE_UP(builder, "its weights are computed and its windows too many to copy; make the weights constant");
    Array taps =
        (op->code == TOSA_TRANSPOSE_CONV2D ? transposed_taps : taps_of)(builder, op, inputs, &weights, &outputs);
    if (op->code == TOSA_DEPTHWISE_CONV2D) {
        add_computed_depthwise(builder, taps, weights, outputs);
        return true;
    }
    Array rows = temporary_array(builder, &taps, taps.type, taps.zero_point);
    add_copy(builder, taps, rows);
    if (weights.strides[2] != weights.dims[3] * weights.strides[3]) { // some of the channels
        Array dense = temporary_array(builder, &weights, weights.type, weights.zero_point);
        add_copy(builder, weights, dense);
        weights = dense;
    }
    return add_computed_product(builder, model, array_reshape(rows, 2, (int64_t[]){pixels, terms}),
                                array_reshape(weights, 2, (int64_t[]){channels, terms}),
                                array_reshape(outputs, 2, (int64_t[]){pixels, channels}));
}

// Sums of this many products of bytes are within the limits on weights and on computed products, and fit an int32.
enum { PIECE_TERMS = 32640, MOST_PIECES = 64 };

static bool is_heavy(const Builder *builder, const Array *weights) {
    const int8_t *data = (const int8_t *)builder->program->buffers.items[weights->buffer].constant + weights->offset;
    int64_t terms = array_elements(weights) / weights->dims[0];
    for (int64_t output = 0; output < weights->dims[0]; output++) {
        int64_t sum = 0;
        for (int64_t i = 0; i < terms; i++)
            sum += abs(*data++ - weights->zero_point);
        if (sum > target_limits(builder)->weight_sum)
            return true;
    }
    return false;
}

// How many input channels one convolution can sum over.
static int64_t piece_depth(Builder *builder, const Operator *op, const Array *weights) {
    int64_t channels = weights->dims[3], taps = weights->dims[1] * weights->dims[2];
    bool fits = channels == 1 || channels * taps <= PIECE_TERMS ||
                (value_of(builder, input_of(builder, op, CONV_WEIGHTS))->constant &&
                 channels <= target_limits(builder)->extent && !is_heavy(builder, weights));
    return fits ? channels : max64(PIECE_TERMS / taps, 1);
}

// Over the input channels from `first` on, as many as can be. `part` has the scale records.
static bool add_convolution(Builder *builder, const Operator *op, Part *part, Array inputs, int64_t first,
                            Array outputs) {
    Array weights = convolution_weights(builder, op);
    if (op->code == TOSA_CONV3D) {
        const int64_t *dims = outputs.dims;
        int32_t taps = operator_input(tosa_graph(builder), op, CONV_WEIGHTS)->shape.dims[1];
        inputs = gather_planes(builder, op, inputs, taps, dims[1]);
        outputs = array_reshape(outputs, 4, (int64_t[]){dims[0] * dims[1], dims[2], dims[3], dims[4]});
    }
    int64_t count = min64(piece_depth(builder, op, &weights), weights.dims[3] - first);
    if (count < weights.dims[3]) {
        inputs = array_slice(inputs, 3, first, count, 1);
        weights = array_slice(weights, 3, first, count, 1);
    }
    if (!value_of(builder, input_of(builder, op, CONV_WEIGHTS))->constant)
        return add_computed_convolution(builder, op, part, inputs, weights, outputs);
    return load_filter(builder, &weights, &inputs, part) && add_images(builder, op, *part, inputs, outputs);
}

typedef LIST(WideTerm) WideTerms;

static bool has_few_pieces(Builder *builder, int64_t terms, int64_t at_once) {
    return divide_up(terms, at_once) <= MOST_PIECES ||
           GIVE_UP(builder, "each result is a sum of more than %d products; split it in two",
                   MOST_PIECES * PIECE_TERMS);
}

// The sums of the pieces may overflow on the way to a total that does not.
static Array int32_total(Builder *builder, const WideTerms *terms) {
    Array total = terms->items->values;
    for (int i = 1; i < terms->count; i++)
        total = int32_wrapping_add(builder, total, terms->items[i].values);
    return total;
}

// The sums on their own, and then the bias. An int48 is put together from the convolutions of its input's two bytes.
static bool add_convolution_in_steps(Builder *builder, const Operator *op, Array inputs) {
    Rescaling none = no_rescaling(op);
    ChannelScale *records;
    AxisOrder order = natural_order();
    Array bias = dense_array(builder, input_of(builder, op, CONV_BIAS), &order),
          shape = array_like(builder, output_of(op)), weights = convolution_weights(builder, op);
    WideTerm bytes[2] = {{inputs, 0}}, digits[INT48_DIGITS];
    WideTerms terms = {0};
    bool is_wide = shape.type == TYPE_INT64;
    int64_t at_once = piece_depth(builder, op, &weights);
    if (!has_few_pieces(builder, weights.dims[3], at_once))
        return false;
    if (is_wide)
        split_bytes(builder, inputs, bytes);
    for (int i = 0; i <= is_wide; i++)
        for (int64_t first = 0; first < weights.dims[3]; first += at_once) {
            Part part = weighted_model(builder, &none, shape.dims[shape.rank - 1], &records);
            Array sums = temporary_array(builder, &shape, TYPE_INT32, 0);
            if (!add_convolution(builder, op, &part, bytes[i].values, first, sums))
                return false;
            PUSH(builder->scratch, &terms, (WideTerm){sums, bytes[i].shift});
        }
    bias = array_reshape(bias, 1, (int64_t[]){array_elements(&bias)});
    const int64_t *known = value_of(builder, input_of(builder, op, CONV_BIAS))->constant;
    if (!is_wide) {
        set_array(builder, output_of(op), int32_add(builder, int32_total(builder, &terms), bias));
        return true;
    }
    if (!known)
        split_digits(builder, bias, digits);
    for (int i = 0; !known && i < INT48_DIGITS; i++)
        PUSH(builder->scratch, &terms, digits[i]);
    add_wide_sum(builder, terms.items, terms.count, known ? known : &(int64_t){0}, known ? bias.dims[0] : 1,
                 new_result(builder, output_of(op), TYPE_INT64, &order));
    return true;
}

bool lower_tosa_convolution(Builder *builder, const Operator *op, const Rescaling *rescaling) {
    const Tensor *result = tensor_at(builder, rescaling->tensor);
    int64_t channels = result->shape.dims[result->shape.rank - 1];
    int64_t biases = shape_elements(&operator_input(tosa_graph(builder), op, CONV_BIAS)->shape);
    AxisOrder order = natural_order();
    Array inputs = ordered_array(builder, input_of(builder, op, 0), &order);
    inputs.zero_point = (int32_t)constant_input(builder, op, CONV_INPUT_ZERO, 0);
    ChannelScale *records;
    Part part = weighted_model(builder, rescaling, channels, &records);
    Array weights = convolution_weights(builder, op);
    bool is_direct = result->type == rescaling->type && piece_depth(builder, op, &weights) == weights.dims[3] &&
                     value_of(builder, input_of(builder, op, CONV_WEIGHTS))->constant &&
                     value_of(builder, input_of(builder, op, CONV_BIAS))->constant;
    int64_t most_bias = INT64_C(1) << (target_dialect(builder)->bias_bits - 1);
    for (int64_t c = 0; is_direct && c < channels; c++) {
        records[c].bias = constant_input(builder, op, CONV_BIAS, c % biases);
        is_direct = records[c].bias >= -most_bias && records[c].bias < most_bias;
    }
    if (!is_direct)
        return rescaling->tensor == output_of(op) && add_convolution_in_steps(builder, op, inputs);
    return add_convolution(builder, op, &part, inputs, 0, rescaled_result(builder, rescaling, &order));
}

bool add_matrix_product(Builder *builder, const Part *model, Array rows, Array weights, Array output) {
    if (!builder->program->buffers.items[weights.buffer].constant || weights.type != TYPE_INT8)
        return add_computed_product(builder, model, rows, weights, output);
    Part part = *model;
    weights = array_insert_axis(array_insert_axis(weights, 1, 1), 1, 1);
    return load_filter(builder, &weights, &rows, &part) &&
           add_weighted_rows(builder, &part, rows, output, (int32_t)rows.dims[0]);
}

static bool add_products(Builder *builder, const Part *model, Array rows, Array weights, Array output) {
    Checkpoint start = builder_checkpoint(builder);
    bool repeats = can_repeat_for_pairs(builder, &rows, &weights);
    for (int64_t i = 0; i < (repeats ? 1 : output.dims[0]); i++)
        if (!add_matrix_product(builder, model, array_at(rows, i), array_at(weights, i), array_at(output, i)))
            return false;
    if (repeats)
        repeat_for_pairs(builder, start, &rows, &weights, &output);
    return true;
}

// In pieces that an int32 holds. For an int48, each byte of one operand times each of the other.
static bool add_products_in_steps(Builder *builder, const Operator *op, Array rows, Array weights) {
    AxisOrder order = natural_order();
    Array shape = array_like(builder, output_of(op));
    Rescaling none = no_rescaling(op);
    ChannelScale *records;
    Part model = weighted_model(builder, &none, weights.dims[1], &records);
    WideTerm left[2] = {{rows, 0}}, right[2] = {{weights, 0}};
    WideTerms terms = {0};
    bool is_wide = shape.type == TYPE_INT64;
    if (!has_few_pieces(builder, rows.dims[2], PIECE_TERMS))
        return false;
    if (is_wide) {
        split_bytes(builder, rows, left);
        split_bytes(builder, weights, right);
    }
    for (int i = 0; i < (is_wide ? 4 : 1); i++)
        for (int64_t first = 0; first < rows.dims[2]; first += PIECE_TERMS) {
            int64_t count = min64(PIECE_TERMS, rows.dims[2] - first);
            Array sums = temporary_array(builder, &shape, TYPE_INT32, 0);
            if (!add_products(builder, &model, array_slice(left[i / 2].values, 2, first, count, 1),
                              array_slice(right[i % 2].values, 2, first, count, 1), sums))
                return false;
            PUSH(builder->scratch, &terms, (WideTerm){sums, left[i / 2].shift + right[i % 2].shift});
        }
    if (is_wide)
        add_wide_sum(builder, terms.items, terms.count, &(int64_t){0}, 1,
                     new_result(builder, output_of(op), TYPE_INT64, &order));
    else
        set_array(builder, output_of(op), int32_total(builder, &terms));
    return true;
}

bool lower_tosa_matmul(Builder *builder, const Operator *op, const Rescaling *rescaling) {
    AxisOrder order = natural_order();
    Array rows = ordered_array(builder, input_of(builder, op, 0), &order);
    Array weights = array_permute(tosa_array(builder, input_of(builder, op, 1)), (int[]){0, 2, 1});
    rows.zero_point = (int32_t)constant_input(builder, op, 2, 0);
    weights.zero_point = (int32_t)constant_input(builder, op, 3, 0);
    if (tensor_at(builder, rescaling->tensor)->type != rescaling->type || rows.dims[2] > PIECE_TERMS)
        return rescaling->tensor == output_of(op) && add_products_in_steps(builder, op, rows, weights);
    ChannelScale *records;
    Part model = weighted_model(builder, rescaling, weights.dims[1], &records);
    return add_products(builder, &model, rows, weights, rescaled_result(builder, rescaling, &order));
}
