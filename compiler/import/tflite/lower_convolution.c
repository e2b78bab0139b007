// lower-convolution: CONV_2D, DEPTHWISE_CONV_2D and TRANSPOSE_CONV.
#include "common/base/integers.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/pad.h"
#include "compiler/import/tflite/weighted.h"
#include "compiler/ir/filters.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/window.h"

// The hardware pads with the input's zero point. Another value can take its place if the bias makes up the difference.
static void move_zero_point(Arena *arena, Part *part, int32_t zero_point) {
    int32_t channels = part->filter->outputs;
    ChannelScale *scales = arena_copy(arena, part->scales, sizeof *scales * channels);
    for (int32_t c = 0; c < channels; c++) {
        WeightSums sums = filter_sums(part->filter, c);
        scales[c].bias += (zero_point - part->input.zero_point) * (sums.positive + sums.negative);
    }
    part->scales = scales;
    part->input.zero_point = zero_point;
}

// Sets the part's input and windows, and returns the batch that the input is the first image of.
static Array set_input(Builder *builder, const Operator *op, Part *part, const Array *weights) {
    const Options *options = &op->options;
    Array whole = tensor_array(builder, op->inputs.items[0]);
    Window *y = &part->arithmetic.y, *x = &part->arithmetic.x;
    *y = sliding_window(options->padding, whole.dims[1], part->output.extent.height, weights->dims[1],
                        options->stride_h, options->dilation_h);
    *x = sliding_window(options->padding, whole.dims[2], part->output.extent.width, weights->dims[2], options->stride_w,
                        options->dilation_w);
    PaddedImages padded = read_past_pads(builder, op->inputs.items[0]);
    bool other_value = has_borders(&padded) && padded.value != whole.zero_point;
    bool pads_too = options->padding == PADDING_SAME && (y->taps > 1 || x->taps > 1);
    if (other_value && (pads_too || !part->filter)) {
        part->input = first_image(&whole);
        return whole;
    }
    part->input = first_image(&padded.images);
    y->pad_before += padded.before[AXIS_Y];
    x->pad_before += padded.before[AXIS_X];
    if (other_value)
        move_zero_point(builder->arena, part, padded.value);
    return padded.images;
}

// Each group is a matrix product of its gathered taps and its weights, which are dense.
static bool add_computed_convolution(Builder *builder, Part whole, Array weights, int32_t groups) {
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        Window *window = part_window(&whole, axis);
        int32_t covered = window_inputs(window, view_length(&whole.output, axis));
        window->pad_after = (int32_t)max64(0, covered - view_length(&whole.input, axis));
    }
    if (!can_gather_taps(&whole))
        return GIVE_UP(builder, "its weights are computed and its windows too many to copy; make the weights constant");
    part_store_padding(builder, &whole, (Margins){0}, (Margins){0});
    int64_t pixels = (int64_t)whole.output.extent.height * whole.output.extent.width;
    int64_t channels = weights.dims[0] / groups, depth = array_elements(&weights) / weights.dims[0];
    Array filters = array_reshape(weights, 2, (int64_t[]){weights.dims[0], depth});
    Array outputs = array_reshape(view_array(whole.output), 2, (int64_t[]){pixels, weights.dims[0]});
    for (int32_t group = 0; group < groups; group++) {
        Part part = whole;
        part.input = view_channels(whole.input, group * weights.dims[3], weights.dims[3]);
        part.scales += group * channels;
        Array taps = array_reshape(gather_taps(builder, &part), 2, (int64_t[]){pixels, depth});
        if (!add_tflite_product(builder, &part, taps, array_slice(filters, 0, group * channels, channels, 1),
                                array_slice(outputs, 1, group * channels, channels, 1)))
            return false;
    }
    return true;
}

// All but the part's input, output and windows.
static bool start_convolution(Builder *builder, const Operator *op, Part *part, Array *weights) {
    *weights = weights_array(builder, op);
    if (op->code == OP_DEPTHWISE_CONV_2D)
        *weights = array_permute(*weights, (int[]){3, 1, 2, 0});
    return weighted_part(builder, op, weights->dims[0], part) &&
           (!operator_input(graph_of(builder), op, 1)->data || part_load_filter(builder, op, weights, part));
}

static bool add_convolution(Builder *builder, Part part, Array inputs, Array weights, Array outputs) {
    int32_t groups = (int32_t)(inputs.dims[3] / weights.dims[3]);

    // Without a window down the height, a batch is one tall image.
    const Window *y = &part.arithmetic.y;
    if (y->taps == 1 && y->stride == 1 && y->pad_before == 0 && inputs.dims[1] == outputs.dims[1]) {
        part.input.extent.height = part.output.extent.height = (int32_t)(outputs.dims[0] * outputs.dims[1]);
        outputs.dims[0] = 1;
    }
    // One copy of computed weights serves every image, even if the weights are the images themselves.
    if (!part.filter) {
        Array scattered = weights;
        weights = temporary_array(builder, &scattered, scattered.type, scattered.zero_point);
        add_copy(builder, scattered, weights);
    }
    Checkpoint start = builder_checkpoint(builder);
    if (!(part.filter ? add_grouped_window(builder, &part, groups)
                      : add_computed_convolution(builder, part, weights, groups)))
        return false;
    repeat_for_batch(builder, start, &inputs, &outputs);
    return true;
}

bool lower_convolution(Builder *builder, const Operator *op) {
    Array weights, outputs = tensor_array(builder, op->outputs.items[0]);
    Part part;
    if (!start_convolution(builder, op, &part, &weights))
        return false;
    part.output = first_image(&outputs);
    Array inputs = set_input(builder, op, &part, &weights);
    return add_convolution(builder, part, inputs, weights, outputs);
}

bool add_dilated_convolution(Builder *builder, const Operator *op, const Dilation *dilation) {
    Array weights;
    Part part;
    if (!start_convolution(builder, op, &part, &weights))
        return false;
    part.input = first_image(&dilation->input.images);
    part.output = first_image(&dilation->outputs);
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        Window *window = part_window(&part, axis);
        window->taps = (int32_t)weights.dims[1 + axis];
        window->dilation = dilation->factors[axis];
        window->pad_before = dilation->pad_before[axis] + dilation->input.before[axis];
    }
    return add_convolution(builder, part, dilation->input.images, weights, dilation->outputs);
}

// TFLite pads as the convolution that this one is the transpose of.
static Window forward_window(PaddingMode mode, int32_t outputs, int32_t taps, int32_t stride) {
    return sliding_window(mode, outputs, (int32_t)divide_up(outputs, stride), taps, stride, 1);
}

bool lower_transpose_convolution(Builder *builder, const Operator *op) {
    if (!operator_input(graph_of(builder), op, 1)->data)
        return GIVE_UP(builder, "its weights are computed while the network runs; make them constant");
    Array weights = weights_array(builder, op), inputs = tensor_array(builder, op->inputs.items[2]);
    Array outputs = tensor_array(builder, op->outputs.items[0]);
    Part whole;
    if (!weighted_part(builder, op, weights.dims[0], &whole) || !part_load_filter(builder, op, &weights, &whole))
        return false;
    whole.input = first_image(&inputs);
    whole.output = first_image(&outputs);
    Window y = forward_window(op->options.padding, outputs.dims[1], weights.dims[1], op->options.stride_h);
    Window x = forward_window(op->options.padding, outputs.dims[2], weights.dims[2], op->options.stride_w);

    Checkpoint start = builder_checkpoint(builder);
    if (!add_transposed_window(builder, &whole, y, x))
        return false;
    repeat_for_batch(builder, start, &inputs, &outputs);
    return true;
}
