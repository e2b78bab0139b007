// Functions of one tensor that is wider than a byte: RESCALE, CAST, CLAMP and TABLE.
#include "common/base/integers.h"
#include "compiler/import/tosa/lowerings.h"
#include "compiler/ir/filters.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/portable_logic.h"
#include "compiler/legalise/wide.h"

enum { SEGMENTS = TOSA_TABLE_16_ENTRIES - 1, FRACTION_BITS = 7 };

OrderedOperands ordered_operands(Builder *builder, const Operator *op) {
    int count = tosa_elementwise_operands(op->code), tensors[3] = {0};
    for (int i = 0; i < count; i++)
        tensors[i] = input_of(builder, op, i);
    OrderedOperands operands = {.order = op->attributes->per_channel ? natural_order()
                                                                     : common_order(builder, tensors, count)};
    for (int i = 0; i < count; i++)
        operands.inputs[i] = ordered_array(builder, tensors[i], &operands.order);
    return operands;
}

// With 32-bit operands the output unit only shifts, so the multiplier is an operand.
void add_scaling(Builder *builder, Array input, Scale scale, Rounding rounding, Array output) {
    Part model = pointwise_model(OPERATION_AVERAGE_POOL, output.type);
    model.arithmetic.scale = scale_is_unit(scale) ? UNIT_SCALE : scale;
    model.arithmetic.rounding = rounding;
    if (input.type == TYPE_INT32)
        int32_finish(builder, OPERATION_MUL, input, int32_constant(builder, (int32_t)scale.multiplier), scale.shift,
                     &model.arithmetic, output);
    else
        add_pointwise(builder, &model, input, NULL, output);
}

// A depthwise convolution has a scale for each channel. False if the last axis does not become its depth.
static bool add_depthwise_scaling(Builder *builder, Array input, const Rescaling *rescaling, Array output) {
    int32_t depth = (int32_t)rescaling->count;
    if (type_bytes(input.type) > 2 || depth > target_limits(builder)->extent)
        return false;
    ChannelScale *records;
    Part model = weighted_model(builder, rescaling, depth, &records);
    model.kind = OPERATION_DEPTHWISE;
    model.filter = filter_of_value(builder->arena, (Filter){depth, 1, 1, 1, NULL}, 1);
    Checkpoint start = builder_checkpoint(builder);
    int first = builder->program->parts.count;
    add_pointwise(builder, &model, input, NULL, output);
    if (builder->program->parts.items[first].output.extent.depth == depth)
        return true;
    builder_roll_back(builder, start);
    return false;
}

// An elementwise operation has one shift, so each run of channels that share theirs goes on its own.
static void add_channel_scaling(Builder *builder, Array input, const Rescaling *rescaling, Array output) {
    int32_t *multipliers = NEW_ARRAY(builder->arena, int32_t, rescaling->count), last = input.rank - 1;
    Part model = pointwise_model(OPERATION_MUL, output.type);
    model.arithmetic.rounding = rescaling->rounding;
    if (type_bytes(input.type) <= 2)
        input = widened(builder, input, TYPE_INT32);
    for (int64_t first = 0, end = 0; first < rescaling->count; first = end) {
        int shift = rescaling->scales[first].shift;
        for (; end < rescaling->count && rescaling->scales[end].shift == shift; end++)
            multipliers[end] = (int32_t)rescaling->scales[end].multiplier;
        int32_finish(builder, OPERATION_MUL, array_slice(input, last, first, end - first, 1),
                     int32_vector(builder, multipliers + first, end - first), shift, &model.arithmetic,
                     array_slice(output, last, first, end - first, 1));
    }
}

// With its zero point. The NPU's parts have no uint16.
static Array rescale_input(Builder *builder, const Operator *op, Array input) {
    int32_t zero_point = (int32_t)constant_input(builder, op, RESCALE_INPUT_ZERO, 0);
    input.type = tosa_rescaled_type(input.type, op->attributes->input_unsigned);
    input.zero_point = type_min(input.type) ? zero_point : zero_point & (int32_t)type_max(input.type);
    if (input.type != TYPE_UINT16)
        return input;
    Array offset = int32_constant(builder, input.zero_point);
    input.type = TYPE_INT16;
    input.zero_point = 0;
    return int32_sub(builder, zero_extended(builder, input), offset);
}

bool lower_tosa_rescale(Builder *builder, const Operator *op) {
    Rescaling rescaling = rescaling_of(builder, op);
    OrderedOperands operands = ordered_operands(builder, op);
    Array input = rescale_input(builder, op, operands.inputs[0]);
    bool is_uint16 = rescaling.type == TYPE_UINT16;
    if (is_uint16) { // it is made as the int16 that is 32768 less
        rescaling.type = TYPE_INT16;
        rescaling.zero_point += INT16_MIN;
    }
    Array output = temporary_array(builder, &input, rescaling.type, rescaling.zero_point);
    if (input.type == TYPE_INT64)
        add_scaling(builder, wide_scaled(builder, input, rescaling.scales, rescaling.count), UNIT_SCALE, ROUND_NATURAL,
                    output);
    else if (rescaling.count == 1)
        add_scaling(builder, input, rescaling.scales[0], rescaling.rounding, output);
    else if (!add_depthwise_scaling(builder, input, &rescaling, output))
        add_channel_scaling(builder, input, &rescaling, output);
    if (is_uint16) {
        output.zero_point = INT16_MIN;
        output = low_bits(builder, widened(builder, output, TYPE_INT32), TYPE_INT16);
    }
    output.type = tensor_at(builder, output_of(op))->type;
    set_ordered(builder, output_of(op), output, &operands.order);
    return true;
}

bool lower_tosa_cast(Builder *builder, const Operator *op) {
    OrderedOperands operands = ordered_operands(builder, op);
    Array input = operands.inputs[0], result = input;
    DataType type = tensor_at(builder, output_of(op))->type;
    if (type == TYPE_BOOL)
        result = compared(builder, COMPARE_UNEQUAL, input, scalar_array(builder, input.type, 0));
    else if (type_bytes(type) > type_bytes(input.type))
        result = widened(builder, input, type);
    else if (type != input.type)
        result = low_bits(builder, input, type);
    set_ordered(builder, output_of(op), result, &operands.order);
    return true;
}

bool lower_tosa_clamp(Builder *builder, const Operator *op) {
    OrderedOperands operands = ordered_operands(builder, op);
    Part model = pointwise_model(OPERATION_AVERAGE_POOL, operands.inputs[0].type);
    model.arithmetic.min = op->attributes->min;
    model.arithmetic.max = op->attributes->max;
    add_pointwise(builder, &model, operands.inputs[0], NULL,
                  new_result(builder, output_of(op), operands.inputs[0].type, &operands.order));
    return true;
}

// The NPU's table has a base and a slope for each segment, and gives base + slope * fraction / 128, rounded.
static Array looked_up(Builder *builder, Array input, const int16_t *segments) {
    Part model = pointwise_model(OPERATION_AVERAGE_POOL, TYPE_INT16);
    model.arithmetic.function = FUNCTION_TABLE;
    model.table = (Bytes){(const uint8_t *)segments, sizeof(int16_t[2 * SEGMENTS])};
    Array result = temporary_array(builder, &input, TYPE_INT16, 0);
    add_pointwise(builder, &model, input, NULL, result);
    return result;
}

// That is TOSA's TABLE with the RESCALE that drops its 7 bits of fraction.
bool lower_narrow_table(Builder *builder, const Operator *op, const Rescaling *rescaling) {
    Scale scale = rescaling->scales[0];
    if (!value_of(builder, input_of(builder, op, 1))->constant || rescaling->count > 1 ||
        rescaling->type != TYPE_INT16 || rescaling->rounding != ROUND_NATURAL ||
        (uint64_t)scale.multiplier << FRACTION_BITS != UINT64_C(1) << scale.shift)
        return false;
    int16_t *segments = NEW_ARRAY(builder->arena, int16_t, 2 * SEGMENTS);
    for (int i = 0; i < SEGMENTS; i++) {
        int64_t base = constant_input(builder, op, 1, i), slope = constant_input(builder, op, 1, i + 1) - base;
        if (slope < INT16_MIN || slope > INT16_MAX)
            return false;
        segments[2 * i] = (int16_t)base;
        segments[2 * i + 1] = (int16_t)slope;
    }
    OrderedOperands operands = ordered_operands(builder, op);
    set_ordered(builder, rescaling->tensor, looked_up(builder, operands.inputs[0], segments), &operands.order);
    return true;
}

// With its fraction, the result is a weighted sum of the two ends of a segment, and each factor is a look-up.
bool lower_tosa_table(Builder *builder, const Operator *op) {
    if (!value_of(builder, input_of(builder, op, 1))->constant)
        return lower_computed_table(builder, op);
    OrderedOperands operands = ordered_operands(builder, op);
    Part multiply = pointwise_model(OPERATION_MUL, TYPE_INT32);
    Array terms[2];
    for (int end = 0; end < 2; end++) {
        int16_t *points = NEW_ARRAY(builder->arena, int16_t, 2 * SEGMENTS),
                *ramp = NEW_ARRAY(builder->arena, int16_t, 2 * SEGMENTS);
        for (int i = 0; i < SEGMENTS; i++) {
            points[2 * i] = (int16_t)constant_input(builder, op, 1, i + end);
            ramp[2 * i] = end ? 0 : 1 << FRACTION_BITS;
            ramp[2 * i + 1] = end ? 1 << FRACTION_BITS : -(1 << FRACTION_BITS);
        }
        Array values = looked_up(builder, operands.inputs[0], points),
              weights = looked_up(builder, operands.inputs[0], ramp);
        terms[end] = temporary_array(builder, &values, TYPE_INT32, 0);
        add_pointwise(builder, &multiply, values, &weights, terms[end]);
    }
    set_ordered(builder, output_of(op), int32_add(builder, terms[0], terms[1]), &operands.order);
    return true;
}
