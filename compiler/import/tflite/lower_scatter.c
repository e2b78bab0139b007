// With constant indices, SCATTER_ND is a copy for each slice of its output that has an update, and zeros for the rest.
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/legalise/pointwise.h"

enum { MOST_UPDATES = 16384, NO_UPDATE = -1 };

// For each slice of the output, the update that goes there.
static bool find_updates(Builder *builder, const Operator *op, const Array *output, int64_t count, int coordinates,
                         int *updates) {
    for (int update = 0; update < count; update++) {
        int64_t slice = 0;
        for (int axis = 0; axis < coordinates; axis++) {
            int64_t index = constant_at(builder, op, 0, (int64_t)update * coordinates + axis);
            if (index < 0 || index >= output->dims[axis])
                return GIVE_UP(builder, "an index lies outside its output; export the model again");
            slice = slice * output->dims[axis] + index;
        }
        if (updates[slice] != NO_UPDATE)
            return GIVE_UP(builder, "two of its indices are the same, so their updates add up; add those first");
        updates[slice] = update;
    }
    return true;
}

bool lower_scatter(Builder *builder, const Operator *op) {
    if (!require_constant(builder, op, 0, "indices are") || !require_constant(builder, op, 2, "shape is"))
        return false;
    const Shape *indices = &operator_input(graph_of(builder), op, 0)->shape;
    Array from = tensor_array(builder, op->inputs.items[1]), to = tensor_array(builder, op->outputs.items[0]);
    int coordinates = indices->dims[indices->rank - 1];
    int64_t count = shape_elements(indices) / coordinates, length = array_elements(&from) / count;
    int64_t slices = array_elements(&to) / length;
    if (count > MOST_UPDATES)
        return GIVE_UP(builder, "it has more than %d updates, each a part of its own; make them larger", MOST_UPDATES);
    int *updates = NEW_ARRAY(builder->scratch, int, slices);
    for (int64_t slice = 0; slice < slices; slice++)
        updates[slice] = NO_UPDATE;
    if (!find_updates(builder, op, &to, count, coordinates, updates))
        return false;
    from = array_reshape(from, 2, (int64_t[]){count, length});
    to = array_reshape(to, 2, (int64_t[]){slices, length});
    for (int64_t first = 0, end; first < slices; first = end) {
        bool is_gap = updates[first] == NO_UPDATE;
        for (end = first + 1; end < slices && updates[end] == (is_gap ? NO_UPDATE : updates[end - 1] + 1);)
            end++;
        Array run = array_slice(to, 0, first, end - first, 1);
        if (is_gap)
            add_fill(builder, run, 0);
        else
            add_copy(builder, array_slice(from, 0, updates[first], end - first, 1), run);
    }
    return true;
}
