// The operators whose outputs are evenly spaced elements of their input. The outputs' shapes say how many.
#include "common/base/integers.h"
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"

bool lower_slice(Builder *builder, const Operator *op) {
    if (!require_constant(builder, op, 1, "start is") || !require_constant(builder, op, 2, "size is"))
        return false;
    const Shape *shape = &operator_output(graph_of(builder), op, 0)->shape;
    Array from = moved_input(builder, op, 0);
    for (int axis = 0; axis < from.rank; axis++)
        from = array_slice(from, axis, constant_at(builder, op, 1, axis), shape->dims[axis], 1);
    add_move(builder, from, op->outputs.items[0]);
    return true;
}

static int64_t first_index(const Builder *builder, const Operator *op, int entry, int64_t length) {
    if (has_bit(op->options.begin_mask, entry))
        return constant_at(builder, op, 3, entry) > 0 ? 0 : length - 1;
    int64_t begin = constant_at(builder, op, 1, entry);
    return clamp64(begin < 0 ? begin + length : begin, 0, length - 1);
}

bool lower_strided_slice(Builder *builder, const Operator *op) {
    for (int position = 1; position <= 3; position++)
        if (!require_constant(builder, op, position, "bounds or strides are"))
            return false;
    const Options *options = &op->options;
    const Shape *shape = &operator_output(graph_of(builder), op, 0)->shape;
    Array from = moved_input(builder, op, 0);
    int entries = (int)shape_elements(&operator_input(graph_of(builder), op, 1)->shape), unlisted = from.rank;
    for (int entry = 0; entry < entries; entry++)
        unlisted -= !has_bit(options->ellipsis_mask | options->new_axis_mask, entry);
    for (int entry = 0, axis = 0; entry < entries; entry++) {
        if (has_bit(options->ellipsis_mask, entry)) {
            axis += unlisted;
        } else if (has_bit(options->new_axis_mask, entry)) {
            from = array_insert_axis(from, axis++, 1);
        } else {
            bool shrinks = has_bit(options->shrink_axis_mask, entry);
            from = array_slice(from, axis, first_index(builder, op, entry, from.dims[axis]),
                               shrinks ? 1 : shape->dims[axis], constant_at(builder, op, 3, entry));
            from = shrinks ? array_drop_axis(from, axis) : from;
            axis += !shrinks;
        }
    }
    add_move(builder, from, op->outputs.items[0]);
    return true;
}

bool lower_split(Builder *builder, const Operator *op) {
    bool is_even = op->code == OP_SPLIT;
    if (!require_constant(builder, op, is_even ? 0 : 2, "axis is") ||
        (!is_even && !require_constant(builder, op, 1, "sizes are")))
        return false;
    FOR_EACH (output, &op->outputs)
        if (tensor_bytes(&graph_of(builder)->tensors.items[*output]) == 0 && importer_of(builder)->readers[*output] > 0)
            return GIVE_UP(builder, "one of its pieces is empty, and is an output; leave that piece out");
    Array whole = moved_input(builder, op, is_even ? 1 : 0);
    int axis = positive_axis(constant_at(builder, op, is_even ? 0 : 2, 0), whole.rank);
    int64_t at = 0;
    for (int i = 0; i < op->outputs.count; i++) {
        int64_t length = operator_output(graph_of(builder), op, i)->shape.dims[axis];
        if (length > 0)
            add_move(builder, array_slice(whole, axis, at, length, 1), op->outputs.items[i]);
        at += length;
    }
    return true;
}

bool lower_unpack(Builder *builder, const Operator *op) {
    Array whole = moved_input(builder, op, 0);
    int axis = positive_axis(op->options.axis, whole.rank);
    for (int i = 0; i < op->outputs.count; i++)
        add_move(builder, array_slice(whole, axis, i, 1, 1), op->outputs.items[i]);
    return true;
}

bool lower_reverse(Builder *builder, const Operator *op) {
    if (!require_constant(builder, op, 1, "axes are"))
        return false;
    Array from = moved_input(builder, op, 0);
    bool reversed[MAX_RANK] = {0};
    for (int64_t i = 0; i < shape_elements(&operator_input(graph_of(builder), op, 1)->shape); i++)
        reversed[positive_axis(constant_at(builder, op, 1, i), from.rank)] = true;
    for (int axis = 0; axis < from.rank; axis++)
        if (reversed[axis])
            from = array_slice(from, axis, from.dims[axis] - 1, from.dims[axis], -1);
    add_move(builder, from, op->outputs.items[0]);
    return true;
}
