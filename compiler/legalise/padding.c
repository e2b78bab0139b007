// Padding that the hardware cannot do, as real borders around a copy.
#include "common/base/integers.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/window.h"

void add_bordered_copy(Builder *builder, Array from, Array to, const int64_t *before, int64_t value) {
    for (int axis = 0; axis < to.rank; axis++) {
        int64_t end = before[axis] + from.dims[axis];
        if (before[axis] > 0)
            add_fill(builder, array_slice(to, axis, 0, before[axis], 1), value);
        if (end < to.dims[axis])
            add_fill(builder, array_slice(to, axis, end, to.dims[axis] - end, 1), value);
        to = array_slice(to, axis, before[axis], from.dims[axis], 1);
    }
    add_copy(builder, from, to);
}

void part_store_padding(Builder *builder, Part *part, Margins y, Margins x) {
    const Margins kept[SPATIAL_AXES] = {y, x};
    Array from = view_array(part->input), size = from;
    int64_t before[3] = {0};
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        Window *window = part_window(part, axis);
        int32_t after = (int32_t)max64(0, window->pad_after - kept[axis].after);
        before[axis] = max64(0, window->pad_before - kept[axis].before);
        size.dims[axis] += before[axis] + after;
        window->pad_before -= (int32_t)before[axis];
        window->pad_after -= after;
    }
    if (array_elements(&size) == array_elements(&from))
        return;
    Array to = temporary_array(builder, &size, from.type, from.zero_point);
    add_bordered_copy(builder, from, to, before,
                      part->kind == OPERATION_MAX_POOL ? type_min(from.type) : from.zero_point);
    part->input = first_image(&to);
}
