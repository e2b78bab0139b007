// lower-reduce: MEAN, SUM, the extremes and their places, over any axes.
#include "common/base/integers.h"
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/quantisation.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/reduction.h"

static bool reduced_axes(Builder *builder, const Operator *op, int rank, unsigned *mask) {
    const Tensor *axes = operator_input(graph_of(builder), op, 1);
    if (!require_constant(builder, op, 1, "axes are"))
        return false;
    *mask = 0;
    for (int64_t i = 0; rank > 0 && i < shape_elements(&axes->shape); i++)
        *mask |= 1U << (integer_load(axes->data, axes->type, i) + rank) % rank;
    return true;
}

// Reduced axes with others between them are brought together by a copy.
static bool reduction_describe(Builder *builder, const Operator *op, Reduction *reduction) {
    Array values = tensor_array(builder, op->inputs.items[0]);
    unsigned mask;
    if (!reduced_axes(builder, op, values.rank, &mask))
        return false;
    int end = values.rank, order[MAX_AXES], placed = 0;
    while (end > 0 && !(mask >> (end - 1) & 1))
        end--;
    *reduction = (Reduction){values, 1, 1, 1};
    bool scattered = false;
    for (int axis = 0; axis < values.rank; axis++) {
        bool reduced = mask >> axis & 1;
        scattered |= !reduced && axis < end && values.dims[axis] > 1 && reduction->count > 1;
        *(reduced ? &reduction->count : axis < end ? &reduction->outer : &reduction->inner) *= values.dims[axis];
        if (!reduced && axis < end)
            order[placed++] = axis;
    }
    for (int axis = 0; axis < values.rank; axis++)
        if (mask >> axis & 1 || axis >= end)
            order[placed++] = axis;
    if (scattered) {
        values = array_permute(values, order);
        reduction->values = temporary_array(builder, &values, values.type, values.zero_point);
        add_permuting_copy(builder, values, reduction->values);
    }
    return true;
}

// TFLite folds the division into the multiplier, and shifts first to keep what precision it can.
static Scale mean_scale(Scale scale, int64_t count) {
    int extra = (int)min64(63 - __builtin_clzll((uint64_t)count), 62 - scale.shift);
    return (Scale){(uint32_t)(((int64_t)scale.multiplier << extra) / count), (uint8_t)(scale.shift + extra)};
}

// TFLite's int16 SUM adds the stored values and keeps the low half of the total.
static bool add_wrapping_sum(Builder *builder, Reduction reduction, Array output) {
    const Limits *limits = target_limits(builder);
    Array totals = temporary_array(builder, &output, TYPE_INT32, 0);
    reduction.values.zero_point = 0;
    if (reduction.count > limits->pool.area)
        return GIVE_UP(builder, "it sums more than %d int16 values; reduce fewer at once", limits->pool.area);
    if (!reduction_add_sum(builder, &reduction, UNIT_SCALE, ROUND_DOUBLE, totals))
        return false;
    totals.type = TYPE_INT16;
    add_copy(builder, totals, output);
    return true;
}

// An average pool is only a sum and a multiplier, so with TFLite's multiplier and rounding it is TFLite's MEAN.
bool lower_sum(Builder *builder, const Operator *op) {
    const Tensor *input = operator_input(graph_of(builder), op, 0), *output = operator_output(graph_of(builder), op, 0);
    if (input->type != output->type || !input->quantisation.count || !output->quantisation.count)
        return GIVE_UP(builder, "its input and output are not both quantised to one type; quantise the whole network");
    Reduction reduction;
    if (!reduction_describe(builder, op, &reduction))
        return false;
    Scale scale = scale_from_real((double)tensor_scale(input) / tensor_scale(output));
    if (op->code == OP_SUM && input->type == TYPE_INT16 && tensor_scale(input) == tensor_scale(output) &&
        tensor_zero_point(input) == tensor_zero_point(output))
        return add_wrapping_sum(builder, reduction, tensor_array(builder, op->outputs.items[0]));
    if (op->code == OP_MEAN)
        scale = mean_scale(scale, reduction.count);
    int64_t largest = reduction.count * largest_offset(input->type, tensor_zero_point(input));
    if (largest > -(int64_t)INT32_MIN || scale_overflows(scale, largest))
        return GIVE_UP(
            builder,
            "it could overflow TFLite's 32-bit sums; give its output a coarser scale, or reduce fewer values at once");
    return reduction_add_sum(builder, &reduction, scale, ROUND_DOUBLE, tensor_array(builder, op->outputs.items[0]));
}

bool lower_extreme(Builder *builder, const Operator *op) {
    Array output = tensor_array(builder, op->outputs.items[0]);
    Reduction reduction;
    if (!reduction_describe(builder, op, &reduction))
        return false;
    if (output.type != reduction.values.type)
        return GIVE_UP(builder, "its input and output differ in type; put a QUANTIZE after it");
    if (output.type == TYPE_BOOL)
        reduction.values.type = output.type = TYPE_INT8;
    if (op->code == OP_REDUCE_MAX || op->code == OP_REDUCE_ANY)
        return reduction_add_maximum(builder, reduction, output);
    return reduction_add_minimum(builder, reduction, output);
}

bool lower_arg_extreme(Builder *builder, const Operator *op) {
    Reduction reduction;
    return reduction_describe(builder, op, &reduction) &&
           reduction_add_search(builder, reduction, op->code == OP_ARG_MIN,
                                tensor_array(builder, op->outputs.items[0]));
}
