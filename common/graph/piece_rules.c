// The shape rules of operators that join tensors or take pieces of one.
#include "common/base/integers.h"
#include "common/graph/inference.h"

static bool refuse_mismatch(ShapeInference *inference, int position) {
    return REFUSE(inference, "input %d has the shape %s, which does not go with input 0's %s", position,
                  SHAPE_TEXT(inference, &operand(inference, position)->shape), SHAPE_TEXT(inference, inference->in));
}

static bool expect_count(ShapeInference *inference, const char *what, int64_t actual) {
    if (inference->options->count == actual)
        return true;
    return REFUSE(inference, "its count is %d, but it has %lld %s", inference->options->count, (long long)actual, what);
}

// Appends the extents of axes `first` up to `end`.
static bool append_axes(ShapeInference *inference, const Shape *shape, int first, int end) {
    for (int i = first; i < end; i++)
        if (!rule_append_extent(inference, shape->dims[i]))
            return false;
    return true;
}

bool infer_concatenation(ShapeInference *inference) {
    for (int i = 0; i < inference->op->inputs.count; i++)
        inference->result->known &= !operand(inference, i)->shape_varies;
    if (!inference->result->known)
        return true;
    int axis;
    if (!rule_resolve_axis(inference, inference->options->axis, inference->in->rank, &axis))
        return false;
    int64_t total = 0;
    for (int i = 0; i < inference->op->inputs.count; i++) {
        Shape piece = operand(inference, i)->shape;
        total += piece.dims[axis];
        piece.dims[axis] = inference->in->dims[axis];
        if (!shape_equal(&piece, inference->in))
            return refuse_mismatch(inference, i);
    }
    return rule_set_extent(inference, axis, total);
}

bool infer_pack(ShapeInference *inference) {
    const Shape *in = inference->in;
    int axis, count = inference->op->inputs.count;
    if (!expect_count(inference, "inputs", count) ||
        !rule_resolve_axis(inference, inference->options->axis, in->rank + 1, &axis))
        return false;
    for (int i = 1; i < count; i++)
        if (!shape_equal(&operand(inference, i)->shape, in))
            return refuse_mismatch(inference, i);
    inference->out->rank = axis;
    return rule_append_extent(inference, count) && append_axes(inference, in, axis, in->rank);
}

bool infer_unpack(ShapeInference *inference) {
    const Shape *in = inference->in;
    int axis;
    if (!rule_resolve_axis(inference, inference->options->axis, in->rank, &axis) ||
        !expect_count(inference, "elements along its axis", in->dims[axis]) ||
        !expect_count(inference, "outputs", inference->op->outputs.count))
        return false;
    inference->out->rank = axis;
    return append_axes(inference, in, axis + 1, in->rank);
}

// Leaves the axis in the result, if it is constant.
static bool check_split(ShapeInference *inference, int axis_position) {
    if (!expect_count(inference, "outputs", inference->op->outputs.count) ||
        !rule_expect_elements(inference, axis_position, 1))
        return false;
    return rule_is_computed(inference, axis_position) ||
           rule_resolve_axis(inference, rule_index_at(operand(inference, axis_position), 0), inference->in->rank,
                             &inference->result->axis);
}

bool infer_split(ShapeInference *inference) {
    if (!check_split(inference, 0))
        return false;
    if (!inference->result->known)
        return true;
    int axis = inference->result->axis, count = inference->options->count;
    if (inference->in->dims[axis] % count != 0)
        return REFUSE(inference, "axis %d of %s does not split into %d equal pieces", axis,
                      SHAPE_TEXT(inference, inference->in), count);
    return rule_set_extent(inference, axis, inference->in->dims[axis] / count);
}

bool infer_split_v(ShapeInference *inference) {
    OutputShapes *result = inference->result;
    if (!check_split(inference, 2) || !rule_expect_elements(inference, 1, inference->options->count))
        return false;
    if (!result->known || rule_is_computed(inference, 1))
        return true;
    result->sizes = operand(inference, 1);
    int64_t rest = inference->in->dims[result->axis];
    int open = 0;
    for (int i = 0; i < inference->options->count; i++) {
        int64_t size = rule_index_at(result->sizes, i);
        if (size < 0 && (size != -1 || open++))
            return REFUSE(inference, "its sizes must not be negative, apart from one -1");
        rest -= max64(size, 0);
    }
    if (open ? rest < 0 : rest != 0)
        return REFUSE(inference, "its sizes do not add up to axis %d of %s", result->axis,
                      SHAPE_TEXT(inference, inference->in));
    result->rest = (int32_t)rest;
    return true;
}

bool infer_slice(ShapeInference *inference) {
    const Shape *in = inference->in;
    if (!rule_expect_elements(inference, 1, in->rank) || !rule_expect_elements(inference, 2, in->rank))
        return false;
    if (rule_is_computed(inference, 1) || rule_is_computed(inference, 2))
        return true;
    for (int i = 0; i < in->rank; i++) {
        int64_t begin = rule_index_at(operand(inference, 1), i), size = rule_index_at(operand(inference, 2), i);
        if (size == -1)
            size = in->dims[i] - begin;
        if (begin < 0 || size < 1 || begin + size > in->dims[i])
            return REFUSE(inference, "%lld elements from %lld do not lie within axis %d of %s", (long long)size,
                          (long long)begin, i, SHAPE_TEXT(inference, in));
        inference->out->dims[i] = (int32_t)size;
    }
    return true;
}

// Applies entry `entry` of the begin, end and strides to an axis of `extent` elements, as Python's slices do.
static bool slice_axis(ShapeInference *inference, int entry, int64_t extent) {
    const Options *options = inference->options;
    int64_t begin = rule_index_at(operand(inference, 1), entry), end = rule_index_at(operand(inference, 2), entry);
    int64_t stride = rule_index_at(operand(inference, 3), entry);
    if (stride == 0)
        return REFUSE(inference, "entry %d of its strides is 0", entry);
    int64_t low = stride > 0 ? 0 : -1, high = low + extent;
    if (has_bit(options->begin_mask, entry))
        begin = stride > 0 ? low : high;
    begin += begin < 0 ? extent : 0;
    if (has_bit(options->shrink_axis_mask, entry))
        return (begin >= 0 && begin < extent) ||
               REFUSE(inference, "entry %d of its begin lies outside an axis of %lld elements", entry,
                      (long long)extent);
    begin = clamp64(begin, low, high);
    end += options->end_is_offset ? begin : 0;
    end = has_bit(options->end_mask, entry) ? (stride > 0 ? high : low)
                                            : clamp64(end < 0 ? end + extent : end, low, high);
    int64_t distance = stride > 0 ? end - begin : begin - end;
    return rule_append_extent(inference, divide_up(max64(distance, 0), max64(stride, -stride)));
}

bool infer_strided_slice(ShapeInference *inference) {
    const Options *options = inference->options;
    const Shape *in = inference->in;
    int entries = (int)shape_elements(&operand(inference, 1)->shape);
    if (!rule_expect_elements(inference, 2, entries) || !rule_expect_elements(inference, 3, entries))
        return false;
    uint32_t listed = entries < 32 ? (1U << entries) - 1 : 0, ellipses = (uint32_t)options->ellipsis_mask & listed;
    int skipped = in->rank - entries + __builtin_popcount(ellipses | ((uint32_t)options->new_axis_mask & listed));
    if (skipped < 0 || entries > MAX_RANK || __builtin_popcount(ellipses) > 1)
        return REFUSE(inference, "its %d entries and their masks do not go with an input of %s", entries,
                      SHAPE_TEXT(inference, in));
    if (rule_is_computed(inference, 1) || rule_is_computed(inference, 2) || rule_is_computed(inference, 3))
        return true;
    inference->out->rank = 0;
    int axis = 0;
    for (int entry = 0; entry < entries; entry++) {
        bool ok;
        if (has_bit(options->ellipsis_mask, entry)) {
            ok = append_axes(inference, in, axis, axis + skipped);
            axis += skipped;
        } else if (has_bit(options->new_axis_mask, entry)) {
            ok = rule_append_extent(inference, 1);
        } else {
            ok = slice_axis(inference, entry, in->dims[axis++]);
        }
        if (!ok)
            return false;
    }
    return append_axes(inference, in, axis, in->rank);
}

// Constant indices are checked here, each against the next of `extents` in turn. Computed ones are checked as they run.
static bool check_indices(ShapeInference *inference, const int32_t *extents, int count) {
    const Tensor *indices = operand(inference, 1);
    int64_t total = indices->data ? shape_elements(&indices->shape) : 0;
    for (int64_t i = 0; i < total; i++)
        if (rule_index_at(indices, i) < 0 || rule_index_at(indices, i) >= extents[i % count])
            return REFUSE(inference, "its index %lld lies outside an axis of %d elements",
                          (long long)rule_index_at(indices, i), extents[i % count]);
    return true;
}

bool infer_gather(ShapeInference *inference) {
    const Shape *in = inference->in, *indices = &operand(inference, 1)->shape;
    int axis;
    if (!rule_resolve_axis(inference, inference->options->axis, in->rank, &axis))
        return false;
    int batch = inference->options->batch_dims + (inference->options->batch_dims < 0 ? indices->rank : 0);
    if (batch < 0 || batch > axis || batch > indices->rank)
        return REFUSE(inference, "its batch_dims of %d goes past its axis or its indices",
                      inference->options->batch_dims);
    for (int i = 0; i < batch; i++)
        if (indices->dims[i] != in->dims[i])
            return refuse_mismatch(inference, 1);
    inference->out->rank = axis;
    return append_axes(inference, indices, batch, indices->rank) && append_axes(inference, in, axis + 1, in->rank) &&
           check_indices(inference, &in->dims[axis], 1);
}

bool infer_gather_nd(ShapeInference *inference) {
    const Shape *in = inference->in, *indices = &operand(inference, 1)->shape;
    if (!rule_expect_rank(inference, 1, 1, MAX_RANK))
        return false;
    int depth = indices->dims[indices->rank - 1];
    if (depth < 1 || depth > in->rank)
        return refuse_mismatch(inference, 1);
    inference->out->rank = 0;
    return append_axes(inference, indices, 0, indices->rank - 1) && append_axes(inference, in, depth, in->rank) &&
           check_indices(inference, in->dims, depth);
}

bool infer_scatter_nd(ShapeInference *inference) {
    const Tensor *shape = operand(inference, 2);
    const Shape *indices = &operand(inference, 0)->shape, *updates = &operand(inference, 1)->shape;
    if (!rule_expect_rank(inference, 0, 1, MAX_RANK) || !rule_expect_rank(inference, 2, 1, 1))
        return false;
    if (rule_is_computed(inference, 2))
        return true;
    inference->out->rank = 0;
    for (int axis = 0; axis < shape->shape.dims[0]; axis++)
        if (!rule_append_extent(inference, rule_index_at(shape, axis)))
            return false;
    const Shape *out = inference->out;
    int outer = indices->rank - 1, depth = indices->dims[outer];
    bool agrees = depth >= 1 && depth <= out->rank && updates->rank == outer + out->rank - depth;
    for (int axis = 0; agrees && axis < updates->rank; axis++)
        agrees = updates->dims[axis] == (axis < outer ? indices->dims[axis] : out->dims[axis - outer + depth]);
    return agrees || refuse_mismatch(inference, 0);
}
