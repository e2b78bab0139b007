// The operators that move elements unchanged.
#include "compiler/import/tosa/lowerings.h"
#include "compiler/legalise/pointwise.h"

// move-transposes: the view is left to its readers. Without that, it is copied at once.
static bool set_view(Builder *builder, const Operator *op, Array view) {
    AxisOrder order = natural_order();
    set_array(builder, output_of(op), view);
    if (!is_enabled(builder->options, SWITCH_MOVE_TRANSPOSES))
        set_array(builder, output_of(op), dense_array(builder, output_of(op), &order));
    return true;
}

bool lower_tosa_view(Builder *builder, const Operator *op) {
    Array view = tosa_array(builder, input_of(builder, op, 0));
    for (int axis = 0; op->code == TOSA_SLICE && axis < view.rank; axis++)
        view = array_slice(view, axis, constant_input(builder, op, 1, axis), constant_input(builder, op, 2, axis), 1);
    return set_view(builder, op, op->code == TOSA_TRANSPOSE ? array_permute(view, op->attributes->perms) : view);
}

bool lower_tosa_reshape(Builder *builder, const Operator *op) {
    AxisOrder order = natural_order();
    Array view = tosa_array(builder, input_of(builder, op, 0)), shape = array_like(builder, output_of(op));
    if (!array_restride(&view, &shape))
        view = array_reshape(dense_array(builder, input_of(builder, op, 0), &order), shape.rank, shape.dims);
    return set_view(builder, op, view);
}

// REVERSE and TILE are copies, since other parts do not read backwards or count an axis twice.
bool lower_tosa_repeat(Builder *builder, const Operator *op) {
    Array from = tosa_array(builder, input_of(builder, op, 0));
    AxisOrder order = order_of(&from);
    Array to = new_result(builder, output_of(op), from.type, &order);
    int axis = op->attributes->axis;
    if (op->code == TOSA_REVERSE)
        from = array_slice(from, axis, from.dims[axis] - 1, from.dims[axis], -1);
    from = array_permute(from, order.axes);
    for (axis = from.rank - 1; axis >= 0; axis--)
        if (to.dims[axis] > from.dims[axis]) {
            to = array_split_axis(to, axis, from.dims[axis]);
            from = array_insert_axis(from, axis, to.dims[axis]);
        }
    add_copy(builder, from, to);
    return true;
}

bool lower_tosa_pad(Builder *builder, const Operator *op) {
    Array from = tosa_array(builder, input_of(builder, op, 0));
    AxisOrder order = order_of(&from);
    int64_t before[MAX_AXES] = {0};
    for (int axis = 0; axis < from.rank; axis++)
        before[axis] = constant_input(builder, op, 1, 2 * (int64_t)order.axes[axis]);
    add_bordered_copy(builder, array_permute(from, order.axes), new_result(builder, output_of(op), from.type, &order),
                      before, constant_input(builder, op, 2, 0));
    return true;
}

bool lower_tosa_concat(Builder *builder, const Operator *op) {
    int *tensors = NEW_ARRAY(builder->scratch, int, op->inputs.count), axis = 0;
    for (int i = 0; i < op->inputs.count; i++)
        tensors[i] = input_of(builder, op, i);
    AxisOrder order = common_order(builder, tensors, op->inputs.count);
    Array whole = new_result(builder, output_of(op), array_like(builder, output_of(op)).type, &order);
    while (order.axes[axis] != op->attributes->axis)
        axis++;
    for (int64_t i = 0, first = 0; i < op->inputs.count; i++) {
        Array piece = value_of(builder, tensors[i])->constant
                          ? ordered_array(builder, tensors[i], &order)
                          : array_permute(tosa_array(builder, tensors[i]), order.axes);
        add_rearranging_copy(builder, piece, array_slice(whole, axis, first, piece.dims[axis], 1));
        first += piece.dims[axis];
    }
    return true;
}
