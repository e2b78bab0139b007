// The convolutions and MATMUL, with the RESCALE that follows as their scale records.
#include "common/base/integers.h"
#include "compiler/import/tosa/lowerings.h"
#include "compiler/ir/filters.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/product.h"
#include "compiler/legalise/window.h"

#include <stdlib.h>

// `weights` is a constant, seen as outputs, height, width and inputs.
static const Filter *filter_of(Builder *builder, const Array *weights) {
    const int64_t *dims = weights->dims, *strides = weights->strides;
    const int8_t *data = (const int8_t *)builder->program->buffers.items[weights->buffer].constant + weights->offset;
    int16_t *to;
    const Filter *filter = filter_new(builder->arena, (Filter){dims[0], dims[1], dims[2], dims[3], NULL}, &to);
    for (int64_t output = 0; output < dims[0]; output++)
        for (int64_t y = 0; y < dims[1]; y++)
            for (int64_t x = 0; x < dims[2]; x++) {
                const int8_t *from = data + output * strides[0] + y * strides[1] + x * strides[2];
                for (int64_t c = 0; c < dims[3]; c++)
                    *to++ = (int16_t)(from[c * strides[3]] - weights->zero_point);
            }
    return filter;
}

// Also chooses the narrowest accumulator that no input can overflow.
static bool load_filter(Builder *builder, const Array *weights, const Array *input, Part *part) {
    part->filter = filter_of(builder, weights);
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

// A CONV part with scale records, but no bias, views, windows or filter yet.
static Part weighted_model(Builder *builder, const Rescaling *rescaling, int64_t channels, ChannelScale **records) {
    Part part = pointwise_model(OPERATION_CONV, rescaling->type);
    part.scales = *records = NEW_ARRAY(builder->arena, ChannelScale, channels);
    for (int64_t c = 0; c < channels; c++)
        (*records)[c].scale = rescaling->scales[rescaling->count > 1 ? c : 0];
    part.arithmetic.global_scale = false;
    part.arithmetic.rounding = rescaling->rounding;
    return part;
}

static bool is_stored_int48(Builder *builder, const Rescaling *rescaling) {
    return tensor_at(builder, rescaling->tensor)->type == TYPE_INT64 && rescaling->type != TYPE_INT64 &&
           !GIVE_UP(builder, "the NPU cannot store its int48 sums; follow it directly with a RESCALE");
}

// A CONV3D is a CONV2D for each output plane, on a copy that has the planes under its taps side by side as channels.
static Array gather_planes(Builder *builder, const Operator *op, Array input, int64_t taps, int64_t planes) {
    const TosaAttributes *attributes = op->attributes;
    Array padded = input;
    padded.dims[1] += attributes->pad[0] + attributes->pad[1];
    if (padded.dims[1] > input.dims[1]) {
        padded = temporary_array(builder, &padded, input.type, input.zero_point);
        add_bordered_copy(builder, input, padded, (int64_t[]){0, attributes->pad[0], 0, 0, 0}, input.zero_point);
    }
    Array under = array_insert_axis(array_slice(padded, 1, 0, planes, attributes->stride[0]), 4, taps);
    under.strides[4] = padded.strides[1] * attributes->dilation[0];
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

bool lower_tosa_convolution(Builder *builder, const Operator *op, const Rescaling *rescaling) {
    if (is_stored_int48(builder, rescaling))
        return false;
    AxisOrder order = natural_order();
    Array inputs = ordered_array(builder, input_of(builder, op, 0), &order), weights = convolution_weights(builder, op);
    inputs.zero_point = (int32_t)constant_input(builder, op, CONV_INPUT_ZERO, 0);
    ChannelScale *records;
    Part part = weighted_model(builder, rescaling, weights.dims[0], &records);
    int bits = target_dialect(builder)->bias_bits;
    int64_t biases = shape_elements(&operator_input(tosa_graph(builder), op, CONV_BIAS)->shape);
    for (int64_t c = 0; c < weights.dims[0]; c++) {
        records[c].bias = constant_input(builder, op, CONV_BIAS, c % biases);
        if (records[c].bias < -(INT64_C(1) << (bits - 1)) || records[c].bias >= INT64_C(1) << (bits - 1))
            return GIVE_UP(builder, "the bias of channel %d needs more than %d bits; give its weights a larger scale",
                           (int)c, bits);
    }
    Array outputs = rescaled_result(builder, rescaling, &order);
    if (op->code == TOSA_CONV3D) {
        const int64_t *dims = outputs.dims;
        inputs = gather_planes(builder, op, inputs, weights.dims[3] / inputs.dims[4], dims[1]);
        outputs = array_reshape(outputs, 4, (int64_t[]){dims[0] * dims[1], dims[2], dims[3], dims[4]});
    }
    return load_filter(builder, &weights, &inputs, &part) && add_images(builder, op, part, inputs, outputs);
}

bool add_matrix_product(Builder *builder, const Part *model, Array rows, Array weights, Array output) {
    if (!builder->program->buffers.items[weights.buffer].constant || weights.type != TYPE_INT8)
        return add_computed_product(builder, model, rows, weights, output);
    Part part = *model;
    weights = array_insert_axis(array_insert_axis(weights, 1, 1), 1, 1);
    return load_filter(builder, &weights, &rows, &part) &&
           add_weighted_rows(builder, &part, rows, output, (int32_t)rows.dims[0]);
}

static Array matrix_at(Array batch, int64_t index) {
    return array_drop_axis(array_slice(batch, 0, index, 1, 1), 0);
}

bool lower_tosa_matmul(Builder *builder, const Operator *op, const Rescaling *rescaling) {
    if (is_stored_int48(builder, rescaling))
        return false;
    AxisOrder order = natural_order();
    Array rows = ordered_array(builder, input_of(builder, op, 0), &order);
    Array weights = array_permute(tosa_array(builder, input_of(builder, op, 1)), (int[]){0, 2, 1});
    rows.zero_point = (int32_t)constant_input(builder, op, 2, 0);
    weights.zero_point = (int32_t)constant_input(builder, op, 3, 0);
    ChannelScale *records;
    Part model = weighted_model(builder, rescaling, weights.dims[1], &records);
    Array output = rescaled_result(builder, rescaling, &order);
    for (int64_t i = 0; i < output.dims[0]; i++)
        if (!add_matrix_product(builder, &model, matrix_at(rows, i), matrix_at(weights, i), matrix_at(output, i)))
            return false;
    return true;
}
