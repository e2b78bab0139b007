#include "compiler/legalise/reduction.h"

#include "compiler/ir/filters.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/window.h"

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
