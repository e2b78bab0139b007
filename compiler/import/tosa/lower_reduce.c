// The reductions and ARGMAX, along whichever axis of memory theirs is.
#include "common/base/integers.h"
#include "compiler/import/tosa/lowerings.h"
#include "compiler/ir/geometry.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/portable_logic.h"
#include "compiler/legalise/reduction.h"

// Keeps the order in which the tensor lies, unless that has the reduced axes apart or they must come last.
static Reduction reduction_of(Builder *builder, int tensor, int32_t axes, bool must_be_last, AxisOrder *order) {
    Array values = tosa_array(builder, tensor);
    AxisOrder own = order_of(&values);
    int end = values.rank, placed = 0;
    while (!must_be_last && !has_bit(axes, own.axes[end - 1]))
        end--;
    Reduction reduction = {.outer = 1, .count = 1, .inner = 1};
    *order = own;
    for (int is_reduced = 0; is_reduced < 2; is_reduced++)
        for (int i = 0; i < end; i++)
            if (has_bit(axes, own.axes[i]) == is_reduced) {
                order->axes[placed++] = own.axes[i];
                *(is_reduced ? &reduction.count : &reduction.outer) *= values.dims[own.axes[i]];
            }
    reduction.inner = array_elements(&values) / reduction.outer / reduction.count;
    reduction.values = dense_array(builder, tensor, order);
    return reduction;
}

// `values` is 1 x sums x terms, and `output` 1 x sums x 1.
static void add_int32_sum(Builder *builder, Array values, const Rescaling *rescaling, bool may_overflow, Array output) {
    int32_t longest = target_limits(builder)->extent;
    for (int64_t first = 0; first < values.dims[1]; first += longest) {
        int64_t count = min64(longest, values.dims[1] - first);
        Array terms = array_slice(values, 1, first, count, 1), sums = array_slice(output, 1, first, count, 1);
        Part part = new_part(OPERATION_REDUCE_SUM, first_image(&terms), first_image(&sums));
        part.arithmetic.scale = rescaling->scales[0];
        part.arithmetic.rounding = rescaling->rounding;
        part.arithmetic.accumulator =
            may_overflow && target_dialect(builder)->saturates ? ACCUMULATOR_INT40 : ACCUMULATOR_INT32;
        add_part(builder, &part);
    }
}

// More terms than one operation takes go in pieces. Each starts with the sum so far, which TOSA says is an int32.
static void add_long_sum(Builder *builder, const Operator *op, const Reduction *reduction, const Rescaling *rescaling,
                         bool may_overflow, Array output) {
    int64_t longest = target_limits(builder)->extent, done = min64(longest, reduction->count);
    Array values = array_reshape(reduction->values, 3, (int64_t[]){1, reduction->outer, reduction->count});
    Array terms = array_slice(values, 2, 0, done, 1);
    Rescaling none = no_rescaling(op);
    for (int64_t more; (more = min64(longest - 1, reduction->count - done)) > 0; done += more) {
        Array shape = array_slice(values, 2, 0, 1 + more, 1), next = temporary_array(builder, &shape, TYPE_INT32, 0);
        add_int32_sum(builder, terms, &none, may_overflow, array_slice(next, 2, 0, 1, 1));
        add_copy(builder, array_slice(values, 2, done, more, 1), array_slice(next, 2, 1, more, 1));
        terms = next;
    }
    add_int32_sum(builder, terms, rescaling, may_overflow,
                  array_reshape(output, 3, (int64_t[]){1, reduction->outer, 1}));
}

// A sum over several axes arrives as one REDUCE_SUM for each.
bool lower_tosa_sum(Builder *builder, const Operator *op, const Rescaling *rescaling) {
    bool may_overflow = value_of(builder, output_of(op))->magnitude > INT32_MAX,
         is_rescaled = rescaling->tensor != output_of(op);
    int32_t axes = 1 << op->attributes->axis;
    int tensor = input_of(builder, op, 0);
    for (const Operator *earlier;
         !may_overflow && (earlier = producer_of(builder, tensor)) && earlier->code == TOSA_REDUCE_SUM &&
         value_of(builder, tensor)->array.buffer == NO_BUFFER && !value_of(builder, tensor)->constant;) {
        axes |= 1 << earlier->attributes->axis;
        tensor = input_of(builder, earlier, 0);
    }
    Widening widening;
    bool is_narrow = !may_overflow && find_widening(builder, tensor, &widening) && scale_is_unit(widening.scale);
    if (is_rescaled &&
        (rescaling->count > 1 || may_overflow ||
         (is_narrow && rescaling->type != TYPE_INT32 && rescaling->type != tensor_at(builder, widening.narrow)->type)))
        return false;
    AxisOrder order;
    Reduction reduction = reduction_of(builder, is_narrow ? widening.narrow : tensor, axes, !is_narrow, &order);
    Array output = rescaled_result(builder, rescaling, &order);
    if (!is_narrow) {
        add_long_sum(builder, op, &reduction, rescaling, may_overflow, output);
        return true;
    }
    reduction.values.zero_point = widening.zero_point;
    return reduction_add_sum(builder, &reduction, rescaling->scales[0], rescaling->rounding, output);
}

// Where no pool takes 32 bits, this halves the axis until one value is left. The halves may overlap.
static Array int32_extreme_along(Builder *builder, const Reduction *reduction, bool is_maximum) {
    Array values =
        array_reshape(reduction->values, 3, (int64_t[]){reduction->outer, reduction->count, reduction->inner});
    while (values.dims[1] > 1) {
        int64_t half = divide_up(values.dims[1], 2);
        values = int32_extreme(builder, array_slice(values, 1, 0, half, 1),
                               array_slice(values, 1, values.dims[1] - half, half, 1), is_maximum);
    }
    return values;
}

bool lower_tosa_extreme(Builder *builder, const Operator *op) {
    bool is_maximum = op->code == TOSA_REDUCE_MAX || op->code == TOSA_REDUCE_ANY;
    AxisOrder order;
    Reduction reduction = reduction_of(builder, input_of(builder, op, 0), 1 << op->attributes->axis, false, &order);
    if (!has_operation(builder, OPERATION_MAX_POOL, reduction.values.type)) {
        Array shape = array_permute(array_like(builder, output_of(op)), order.axes);
        set_ordered(builder, output_of(op),
                    array_reshape(int32_extreme_along(builder, &reduction, is_maximum), shape.rank, shape.dims),
                    &order);
        return true;
    }
    Array output = new_result(builder, output_of(op), reduction.values.type, &order);
    return (is_maximum ? reduction_add_maximum : reduction_add_minimum)(builder, reduction, output);
}

// Too many places for a key of 16 bits. Where the maximum is, an int32 counts down to 1, and the largest of those wins.
static bool add_long_search(Builder *builder, Reduction reduction, Array output) {
    Array values = array_reshape(reduction.values, 3, (int64_t[]){reduction.outer, reduction.count, reduction.inner});
    Array first = array_slice(values, 1, 0, 1, 1), maxima = temporary_array(builder, &first, values.type, 0);
    if (!reduction_add_maximum(builder, reduction, maxima))
        return false;
    int32_t count = (int32_t)reduction.count, *countdown = NEW_ARRAY(builder->arena, int32_t, count);
    for (int32_t i = 0; i < count; i++)
        countdown[i] = count - i;
    Array hits = widened(builder, compared(builder, COMPARE_EQUAL, values, maxima), TYPE_INT32);
    reduction.values = int32_compute(builder, OPERATION_MUL, hits,
                                     array_insert_axis(int32_vector(builder, countdown, count), 1, 1), 0);
    Array places = int32_sub(builder, int32_constant(builder, count), int32_extreme_along(builder, &reduction, true));
    add_copy(builder, places, array_reshape(output, 3, first.dims));
    return true;
}

bool lower_tosa_argmax(Builder *builder, const Operator *op) {
    int axis = op->attributes->axis;
    AxisOrder order, kept = natural_order();
    Reduction reduction = reduction_of(builder, input_of(builder, op, 0), 1 << axis, false, &order);
    for (int i = 0, placed = 0; i < reduction.values.rank; i++)
        if (order.axes[i] != axis)
            kept.axes[placed++] = order.axes[i] - (order.axes[i] > axis);
    Array output = new_result(builder, output_of(op), TYPE_INT32, &kept);
    return reduction.count > MOST_SEARCHED ? add_long_search(builder, reduction, output)
                                           : reduction_add_search(builder, reduction, false, output);
}
