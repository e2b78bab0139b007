// Kernels that copy elements from or to places that a tensor of indices gives.
#include "common/base/integers.h"
#include "common/ref/pte/call.h"

static bool read_index(const PteCall *call, const PteArray *indices, int64_t at, int64_t size, bool from_end,
                       int64_t *index) {
    int64_t given = integer_at(indices, at);
    *index = from_end && given < 0 ? given + size : given;
    return (*index >= 0 && *index < size) ||
           FAIL(call->error, "index %lld is outside an axis of size %lld", (long long)given, (long long)size);
}

static bool take_along(const PteCall *call, int64_t axis, const PteArray *indices) {
    AroundAxis around;
    int64_t count = array_count(indices), total = array_count(call->out), index;
    if (!around_axis(call, &call->in->shape, axis, &around) ||
        !expect_count(call, call->out, around.outer * count * around.inner))
        return false;
    for (int64_t i = 0; i < total; i++) {
        int64_t row = i / around.inner;
        if (!read_index(call, indices, row % count, around.size, false, &index))
            return false;
        copy_element(call->out, i, call->in, (row / count * around.size + index) * around.inner + i % around.inner);
    }
    return true;
}

static bool index_select(const PteCall *call) {
    return take_along(call, integer_argument(call, 1), array_argument(call, 2));
}

static bool embedding(const PteCall *call) {
    return take_along(call, 0, array_argument(call, 1));
}

static bool gather(const PteCall *call) {
    const PteArray *indices = array_argument(call, 2);
    const Shape *in = &call->in->shape;
    AroundAxis around;
    if (!around_axis(call, in, integer_argument(call, 1), &around) || !expect_shape(call, call->out, &indices->shape))
        return false;
    bool fits = indices->shape.rank == in->rank;
    for (int axis = 0; axis < in->rank; axis++)
        fits &= axis == around.axis || indices->shape.dims[axis] <= in->dims[axis];
    if (!fits)
        return expect_shape(call, indices, in);
    Stepping stepping = dense_stepping(in);
    stepping.strides[around.axis] = 0;
    int64_t index;
    for (Walk at = walk_start(&indices->shape); at.left; walk_step(&at)) {
        if (!read_index(call, indices, at.flat, around.size, false, &index))
            return false;
        copy_element(call->out, at.flat, call->in, stepped(&stepping, &at) + index * around.inner);
    }
    return true;
}

// What x[a, :, b] picks. The index tensors are broadcast together, and their axes stand where the axes that they
// index did if those are neighbours, and otherwise first.
typedef struct {
    const Shape *of;
    Shape shape;
    Stepping plain; // along the axes without an index
    const PteArray *indices[MAX_RANK];
    Stepping steppings[MAX_RANK];
} Picking;

static Shape joint_shape(const Picking *picking) {
    Shape joint = {0};
    for (int axis = 0; axis < picking->of->rank; axis++)
        if (picking->indices[axis])
            joint.rank = (int)max64(joint.rank, picking->indices[axis]->shape.rank);
    for (int i = 0; i < joint.rank; i++) {
        joint.dims[i] = 1;
        for (int axis = 0; axis < picking->of->rank; axis++) {
            const Shape *shape = picking->indices[axis] ? &picking->indices[axis]->shape : NULL;
            int own = shape ? i - (joint.rank - shape->rank) : -1;
            if (own >= 0 && shape->dims[own] != 1)
                joint.dims[i] = shape->dims[own];
        }
    }
    return joint;
}

static bool plan_picking(const PteCall *call, Picking *picking) {
    const PteArgument *list = &call->arguments[1];
    const Shape *of = &call->in->shape;
    *picking = (Picking){.of = of};
    int first = -1, last = -1, count = 0;
    for (int axis = 0; axis < list->value.count; axis++) {
        const PteArray *indices = &list->arrays[axis];
        if (!indices->data)
            continue;
        if (axis >= of->rank || !type_is_integer(indices->type) || indices->type == TYPE_UINT8)
            return FAIL(call->error, "npusim takes only integer indices, one tensor to an axis, and no masks");
        picking->indices[axis] = indices;
        first = count++ ? first : axis;
        last = axis;
    }
    Shape joint = joint_shape(picking);
    int place = last - first + 1 == count ? first : 0;
    picking->shape.rank = of->rank - count + joint.rank;
    if (picking->shape.rank > MAX_RANK)
        return FAIL(call->error, "it picks more than %d axes", MAX_RANK);
    Stepping dense = dense_stepping(of), within;
    for (int axis = 0, kept = 0; axis < of->rank; axis++) {
        if (!picking->indices[axis]) {
            int to = kept < place ? kept : kept + joint.rank;
            picking->shape.dims[to] = of->dims[axis];
            picking->plain.strides[to] = dense.strides[axis];
            kept++;
            continue;
        }
        if (!broadcast_stepping(call, &picking->indices[axis]->shape, &joint, &within))
            return false;
        for (int i = 0; i < joint.rank; i++) {
            picking->shape.dims[place + i] = joint.dims[i];
            picking->steppings[axis].strides[place + i] = within.strides[i];
        }
    }
    return spend_work(call, (double)shape_elements(&picking->shape));
}

static bool find_picked(const PteCall *call, const Picking *picking, const Walk *at, int64_t *found) {
    *found = stepped(&picking->plain, at);
    int64_t stride = 1, index;
    for (int axis = picking->of->rank - 1; axis >= 0; stride *= picking->of->dims[axis--]) {
        if (!picking->indices[axis])
            continue;
        if (!read_index(call, picking->indices[axis], stepped(&picking->steppings[axis], at), picking->of->dims[axis],
                        true, &index))
            return false;
        *found += index * stride;
    }
    return true;
}

static bool index_get(const PteCall *call) {
    Picking picking;
    int64_t from;
    if (!plan_picking(call, &picking) || !expect_shape(call, call->out, &picking.shape))
        return false;
    for (Walk at = walk_start(&picking.shape); at.left; walk_step(&at)) {
        if (!find_picked(call, &picking, &at, &from))
            return false;
        copy_element(call->out, at.flat, call->in, from);
    }
    return true;
}

static bool index_put(const PteCall *call) {
    const PteArray *values = array_argument(call, 2), *out = call->out;
    Picking picking;
    Stepping stepping, dense = dense_stepping(&out->shape);
    int64_t to;
    if (!plan_picking(call, &picking) || !expect_shape(call, out, &call->in->shape) ||
        !broadcast_stepping(call, &values->shape, &picking.shape, &stepping))
        return false;
    copy_stepped(out, call->in, &dense);
    for (Walk at = walk_start(&picking.shape); at.left; walk_step(&at)) {
        if (!find_picked(call, &picking, &at, &to))
            return false;
        int64_t from = stepped(&stepping, &at);
        if (!integer_argument(call, 3))
            copy_element(out, to, values, from);
        else if (type_is_real(out->type))
            set_real(out, to, real_at(out, to) + real_at(values, from));
        else
            set_integer(out, to, (int64_t)((uint64_t)integer_at(out, to) + (uint64_t)integer_at(values, from)));
    }
    return true;
}

const PteKernel pte_index_kernels[] = {
    {"aten::index_select.out", "TITO", .run = index_select},
    {"aten::embedding.out", "TT???O", .run = embedding},
    {"aten::gather.out", "TIT?O", .run = gather},
    {"aten::index.Tensor_out", "TvO", .run = index_get},
    {"aten::index_put.out", "TvTIO", .run = index_put},
    {"aten::index_put_", "OvTI", .run = index_put},
    {0},
};
