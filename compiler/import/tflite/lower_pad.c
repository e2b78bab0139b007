// lower-pad: PAD, PADV2 and MIRROR_PAD. They move bytes and never rescale, whatever the two sides' quantisation.
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/pad.h"
#include "compiler/ir/filters.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/window.h"

bool pad_borders(const Builder *builder, const Operator *pad, Borders *borders) {
    const Tensor *amounts = operator_input(graph_of(builder), pad, 1),
                 *value = operator_input(graph_of(builder), pad, 2);
    const Tensor *output = operator_output(graph_of(builder), pad, 0);
    if (!amounts->data || (value && !value->data))
        return false;
    *borders = (Borders){0};
    for (int axis = 0; axis < output->shape.rank; axis++) {
        borders->before[axis] = integer_load(amounts->data, amounts->type, 2 * axis);
        borders->after[axis] = integer_load(amounts->data, amounts->type, 2 * axis + 1);
    }
    if (value)
        borders->value = integer_load(value->data, value->type, 0);
    else if (type_bytes(output->type) <= 2)
        borders->value = tensor_zero_point(output);
    return true;
}

// The hardware pads with the zero point, so with the border's value as both zero points a weight of 1 does it all.
static bool add_identity_depthwise(Builder *builder, const Array *from, const Array *to, const Borders *borders) {
    int rank = to->rank;
    bool value_is_zero_point = type_bytes(to->type) == 1 || (to->type == TYPE_INT16 && borders->value == 0);
    if (rank < 3 || !value_is_zero_point || to->type == TYPE_BOOL || from->dims[rank - 1] != to->dims[rank - 1])
        return false;
    for (int axis = 0; axis < rank - 3; axis++)
        if (to->dims[axis] != 1)
            return false;
    Part part = new_part(OPERATION_DEPTHWISE, first_image(from), first_image(to));
    part.input.zero_point = part.output.zero_point = (int32_t)borders->value;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        part_window(&part, axis)->pad_before = (int32_t)borders->before[rank - 3 + axis];
        part_window(&part, axis)->pad_after = (int32_t)borders->after[rank - 3 + axis];
    }
    if (!part_is_padded(&part) || !part_fits_hardware(target_limits(builder), &part))
        return false;
    Filter shape = {part.output.extent.depth, 1, 1, 1, NULL};
    part_set_depthwise(builder->arena, &part, filter_of_value(builder->arena, shape, 1), 0);
    add_part(builder, &part);
    return true;
}

static bool give_up_computed_amounts(Builder *builder) {
    return GIVE_UP(builder, "its amounts or its value are computed while the network runs; make them constant");
}

bool lower_pad(Builder *builder, const Operator *op) {
    Array from = tensor_array(builder, op->inputs.items[0]), to = tensor_array(builder, op->outputs.items[0]);
    Borders borders;
    if (!pad_borders(builder, op, &borders))
        return give_up_computed_amounts(builder);
    if (!add_identity_depthwise(builder, &from, &to, &borders))
        add_bordered_copy(builder, from, to, borders.before, borders.value);
    return true;
}

// Each axis has a mirrored piece, the input itself and another mirrored piece. Every combination is one copy.
static void add_mirrored(Builder *builder, Array from, Array to, const Borders *borders, int skip, int axis) {
    if (axis == to.rank) {
        add_copy(builder, from, to);
        return;
    }
    int64_t before = borders->before[axis], after = borders->after[axis], length = from.dims[axis];
    if (before > 0)
        add_mirrored(builder, array_slice(from, axis, before - 1 + skip, before, -1),
                     array_slice(to, axis, 0, before, 1), borders, skip, axis + 1);
    add_mirrored(builder, from, array_slice(to, axis, before, length, 1), borders, skip, axis + 1);
    if (after > 0)
        add_mirrored(builder, array_slice(from, axis, length - 1 - skip, after, -1),
                     array_slice(to, axis, before + length, after, 1), borders, skip, axis + 1);
}

bool lower_mirror_pad(Builder *builder, const Operator *op) {
    Array from = tensor_array(builder, op->inputs.items[0]), to = tensor_array(builder, op->outputs.items[0]);
    Borders borders;
    if (!pad_borders(builder, op, &borders))
        return give_up_computed_amounts(builder);
    int skip = op->options.mirror_mode == MIRROR_REFLECT; // the edge itself is not repeated
    for (int axis = 0; axis < from.rank; axis++)
        if (borders.before[axis] + skip > from.dims[axis] || borders.after[axis] + skip > from.dims[axis])
            return GIVE_UP(builder, "it pads axis %d by more than there is to mirror; pad by less", axis);
    add_mirrored(builder, from, to, &borders, skip, 0);
    return true;
}
