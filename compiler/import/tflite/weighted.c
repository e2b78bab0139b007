#include "compiler/import/tflite/weighted.h"

#include "common/graph/weights.h"
#include "compiler/import/tflite/quantisation.h"
#include "compiler/ir/filters.h"
#include "compiler/legalise/product.h"

#include <math.h>
#include <stdlib.h>

static bool is_convolution(const Operator *op) {
    return op->code != OP_FULLY_CONNECTED && op->code != OP_BATCH_MATMUL;
}

// Some converters leave negative scales. The NPU's multipliers have no sign, so it moves to the weights and the bias.
static float weight_scale(const Tensor *weights, int64_t channel) {
    return weights->quantisation.scales[weights->quantisation.count > 1 ? channel : 0];
}

static bool check_types(Builder *builder, const Operator *op, const Tensor *input, const Tensor *weights) {
    const Tensor *output = operator_output(graph_of(builder), op, 0);
    bool is_16x16 = op->code == OP_BATCH_MATMUL && input->type == TYPE_INT16 && weights->type == TYPE_INT16;
    if (weights->type != (input->type == TYPE_INT16 ? TYPE_INT8 : input->type) && !is_16x16)
        return GIVE_UP(builder, "it has %s input, %s weights and %s output; quantise the whole network one way",
                       type_name(input->type), type_name(weights->type), type_name(output->type));
    if (!input->quantisation.count || !weights->quantisation.count || !output->quantisation.count)
        return GIVE_UP(builder, "its input, weights or output have no scale; quantise the whole network");

    for (int i = 0; i < weights->quantisation.count; i++)
        if (weight_scale(weights, i) < 0 && (input->type == TYPE_INT16 || !weights->data))
            return GIVE_UP(builder, "its weights have a negative scale; quantise them again");
    if (input->type == TYPE_INT16 && (tensor_zero_point(input) || tensor_zero_point(output)))
        return GIVE_UP(builder, "its int16 tensors have a zero point; quantise them symmetrically");
    return true;
}

// TFLite's kernels differ in whether the first product is taken in float.
static double channel_factor(const Operator *op, const Tensor *input, const Tensor *weights, const Tensor *output,
                             int32_t channel) {
    float scale = weight_scale(weights, channel);
    bool in_double = weights->quantisation.count > 1 || (is_convolution(op) && input->type != TYPE_UINT8);
    double product = in_double ? (double)tensor_scale(input) * scale : (double)(tensor_scale(input) * scale);
    return product / tensor_scale(output);
}

Array weights_array(Builder *builder, const Operator *op) {
    Array weights = tensor_array(builder, op->inputs.items[1]);
    weights.zero_point = weights_zero_point(op->code, operator_input(graph_of(builder), op, 1));
    return weights;
}

bool weighted_part(Builder *builder, const Operator *op, int32_t channels, Part *part) {
    int position = op->code == OP_TRANSPOSE_CONV ? 2 : 0;
    const Tensor *input = operator_input(graph_of(builder), op, position),
                 *weights = operator_input(graph_of(builder), op, 1);
    const Tensor *output = operator_output(graph_of(builder), op, 0);
    const Tensor *bias = operator_input(graph_of(builder), op, op->code == OP_TRANSPOSE_CONV ? 3 : 2);
    if (!check_types(builder, op, input, weights))
        return false;
    if (bias && !bias->data)
        return GIVE_UP(builder, "its bias is computed while the network runs; make it constant, or use an ADD");
    *part = new_part(OPERATION_CONV, tensor_view(builder, op->inputs.items[position]),
                     tensor_view(builder, op->outputs.items[0]));
    if (!set_activation_range(&part->arithmetic, op->options.activation, output))
        return GIVE_UP(builder, "its fused activation is no clamp; make that an operator of its own");

    bool sums_64_bits = input->type == TYPE_INT16 && (bias ? bias->type : op->options.bias_type) != TYPE_INT32;
    ChannelScale *scales = NEW_ARRAY(builder->arena, ChannelScale, channels);
    for (int32_t c = 0; c < channels; c++) {
        double factor = channel_factor(op, input, weights, output, c);
        Scale scale = scale_from_real(fabs(factor));
        scales[c].scale = sums_64_bits ? scale_to_15_bits(scale) : scale;
        scales[c].bias = bias ? integer_load(bias->data, bias->type, c) : 0;
        if (scales[c].bias >= INT64_C(1) << 39 || scales[c].bias < -(INT64_C(1) << 39))
            return GIVE_UP(builder, "the bias of channel %d needs more than 40 bits; give its weights a larger scale",
                           c);
        scales[c].bias *= weight_scale(weights, c) < 0 ? -1 : 1;
    }
    part->scales = scales;
    part->arithmetic.global_scale = false;
    part->arithmetic.rounding = sums_64_bits ? ROUND_NATURAL : ROUND_DOUBLE;
    return true;
}

static const Filter *filter_with_signs(Builder *builder, const Array *weights, const Tensor *tensor) {
    int16_t *row;
    const Filter *filter = filter_of_array(builder, weights, &row);
    int64_t size = filter_row_size(filter);
    for (int32_t output = 0; output < filter->outputs; output++, row += size)
        for (int64_t i = 0; weight_scale(tensor, output) < 0 && i < size; i++)
            row[i] = (int16_t)-row[i];
    return filter;
}

// Whether TFLite, which wraps at 32 bits where the NPU saturates, copes with the channel's bias and sums up to `sum`.
static bool rescales_without_wrapping(const Part *part, int32_t channel, int64_t sum) {
    ChannelScale record = part->scales[channel];
    int64_t total = sum + (record.bias < 0 ? -record.bias - 1 : record.bias); // there is one more value below 0
    if (part->arithmetic.rounding == ROUND_DOUBLE)
        return total <= INT32_MAX && !scale_overflows(record.scale, total);
    // With 64-bit sums it is the result that is cut to 32 bits, and a factor must be below 128.
    return record.scale.shift >= 8 && ldexp((double)total * record.scale.multiplier, -record.scale.shift) < INT32_MAX;
}

bool part_load_filter(Builder *builder, const Operator *op, const Array *weights, Part *part) {
    const Limits *limits = target_limits(builder);
    const Filter *filter = filter_with_signs(builder, weights, operator_input(graph_of(builder), op, 1));
    part->filter = filter;
    int64_t largest_input = largest_offset(part->input.type, part->input.zero_point);
    int64_t heaviest = filter_row_size(filter) * UINT8_MAX;
    for (int32_t output = 0; output < filter->outputs; output++) {
        if (heaviest <= limits->weight_sum && heaviest * largest_input <= INT32_MAX &&
            rescales_without_wrapping(part, output, heaviest * largest_input))
            continue;
        WeightSums sums = filter_sums(filter, output);
        int64_t weight = sums.positive - sums.negative;
        if (weight > limits->weight_sum)
            return GIVE_UP(builder, "the weights of channel %d could overflow the accumulator; split the layer in two",
                           output);
        if (!rescales_without_wrapping(part, output, weight * largest_input))
            return GIVE_UP(builder,
                           "channel %d could overflow TFLite's 32-bit sums; give its weights a larger scale, "
                           "its output a coarser one or, in int16, the layer an int64 bias",
                           output);
        // The narrow accumulator leaves the output unit faster, and more room for blocks.
        if (weight * largest_input > INT32_MAX)
            part->arithmetic.accumulator = ACCUMULATOR_INT40;
    }
    return true;
}

bool add_tflite_product(Builder *builder, const Part *model, Array rows, Array weights, Array output) {
    int64_t terms = rows.dims[1];
    int64_t largest = largest_offset(rows.type, rows.zero_point) * largest_offset(weights.type, weights.zero_point);
    for (int32_t channel = 0; terms <= MOST_COMPUTED_TERMS && channel < output.dims[1]; channel++)
        if (!rescales_without_wrapping(model, channel, terms * largest))
            return GIVE_UP(builder, "it could overflow TFLite's 32-bit sums; give its output a coarser scale");
    return add_computed_product(builder, model, rows, weights, output);
}
