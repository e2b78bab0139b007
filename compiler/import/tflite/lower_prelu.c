// PRELU, and LEAKY_RELU in int16. Each is one line above the zero point and another below it. Where one line is on top
// wherever it counts, the result is their maximum, or minimum. Otherwise it is the sum of the two halves.
#include "common/base/integers.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/ir/filters.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/product.h"

#include "compiler/import/tflite/quantisation.h"
#include "compiler/legalise/pointwise.h"
#include <math.h>

typedef struct {
    Array input, slopes, output;
    Scale above, below; // `below` applies to input * slope
    View input_view, output_view;
} TwoLines;

// What the slopes allow.
typedef struct {
    bool maximum, minimum, never_negative;
} Shortcuts;

static int64_t stored(const TwoLines *lines, int64_t value, Scale scale) {
    DataType type = lines->output.type;
    return clamp64(scale_apply(value, scale) + lines->output.zero_point, type_min(type), type_max(type));
}

static void try_slope(const TwoLines *lines, int64_t slope, Shortcuts *shortcuts) {
    const Array *input = &lines->input;
    shortcuts->never_negative &= slope >= 0;
    for (int64_t x = type_min(input->type) - input->zero_point; x <= type_max(input->type) - input->zero_point; x++) {
        int64_t lead = stored(lines, x, lines->above) - stored(lines, x * slope, lines->below);
        lead = x < 0 ? -lead : lead; // of the line that counts
        shortcuts->maximum &= lead >= 0;
        shortcuts->minimum &= lead <= 0;
    }
}

// Each line moves one way as the slope grows, so the least and the greatest slope decide.
static Shortcuts find_shortcuts(const Builder *builder, const TwoLines *lines) {
    const void *slopes = builder->program->buffers.items[lines->slopes.buffer].constant;
    if (!slopes)
        return (Shortcuts){0};
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (int64_t i = 0, count = array_elements(&lines->slopes); i < count; i++) {
        least = min64(least, integer_load(slopes, lines->slopes.type, i));
        greatest = max64(greatest, integer_load(slopes, lines->slopes.type, i));
    }
    Shortcuts shortcuts = {true, true, true};
    try_slope(lines, least - lines->slopes.zero_point, &shortcuts);
    try_slope(lines, greatest - lines->slopes.zero_point, &shortcuts);
    return shortcuts;
}

static Array upper_line(Builder *builder, const TwoLines *lines, bool only_its_half) {
    if (!only_its_half && scale_is_unit(lines->above) && lines->input.zero_point == lines->output.zero_point)
        return lines->input;
    Array line = temporary_array(builder, &lines->input, lines->output.type, lines->output.zero_point);
    Part model = pointwise_model(OPERATION_AVERAGE_POOL, line.type);
    model.arithmetic.scale = lines->above;
    model.arithmetic.min = only_its_half ? line.zero_point : model.arithmetic.min;
    add_pointwise(builder, &model, lines->input, NULL, line);
    return line;
}

static Array lower_line(Builder *builder, const TwoLines *lines, Array input, bool only_below_zero) {
    Array line = temporary_array(builder, &lines->output, lines->output.type, lines->output.zero_point);
    Part model = pointwise_model(OPERATION_MUL, line.type);
    model.arithmetic.scale = lines->below;
    model.arithmetic.max = only_below_zero ? line.zero_point : model.arithmetic.max;
    add_quantised_product(builder, &model, input, lines->slopes, line);
    return line;
}

static Array lower_half(Builder *builder, Array input) {
    Array half = temporary_array(builder, &input, input.type, input.zero_point);
    Part model = pointwise_model(OPERATION_MAX_POOL, input.type);
    model.arithmetic.max = input.zero_point;
    add_pointwise(builder, &model, input, NULL, half);
    return half;
}

static void add_elementwise_lines(Builder *builder, const TwoLines *lines, Shortcuts shortcuts) {
    bool is_sum = !shortcuts.maximum && !shortcuts.minimum;
    Array source = is_sum && !shortcuts.never_negative ? lower_half(builder, lines->input) : lines->input;
    Array below = lower_line(builder, lines, source, is_sum && shortcuts.never_negative);
    Array above = upper_line(builder, lines, is_sum);
    Part model = pointwise_model(is_sum              ? OPERATION_ADD
                                 : shortcuts.maximum ? OPERATION_MAX
                                                     : OPERATION_MIN,
                                 lines->output.type);
    add_pointwise(builder, &model, above, &below, lines->output);
}

// Whether rounding treats the products with this slope and with its opposite alike, as it does but for rare ties.
static bool rounds_evenly(const TwoLines *lines, int64_t slope) {
    for (int64_t x = type_min(lines->input.type) - lines->input.zero_point; x < 0; x++)
        if (scale_apply(x * slope, lines->below) != -scale_apply(x * -slope, lines->below))
            return false;
    return true;
}

// With a slope for each channel, the halves can be neighbouring pixels, which a depthwise convolution sums faster than
// ADD. The lower half takes the slopes' magnitudes, so that a clamp cuts it off, and the sum puts the signs back.
static bool add_interleaved_halves(Builder *builder, const TwoLines *lines) {
    const void *slopes = builder->program->buffers.items[lines->slopes.buffer].constant;
    View input = lines->input_view, output = lines->output_view;
    Extent extent = output.extent;
    if (!slopes || type_bytes(input.type) > 1 || lines->slopes.rank == 0 ||
        array_elements(&lines->slopes) != extent.depth || lines->slopes.dims[lines->slopes.rank - 1] != extent.depth ||
        array_elements(&lines->input) != array_elements(&lines->output) ||
        max64(max64(extent.height, 2 * (int64_t)extent.width), extent.depth) > target_limits(builder)->extent)
        return false;
    View both = temporary_view(builder, (Extent){extent.height, 2 * extent.width, extent.depth}, TYPE_INT8, INT8_MIN);
    Part upper = new_part(OPERATION_AVERAGE_POOL, input, view_along(both, AXIS_X, (Run){0, extent.width, 2}));
    Part lower = new_part(OPERATION_DEPTHWISE, input, view_along(both, AXIS_X, (Run){1, extent.width, 2}));
    Part sum = new_part(OPERATION_DEPTHWISE, both, output);
    upper.arithmetic.scale = lines->above;
    lower.arithmetic.scale = lines->below;
    lower.output.zero_point = INT8_MAX;
    sum.arithmetic.x.taps = sum.arithmetic.x.stride = 2;

    int16_t *magnitudes, *signs;
    part_set_depthwise(builder->arena, &lower,
                       filter_new(builder->arena, (Filter){extent.depth, 1, 1, 1, NULL}, &magnitudes), 0);
    part_set_depthwise(builder->arena, &sum, filter_new(builder->arena, (Filter){extent.depth, 1, 2, 1, NULL}, &signs),
                       0);
    ChannelScale *records = NEW_ARRAY(builder->arena, ChannelScale, extent.depth);
    for (int32_t c = 0; c < extent.depth; c++) {
        int64_t slope = integer_load(slopes, lines->slopes.type, c) - lines->slopes.zero_point,
                sign = slope < 0 ? -1 : 1;
        if (slope < 0 && !rounds_evenly(lines, slope))
            return false;
        magnitudes[c] = (int16_t)(sign * slope);
        signs[2 * c] = 1;
        signs[2 * c + 1] = (int16_t)sign;
        records[c] = (ChannelScale){sign * (both.zero_point - lower.output.zero_point), UNIT_SCALE};
    }
    sum.scales = records;
    add_part(builder, &upper);
    add_part(builder, &lower);
    add_part(builder, &sum);
    return true;
}

static bool add_route(Builder *builder, const void *job, int route) {
    const TwoLines *lines = job;
    Shortcuts shortcuts = find_shortcuts(builder, lines);
    if (route > 0)
        return !shortcuts.maximum && !shortcuts.minimum && add_interleaved_halves(builder, lines);
    add_elementwise_lines(builder, lines, shortcuts);
    return true;
}

static bool add_lines(Builder *builder, const TwoLines *lines, int64_t steepest) {
    int64_t widest = largest_offset(lines->input.type, lines->input.zero_point);
    if (scale_overflows(lines->above, widest) || scale_overflows(lines->below, widest * steepest))
        return GIVE_UP_ON_SCALE(builder);
    return add_cheapest(builder, add_route, lines, 2);
}

static TwoLines read_lines(Builder *builder, const Operator *op, Array slopes, float slope_scale) {
    float input = tensor_scale(operator_input(graph_of(builder), op, 0)),
          output = tensor_scale(operator_output(graph_of(builder), op, 0));
    return (TwoLines){tensor_array(builder, op->inputs.items[0]),    slopes,
                      tensor_array(builder, op->outputs.items[0]),   scale_from_real(input / output),
                      scale_from_real(input * slope_scale / output), tensor_view(builder, op->inputs.items[0]),
                      tensor_view(builder, op->outputs.items[0])};
}

bool lower_prelu(Builder *builder, const Operator *op) {
    float slope_scale = tensor_scale(operator_input(graph_of(builder), op, 1));
    if (slope_scale < 0)
        return GIVE_UP(builder, "the scale of its slopes is negative; quantise the model again");
    TwoLines lines = read_lines(builder, op, tensor_array(builder, op->inputs.items[1]), slope_scale);
    return add_lines(builder, &lines, largest_offset(lines.slopes.type, lines.slopes.zero_point));
}

bool lower_leaky_relu(Builder *builder, const Operator *op) {
    float alpha = op->options.alpha;
    TwoLines lines = read_lines(builder, op, scalar_array(builder, TYPE_INT16, alpha < 0 ? -1 : 1), fabsf(alpha));
    if (alpha < 0 || !scale_is_unit(lines.above) || lines.below.shift < 31)
        return add_lines(builder, &lines, 1);
    Part model = pointwise_model(OPERATION_LRELU, lines.output.type);
    model.arithmetic.scale = lines.below;
    add_pointwise(builder, &model, lines.input, NULL, lines.output);
    return true;
}
