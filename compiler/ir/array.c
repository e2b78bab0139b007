#include "compiler/ir/array.h"

#include <string.h>

Array array_reshape(Array dense, int rank, const int64_t *dims) {
    int64_t stride = type_bytes(dense.type);
    dense.rank = rank;
    for (int axis = rank - 1; axis >= 0; axis--) {
        dense.dims[axis] = dims[axis];
        dense.strides[axis] = stride;
        stride *= dims[axis];
    }
    return dense;
}

Array view_array(View view) {
    return (Array){.buffer = view.buffer,
                   .offset = view.offset,
                   .type = view.type,
                   .zero_point = view.zero_point,
                   .rank = 3,
                   .dims = {view.extent.height, view.extent.width, view.extent.depth},
                   .strides = {view.stride_y, view.stride_x, type_bytes(view.type)}};
}

Array temporary_array(Builder *builder, const Array *like, DataType type, int32_t zero_point) {
    int buffer = add_scratch(builder, array_elements(like) * type_bytes(type));
    return array_reshape((Array){.buffer = buffer, .type = type, .zero_point = zero_point}, like->rank, like->dims);
}

Array scalar_array(Builder *builder, DataType type, int32_t value) {
    void *data = NEW(builder->arena, int64_t);
    integer_store(data, type, 0, value);
    return (Array){.buffer = add_constant(builder, "constant", data, type_bytes(type)), .type = type};
}

int64_t array_elements(const Array *array) {
    int64_t elements = 1;
    for (int axis = 0; axis < array->rank; axis++)
        elements *= array->dims[axis];
    return elements;
}

Array array_slice(Array array, int axis, int64_t begin, int64_t count, int64_t step) {
    array.offset += begin * array.strides[axis];
    array.dims[axis] = count;
    array.strides[axis] *= count > 1 ? step : 1;
    return array;
}

Array array_permute(Array array, const int *order) {
    Array permuted = array;
    for (int axis = 0; axis < array.rank; axis++) {
        permuted.dims[axis] = array.dims[order[axis]];
        permuted.strides[axis] = array.strides[order[axis]];
    }
    return permuted;
}

Array array_insert_axis(Array array, int axis, int64_t repeats) {
    size_t bytes = sizeof(int64_t) * (size_t)(array.rank++ - axis);
    memmove(array.dims + axis + 1, array.dims + axis, bytes);
    memmove(array.strides + axis + 1, array.strides + axis, bytes);
    array.dims[axis] = repeats;
    array.strides[axis] = 0;
    return array;
}

Array array_split_axis(Array array, int axis, int64_t inner) {
    array = array_insert_axis(array, axis, array.dims[axis] / inner);
    array.strides[axis] = array.strides[axis + 1] * inner;
    array.dims[axis + 1] = inner;
    return array;
}

Array array_drop_axis(Array array, int axis) {
    size_t bytes = sizeof(int64_t) * (size_t)(--array.rank - axis);
    memmove(array.dims + axis, array.dims + axis + 1, bytes);
    memmove(array.strides + axis, array.strides + axis + 1, bytes);
    return array;
}

static void drop_axis(Array *from, Array *to, int axis) {
    *from = array_drop_axis(*from, axis);
    *to = array_drop_axis(*to, axis);
}

void arrays_merge_axes(Array *from, Array *to) {
    for (int axis = to->rank - 1; axis >= 0; axis--)
        if (to->dims[axis] == 1)
            drop_axis(from, to, axis);
    for (int pair = 0; pair < to->rank * to->rank; pair++) {
        int outer = pair / to->rank, inner = pair % to->rank;
        if (outer == inner || from->strides[outer] != from->strides[inner] * to->dims[inner] ||
            to->strides[outer] != to->strides[inner] * to->dims[inner])
            continue;
        from->dims[inner] = to->dims[inner] *= to->dims[outer];
        drop_axis(from, to, outer);
        pair = -1;
    }
}

Array array_broadcast(Array array, const Array *like) {
    while (array.rank < like->rank)
        array = array_insert_axis(array, 0, 1);
    while (array.rank > like->rank)
        array = array_drop_axis(array, 0);
    for (int axis = 0; axis < array.rank; axis++)
        if (array.dims[axis] != like->dims[axis])
            array = array_slice(array, axis, 0, like->dims[axis], 0);
    return array;
}

bool array_restride(Array *array, const Array *like) {
    Array result = *array;
    result.rank = like->rank;
    int source = array->rank;
    int64_t left = 1, stride = type_bytes(array->type); // of the run of evenly spaced elements that is being cut up
    for (int axis = like->rank - 1; axis >= 0; axis--) {
        while (left % like->dims[axis] != 0) {
            if (array->dims[--source] == 1)
                continue;
            if (left > 1 && array->strides[source] != stride * left)
                return false;
            stride = left > 1 ? stride : array->strides[source];
            left *= array->dims[source];
        }
        result.dims[axis] = like->dims[axis];
        result.strides[axis] = stride;
        stride *= like->dims[axis];
        left /= like->dims[axis];
    }
    *array = result;
    return true;
}

Array array_joint_shape(const Array *a, const Array *b) {
    Array shape = a->rank >= b->rank ? *a : *b;
    const Array *other = a->rank >= b->rank ? b : a;
    for (int axis = 0, skipped = shape.rank - other->rank; axis < other->rank; axis++)
        if (other->dims[axis] > shape.dims[skipped + axis])
            shape.dims[skipped + axis] = other->dims[axis];
    return shape;
}

int64_t array_offset_of(const Array *array, int64_t index) {
    int64_t offset = array->offset;
    for (int axis = array->rank - 1; axis >= 0; index /= array->dims[axis--])
        offset += index % array->dims[axis] * array->strides[axis];
    return offset;
}
