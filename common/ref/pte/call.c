#include "common/ref/pte/call.h"

static int64_t truncated(double value) {
    return value >= -0x1p63 && value < 0x1p63 ? (int64_t)value : INT64_MIN;
}

double real_at(const PteArray *array, int64_t index) {
    if (array->type == TYPE_FLOAT32)
        return ((const float *)array->data)[index];
    if (array->type == TYPE_FLOAT64)
        return ((const double *)array->data)[index];
    return (double)integer_load(array->data, array->type, index);
}

int64_t integer_at(const PteArray *array, int64_t index) {
    return type_is_real(array->type) ? truncated(real_at(array, index)) : integer_load(array->data, array->type, index);
}

void set_real(const PteArray *array, int64_t index, double value) {
    if (array->type == TYPE_FLOAT32)
        ((float *)array->data)[index] = (float)value;
    else if (array->type == TYPE_FLOAT64)
        ((double *)array->data)[index] = value;
    else
        integer_store(array->data, array->type, index, array->type == TYPE_BOOL ? value != 0 : truncated(value));
}

void set_integer(const PteArray *array, int64_t index, int64_t value) {
    if (type_is_real(array->type))
        set_real(array, index, (double)value);
    else
        integer_store(array->data, array->type, index, array->type == TYPE_BOOL ? value != 0 : value);
}

void copy_element(const PteArray *to, int64_t to_index, const PteArray *from, int64_t from_index) {
    if (type_is_real(from->type))
        set_real(to, to_index, real_at(from, from_index));
    else
        set_integer(to, to_index, integer_at(from, from_index));
}

Walk walk_start(const Shape *shape) {
    return (Walk){shape, .left = shape_elements(shape)};
}

void walk_step(Walk *walk) {
    walk->flat++;
    walk->left--;
    for (int axis = walk->shape->rank - 1; axis >= 0 && ++walk->index[axis] == walk->shape->dims[axis]; axis--)
        walk->index[axis] = 0;
}

Stepping dense_stepping(const Shape *shape) {
    Stepping stepping = {0};
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; stride *= shape->dims[axis--])
        stepping.strides[axis] = stride;
    return stepping;
}

int64_t stepped(const Stepping *stepping, const Walk *walk) {
    int64_t index = stepping->first;
    for (int axis = 0; axis < walk->shape->rank; axis++)
        index += walk->index[axis] * stepping->strides[axis];
    return index;
}

void copy_stepped(const PteArray *to, const PteArray *from, const Stepping *stepping) {
    for (Walk at = walk_start(&to->shape); at.left; walk_step(&at))
        copy_element(to, at.flat, from, stepped(stepping, &at));
}

bool broadcast_stepping(const PteCall *call, const Shape *from, const Shape *to, Stepping *stepping) {
    Stepping dense = dense_stepping(from);
    *stepping = (Stepping){0};
    for (int axis = 0, shift = to->rank - from->rank; axis < from->rank; axis++) {
        if (from->dims[axis] == 1)
            continue;
        if (axis + shift < 0 || from->dims[axis] != to->dims[axis + shift])
            return FAIL(call->error, "%s cannot be broadcast to %s", shape_text(call->arena, from),
                        shape_text(call->arena, to));
        stepping->strides[axis + shift] = dense.strides[axis];
    }
    return true;
}

// PyTorch lets a tensor of no axes be treated as if it had one.
bool around_axis(const PteCall *call, const Shape *shape, int64_t axis, AroundAxis *around) {
    int rank = shape->rank ? shape->rank : 1;
    if (axis < -rank || axis >= rank)
        return FAIL(call->error, "%s has no axis %lld", shape_text(call->arena, shape), (long long)axis);
    *around = (AroundAxis){(int)(axis < 0 ? axis + rank : axis), 1, 1, 1};
    for (int i = 0; i < shape->rank; i++)
        *(i < around->axis ? &around->outer : i == around->axis ? &around->size : &around->inner) *= shape->dims[i];
    return true;
}

bool expect_shape(const PteCall *call, const PteArray *array, const Shape *shape) {
    return shape_equal(&array->shape, shape) ||
           FAIL(call->error, "it has a tensor of %s where it needs %s, and npusim does not resize tensors",
                shape_text(call->arena, &array->shape), shape_text(call->arena, shape));
}

bool expect_count(const PteCall *call, const PteArray *array, int64_t count) {
    return array_count(array) == count ||
           FAIL(call->error, "it has a tensor of %s where it needs %lld elements, and npusim does not resize tensors",
                shape_text(call->arena, &array->shape), (long long)count);
}

bool spend_work(const PteCall *call, double steps) {
    *call->work_left -= steps;
    return *call->work_left >= 0 || FAIL(call->error, "the CPU operators ask for more work than npusim simulates");
}
