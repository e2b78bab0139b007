#include "compiler/legalise/adapt.h"

#include "common/base/integers.h"
#include "compiler/ir/filters.h"
#include "compiler/ir/rewriting.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/window.h"

static void add_adapted(Builder *builder, Part part);

static bool is_curve(const Part *part) {
    return part->arithmetic.function == FUNCTION_TANH || part->arithmetic.function == FUNCTION_SIGMOID;
}

// Sends the part's results to a new buffer, and returns a part that takes them on to where they belong.
static Part divert(Builder *builder, Part *part, OperationKind kind, DataType type) {
    View between = temporary_view(builder, part->output.extent, type, 0);
    Part rest = new_part(kind, between, part->output);
    part->output = between;
    return rest;
}

static void move_clamp(Part *from, Part *to) {
    Arithmetic open = new_part(from->kind, from->input, from->output).arithmetic;
    to->arithmetic.min = from->arithmetic.min;
    to->arithmetic.max = from->arithmetic.max;
    from->arithmetic.min = open.min;
    from->arithmetic.max = open.max;
}

static bool has_clamped_curve(const Dialect *dialect, const Part *part) {
    return !dialect->has_built_in_curves && is_curve(part) &&
           (part->arithmetic.min > INT16_MIN || part->arithmetic.max < INT16_MAX);
}

// The clamp is a MAX of one operand with the least value, so that it can be a link of a chain.
static void add_curve_and_clamp(Builder *builder, Part part) {
    Part clamp = divert(builder, &part, OPERATION_MAX, TYPE_INT16);
    move_clamp(&part, &clamp);
    clamp.arithmetic.uses_scalar = true;
    clamp.arithmetic.scalar = clamp.arithmetic.min;
    add_adapted(builder, part);
    add_adapted(builder, clamp);
}

static bool has_odd_output_zero_point(const Dialect *dialect, const Part *part) {
    DataType byte = part->output.type == TYPE_UINT8 ? TYPE_UINT8 : TYPE_INT8;
    return !dialect->has_wide_zero_points &&
           (part->output.zero_point < type_min(byte) || part->output.zero_point > type_max(byte));
}

// The result is kept in 32 bits, and an ADD has the zero point as its scalar and then the output stage.
static void add_with_output_zero_point(Builder *builder, Part part) {
    Part sum = divert(builder, &part, OPERATION_ADD, TYPE_INT32);
    move_clamp(&part, &sum);
    sum.arithmetic.uses_scalar = true;
    sum.arithmetic.scalar = sum.output.zero_point;
    sum.arithmetic.function = part.arithmetic.function;
    sum.arithmetic.clip = part.arithmetic.clip;
    sum.table = part.table;
    sum.output.zero_point = 0;
    part.arithmetic.function = FUNCTION_NONE;
    part.arithmetic.clip = CLIP_OFM;
    part.table = (Bytes){0};
    add_adapted(builder, part);
    add_adapted(builder, sum);
}

static bool is_odd_input(const View *view) {
    return type_bytes(view->type) == 1
               ? view->zero_point < type_min(view->type) || view->zero_point > type_max(view->type)
               : view->zero_point != 0;
}

static bool has_odd_input_zero_point(const Dialect *dialect, const Part *part) {
    return !dialect->has_wide_zero_points &&
           (is_odd_input(&part->input) || (is_binary(part->kind) && is_odd_input(&part->input2)));
}

static bool can_drop_input_zero_point(const Part *part) {
    if (part->kind == OPERATION_MAX_POOL)
        return part->input.zero_point == part->output.zero_point;
    return has_weights(part->kind) || (part->kind == OPERATION_AVERAGE_POOL && !part_is_padded(part));
}

// What the zero point would take off each sum comes off its bias.
static void fold_input_zero_point(Builder *builder, Part *part) {
    part_store_padding(builder, part, (Margins){0}, (Margins){0});
    int32_t depth = part->output.extent.depth;
    ChannelScale *records = NEW_ARRAY(builder->arena, ChannelScale, depth);
    for (int32_t c = 0; c < depth; c++) {
        WeightSums sums = part->filter ? filter_sums(part->filter, c)
                                       : (WeightSums){(int64_t)part->arithmetic.y.taps * part->arithmetic.x.taps, 0};
        records[c] = part->scales ? part->scales[c] : (ChannelScale){0, part->arithmetic.scale};
        records[c].bias -= (sums.positive + sums.negative) * part->input.zero_point;
    }
    part->scales = records;
    part->arithmetic.global_scale = false;
}

static void add_without_input_zero_point(Builder *builder, Part part) {
    if (part.kind == OPERATION_MAX_POOL) {
        part.output.zero_point = 0;
    } else if (!part.filter && !part.scales && has_one_tap(&part.arithmetic) && part.input.type == TYPE_INT16) {
        part.kind = OPERATION_SUB;
        part.arithmetic.uses_scalar = true;
        part.arithmetic.scalar = part.input.zero_point;
    } else {
        fold_input_zero_point(builder, &part);
    }
    part.input.zero_point = 0;
    add_adapted(builder, part);
}

static bool is_backwards(const View *view, Axis axis) {
    return view_length(view, axis) > 1 && (axis == AXIS_Y ? view->stride_y : view->stride_x) < 0;
}

static bool reverses_too_much(const Dialect *dialect, const Part *part) {
    int reversals = is_backwards(&part->output, AXIS_Y) + is_backwards(&part->output, AXIS_X);
    return !dialect->has_negative_strides && reversals > !(is_elementwise(part->kind) || is_whole_part(part));
}

static View backwards(View view, Axis axis) {
    return view_along(view, axis, (Run){view_length(&view, axis) - 1, view_length(&view, axis), -1});
}

// The part writes forwards along one axis, and a copy reverses that.
static void add_and_reverse(Builder *builder, Part part) {
    View wanted = part.output;
    part.output = temporary_view(builder, wanted.extent, wanted.type, wanted.zero_point);
    View from = part.output;
    if (is_backwards(&wanted, AXIS_Y) && is_backwards(&wanted, AXIS_X) && !is_elementwise(part.kind) &&
        !is_whole_part(&part)) {
        part.output = backwards(part.output, AXIS_X);
        wanted = backwards(wanted, AXIS_X);
    }
    add_adapted(builder, part);
    from.zero_point = wanted.zero_point = 0;
    add_adapted(builder, new_part(OPERATION_MAX_POOL, from, wanted));
}

static void add_adapted(Builder *builder, Part part) {
    const Dialect *dialect = target_dialect(builder);
    if (has_odd_input_zero_point(dialect, &part) && can_drop_input_zero_point(&part))
        add_without_input_zero_point(builder, part);
    else if (has_odd_output_zero_point(dialect, &part))
        add_with_output_zero_point(builder, part);
    else if (has_clamped_curve(dialect, &part))
        add_curve_and_clamp(builder, part);
    else if (reverses_too_much(dialect, &part))
        add_and_reverse(builder, part);
    else
        add_part(builder, &part);
}

static bool adapt_part(Builder *builder, const Part *part, const void *context) {
    (void)context;
    add_adapted(builder, *part);
    return true;
}

void adapt_to_dialect(Builder *builder) {
    const Dialect *dialect = target_dialect(builder);
    FOR_EACH (part, &builder->program->parts)
        if (!part->is_opaque && (has_odd_input_zero_point(dialect, part) || has_odd_output_zero_point(dialect, part) ||
                                 has_clamped_curve(dialect, part) || reverses_too_much(dialect, part))) {
            rewrite_parts(builder, adapt_part, NULL);
            return;
        }
}

bool can_adapt(Builder *builder, Checkpoint start) {
    for (int i = start.parts; i < builder->program->parts.count; i++) {
        const Part *part = &builder->program->parts.items[i];
        if (has_odd_input_zero_point(target_dialect(builder), part) && !can_drop_input_zero_point(part))
            return GIVE_UP(builder, "an int16 input has a zero point, which this NPU lacks; quantise it symmetrically");
    }
    return true;
}

// A record for wide accumulators has 15 bits of multiplier. Sources have longer ones only for sums of 32 bits.
static Accumulator accumulator_for(const Part *part) {
    if (part->output.type == TYPE_INT64)
        return ACCUMULATOR_INT40;
    int64_t largest = largest_offset(part->input.type, part->input.zero_point);
    for (int32_t c = 0; c < part->output.extent.depth; c++)
        if (part->scales[c].scale.multiplier > INT16_MAX)
            return ACCUMULATOR_INT32;
    for (int32_t c = 0; c < part->output.extent.depth; c++) {
        WeightSums sums = filter_sums(part->filter, c);
        int64_t bias = part->scales[c].bias;
        if ((sums.positive - sums.negative) * largest + max64(bias, -bias) > INT32_MAX)
            return ACCUMULATOR_INT40;
    }
    return ACCUMULATOR_INT32;
}

void adapt_accumulators(Builder *builder) {
    const Part *last = NULL; // the many pieces of a split part are alike
    FOR_EACH (part, &builder->program->parts) {
        if (!target_dialect(builder)->has_narrow_biases || part->is_opaque || !part->filter)
            continue;
        bool is_alike = last && last->filter == part->filter && last->scales == part->scales &&
                        last->input.type == part->input.type && last->output.type == part->output.type &&
                        last->input.zero_point == part->input.zero_point;
        part->arithmetic.accumulator = is_alike ? last->arithmetic.accumulator : accumulator_for(part);
        last = part;
    }
}
