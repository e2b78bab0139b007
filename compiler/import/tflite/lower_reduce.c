// lower-reduce: MEAN, SUM, REDUCE_MAX and REDUCE_MIN, over any axes.
#include "common/base/integers.h"
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/quantisation.h"
#include "compiler/import/tflite/reduction.h"
#include "compiler/ir/filters.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/window.h"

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
bool reduction_describe(Builder *builder, const Operator *op, Reduction *reduction) {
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

View array_dense_view(const Array *array, int64_t height, int64_t width, int64_t depth) {
    View view = dense_view(array->buffer, (Extent){height, width, depth}, array->type, array->zero_point);
    view.offset = array->offset;
    return view;
}

// The array's own height, width and depth.
static Extent own_extent(const Array *array) {
    Shape shape = {.rank = array->rank};
    for (int axis = 0; axis < array->rank; axis++)
        shape.dims[axis] = (int32_t)array->dims[axis];
    return shape_extent(&shape);
}

// A sum along the channels is a convolution with weights of 1.
static Part channel_sum(Arena *arena, const Reduction *reduction, Part part, const Array *output) {
    Extent own = own_extent(&reduction->values);
    int64_t width = own.depth == reduction->count ? own.width : reduction->outer;
    part.input = array_dense_view(&reduction->values, reduction->outer / width, width, reduction->count);
    part.output = array_dense_view(output, reduction->outer / width, width, 1);
    part_set_depthwise(arena, &part, filter_of_value(arena, (Filter){1, 1, 1, reduction->count, NULL}, 1), 0);
    part.kind = OPERATION_CONV;
    return part;
}

// One pool, on the array's own shape where the window allows.
static Part pool_of(const Reduction *reduction, Part part, const Array *output) {
    Extent own = own_extent(&reduction->values);
    Window *y = &part.arithmetic.y, *x = &part.arithmetic.x;
    if (reduction->outer == 1 && (reduction->inner == own.depth || reduction->count == own.height)) {
        y->taps = own.height;
        x->taps = (int32_t)(reduction->count / own.height);
    } else {
        own = (Extent){reduction->outer, reduction->count, reduction->inner};
        x->taps = own.width;
    }
    part.input = array_dense_view(&reduction->values, own.height, own.width, own.depth);
    part.output = array_dense_view(output, own.height / y->taps, own.width / x->taps, own.depth);
    return part;
}

// `kind` is a pool's, and `output` is dense.
static bool add_reduction(Builder *builder, const Reduction *reduction, OperationKind kind, Scale scale,
                          Rounding rounding, Array output) {
    Part part = new_part(kind, (View){.type = reduction->values.type}, (View){.type = output.type});
    part.arithmetic.scale = scale;
    part.arithmetic.rounding = rounding;
    if (kind == OPERATION_AVERAGE_POOL && reduction->inner == 1 && reduction->count <= target_limits(builder)->extent)
        part = channel_sum(builder->arena, reduction, part, &output);
    else
        part = pool_of(reduction, part, &output);
    return add_window(builder, &part);
}

bool reduction_add_sum(Builder *builder, const Reduction *reduction, Scale scale, Rounding rounding, Array output) {
    return add_reduction(builder, reduction, OPERATION_AVERAGE_POOL, scale, rounding, output);
}

typedef struct {
    Reduction reduction;
    Array output;
    OperationKind pool; // the maximum's or the minimum's
} Maximum;

// A pool along the channels sees each as a pixel of depth 1. So this first takes the maximum of runs of up to 8
// channels, which may overlap, and leaves only one run to the slow pool.
static bool maximum_route(Builder *builder, const void *job, int variant) {
    const Maximum *maximum = job;
    Reduction reduction = maximum->reduction;
    if (variant > 0) {
        int32_t depth = channel_group(builder) + 1 - variant, step = depth;
        if (reduction.inner > 1 || reduction.count <= channel_group(builder))
            return false;
        while ((reduction.count - depth) % step)
            step--;
        Part part = new_part(maximum->pool, array_dense_view(&reduction.values, reduction.outer, reduction.count, 1),
                             temporary_view(builder, (Extent){reduction.outer, 1, depth}, reduction.values.type, 0));
        part.arithmetic.x.taps = (int32_t)(reduction.count - depth) / step + 1;
        part.input.extent = (Extent){reduction.outer, part.arithmetic.x.taps, depth};
        part.input.stride_x *= step;
        if (!add_window(builder, &part))
            return false;
        reduction.values = view_array(part.output);
        reduction.count = depth;
    }
    return add_reduction(builder, &reduction, maximum->pool, UNIT_SCALE, ROUND_DOUBLE, maximum->output);
}

static bool add_extreme(Builder *builder, Reduction reduction, OperationKind pool, Array output) {
    reduction.values.zero_point = output.zero_point = 0;
    return add_cheapest(builder, maximum_route, &(Maximum){reduction, output, pool}, 1 + channel_group(builder) / 2);
}

bool reduction_add_maximum(Builder *builder, Reduction reduction, Array output) {
    return add_extreme(builder, reduction, OPERATION_MAX_POOL, output);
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
    if (!add_reduction(builder, &reduction, OPERATION_AVERAGE_POOL, UNIT_SCALE, ROUND_DOUBLE, totals))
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

// Reverses the order of the stored values: the lowest becomes the highest.
static void add_complement(Builder *builder, Array from, Array to) {
    from.zero_point = to.zero_point = 0;
    Part model = new_part(OPERATION_SUB, (View){.type = from.type}, (View){.type = to.type});
    model.arithmetic.uses_scalar = model.arithmetic.swap_operands = true;
    model.arithmetic.scalar = (int32_t)(type_min(from.type) + type_max(from.type));
    add_pointwise(builder, &model, from, &from, to);
}

// Without a minimum pool, a minimum is the maximum of the complements.
void reduction_complement(Builder *builder, Reduction *reduction) {
    Array complements = temporary_array(builder, &reduction->values, reduction->values.type, 0);
    add_complement(builder, reduction->values, complements);
    reduction->values = complements;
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

bool reduction_add_minimum(Builder *builder, Reduction reduction, Array output) {
    if (has_operation(builder, OPERATION_MIN_POOL, output.type))
        return add_extreme(builder, reduction, OPERATION_MIN_POOL, output);
    reduction_complement(builder, &reduction);
    Array maxima = temporary_array(builder, &output, output.type, 0);
    if (!reduction_add_maximum(builder, reduction, maxima))
        return false;
    add_complement(builder, maxima, output);
    return true;
}
