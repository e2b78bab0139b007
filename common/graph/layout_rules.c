// The shape rules of operators that rearrange, grow or reduce one tensor.
#include "common/base/integers.h"
#include "common/graph/inference.h"

// Reads a constant operand that lists a shape's extents.
static bool listed_shape(ShapeInference *inference, int position, Shape *shape) {
    const Tensor *list = operand(inference, position);
    if (shape_elements(&list->shape) > MAX_RANK)
        return REFUSE(inference, "its output would have more than the limit of %d dimensions", MAX_RANK);
    shape->rank = (int)shape_elements(&list->shape);
    for (int i = 0; i < shape->rank; i++)
        shape->dims[i] = (int32_t)min64(rule_index_at(list, i), INT32_MAX);
    return true;
}

bool infer_reshape(ShapeInference *inference) {
    // As in TensorFlow Lite, an operand that is a vector wins over the options.
    const Tensor *listed = operand(inference, 1);
    Shape wanted = inference->options->dims;
    if (listed && listed->shape.rank == 1) {
        if (rule_is_computed(inference, 1))
            return true;
        if (!listed_shape(inference, 1, &wanted))
            return false;
    } else if (wanted.rank == 0 || (wanted.rank == 1 && wanted.dims[0] == 0)) {
        inference->result->known = false; // TensorFlow Lite Micro goes by the output's own shape
        return true;
    }
    Shape *out = inference->out;
    *out = wanted;
    int open = -1;
    bool possible = true;
    for (int i = 0; i < out->rank; i++) {
        if (out->dims[i] == -1 && open < 0)
            out->dims[open = i] = 1;
        possible &= out->dims[i] > 0;
    }
    if (possible && open >= 0)
        out->dims[open] = (int32_t)(shape_elements(inference->in) / shape_elements(out));
    if (!possible || shape_elements(out) != shape_elements(inference->in))
        return REFUSE(inference, "%s cannot be reshaped to %s", SHAPE_TEXT(inference, inference->in),
                      SHAPE_TEXT(inference, &wanted));
    return true;
}

// Drops the axes whose bits are set, or keeps them with an extent of 1.
static void collapse(ShapeInference *inference, unsigned axes, bool keep) {
    inference->out->rank = 0;
    for (int i = 0; i < inference->in->rank; i++)
        if (keep || !(axes >> i & 1))
            inference->out->dims[inference->out->rank++] = axes >> i & 1 ? 1 : inference->in->dims[i];
}

bool infer_squeeze(ShapeInference *inference) {
    const Shape *in = inference->in, *listed = &inference->options->dims;
    unsigned axes = 0;
    for (int i = 0; listed->rank == 0 && i < in->rank; i++)
        axes |= (unsigned)(in->dims[i] == 1) << i;
    for (int i = 0, axis; i < listed->rank; i++) {
        if (!rule_resolve_axis(inference, listed->dims[i], in->rank, &axis))
            return false;
        if (in->dims[axis] != 1)
            return REFUSE(inference, "axis %d of %s is not 1, so it cannot be squeezed", axis,
                          SHAPE_TEXT(inference, in));
        axes |= 1U << axis;
    }
    collapse(inference, axes, false);
    return true;
}

bool infer_expand_dims(ShapeInference *inference) {
    int axis;
    if (!rule_expect_elements(inference, 1, 1))
        return false;
    if (rule_is_computed(inference, 1))
        return true;
    if (!rule_resolve_axis(inference, rule_index_at(operand(inference, 1), 0), inference->in->rank + 1, &axis) ||
        !rule_append_extent(inference, 1))
        return false;
    for (int i = axis; i < inference->in->rank; i++)
        inference->out->dims[i + 1] = inference->in->dims[i];
    return rule_set_extent(inference, axis, 1);
}

// The set of axes that operand 1 lists, as bits.
static bool listed_axes(ShapeInference *inference, unsigned *axes) {
    const Tensor *list = operand(inference, 1);
    int64_t count = shape_elements(&list->shape);
    if (count > 4 * MAX_RANK)
        return REFUSE(inference, "it lists %lld axes for an input of %s", (long long)count,
                      SHAPE_TEXT(inference, inference->in));
    *axes = 0;
    for (int i = 0, axis; i < count; i++) {
        if (!rule_resolve_axis(inference, rule_index_at(list, i), inference->in->rank, &axis))
            return false;
        *axes |= 1U << axis;
    }
    return true;
}

bool infer_transpose(ShapeInference *inference) {
    int rank = inference->in->rank;
    unsigned axes;
    if (!rule_expect_elements(inference, 1, rank))
        return false;
    if (rule_is_computed(inference, 1))
        return true;
    if (!listed_axes(inference, &axes))
        return false;
    if (axes != (1U << rank) - 1)
        return REFUSE(inference, "its perm names an axis twice");
    for (int i = 0; i < rank; i++)
        inference->out->dims[i] = inference->in->dims[(rule_index_at(operand(inference, 1), i) + rank) % rank];
    return true;
}

bool infer_reverse(ShapeInference *inference) {
    unsigned axes;
    return !operand(inference, 1)->data || listed_axes(inference, &axes);
}

bool infer_reduce(ShapeInference *inference) {
    unsigned axes;
    if (rule_is_computed(inference, 1))
        return true;
    if (!listed_axes(inference, &axes))
        return false;
    collapse(inference, axes, inference->options->keep_dims);
    return true;
}

bool infer_arg_extreme(ShapeInference *inference) {
    return rule_expect_elements(inference, 1, 1) && infer_reduce(inference);
}

// Reads the amounts before and after `axis` from a constant operand of such pairs.
static bool margins(ShapeInference *inference, int position, int axis, int64_t *before, int64_t *after) {
    *before = rule_index_at(operand(inference, position), 2 * axis);
    *after = rule_index_at(operand(inference, position), 2 * axis + 1);
    return (*before >= 0 && *after >= 0) ||
           REFUSE(inference, "the amounts %lld and %lld must not be negative", (long long)*before, (long long)*after);
}

bool infer_pad(ShapeInference *inference) {
    if (!rule_expect_elements(inference, 1, 2 * inference->in->rank) || !rule_expect_elements(inference, 2, 1))
        return false;
    bool mirrored = inference->op->code == OP_MIRROR_PAD;
    MirrorMode mode = inference->options->mirror_mode;
    if (mirrored && mode != MIRROR_REFLECT && mode != MIRROR_SYMMETRIC)
        return REFUSE(inference, "its mode, number %d, is unknown", (int)mode);
    if (rule_is_computed(inference, 1))
        return true;
    for (int i = 0; i < inference->in->rank; i++) {
        int64_t before, after, extent = inference->in->dims[i];
        if (!margins(inference, 1, i, &before, &after) || !rule_set_extent(inference, i, before + extent + after))
            return false;
        if (mirrored && max64(before, after) > extent - (mode == MIRROR_REFLECT))
            return REFUSE(inference, "axis %d has %lld elements, too few to mirror %lld", i, (long long)extent,
                          (long long)max64(before, after));
    }
    return true;
}

bool infer_tile(ShapeInference *inference) {
    if (!rule_expect_elements(inference, 1, inference->in->rank))
        return false;
    for (int i = 0; i < inference->in->rank && !rule_is_computed(inference, 1); i++)
        if (!rule_set_extent(inference, i, inference->in->dims[i] * rule_index_at(operand(inference, 1), i)))
            return false;
    return true;
}

bool infer_broadcast_to(ShapeInference *inference) {
    Shape wanted;
    if (rule_is_computed(inference, 1))
        return true;
    if (!listed_shape(inference, 1, &wanted) || !rule_broadcast_with(inference, &wanted))
        return false;
    return shape_equal(inference->out, &wanted) ||
           REFUSE(inference, "%s cannot be broadcast to %s", SHAPE_TEXT(inference, inference->in),
                  SHAPE_TEXT(inference, &wanted));
}

bool infer_shape(ShapeInference *inference) {
    *inference->out = (Shape){1, {inference->in->rank}};
    return true;
}

bool infer_resize(ShapeInference *inference) {
    if (!rule_expect_rank(inference, 0, 4, 4) || !rule_expect_elements(inference, 1, 2))
        return false;
    const Options *options = inference->options;
    if (inference->op->code == OP_RESIZE_BILINEAR && options->align_corners && options->half_pixel_centers)
        return REFUSE(inference, "align_corners and half_pixel_centers cannot both be set");
    const Tensor *size = operand(inference, 1);
    return rule_is_computed(inference, 1) || (rule_set_extent(inference, 1, rule_index_at(size, 0)) &&
                                              rule_set_extent(inference, 2, rule_index_at(size, 1)));
}

static bool divide_extent(ShapeInference *inference, int axis, int64_t extent, int64_t block) {
    if (block < 1 || extent % block != 0)
        return REFUSE(inference, "the %lld elements of axis %d do not divide into blocks of %lld", (long long)extent,
                      axis, (long long)block);
    return rule_set_extent(inference, axis, extent / block);
}

bool infer_space_to_depth(ShapeInference *inference) {
    const int32_t *in = inference->in->dims;
    int64_t block = inference->options->block_size;
    return rule_expect_rank(inference, 0, 4, 4) && divide_extent(inference, 1, in[1], block) &&
           divide_extent(inference, 2, in[2], block) && rule_set_extent(inference, 3, in[3] * block * block);
}

bool infer_depth_to_space(ShapeInference *inference) {
    const int32_t *in = inference->in->dims;
    int64_t block = inference->options->block_size;
    return rule_expect_rank(inference, 0, 4, 4) && divide_extent(inference, 3, in[3], block * block) &&
           rule_set_extent(inference, 1, in[1] * block) && rule_set_extent(inference, 2, in[2] * block);
}

// Moves blocks of the spatial axes into the batch, or out of it.
static bool move_blocks(ShapeInference *inference, bool into_batch) {
    int spatial = inference->in->rank - 2;
    if (!rule_expect_rank(inference, 0, 3, 4) || !rule_expect_elements(inference, 1, spatial) ||
        !rule_expect_elements(inference, 2, 2 * spatial))
        return false;
    if (rule_is_computed(inference, 1) || rule_is_computed(inference, 2))
        return true;
    for (int i = 0; i < spatial; i++) {
        int64_t before, after, block = rule_index_at(operand(inference, 1), i);
        int64_t extent = inference->in->dims[i + 1], batch = inference->out->dims[0];
        if (!margins(inference, 2, i, &before, &after))
            return false;
        bool ok = into_batch ? divide_extent(inference, i + 1, before + extent + after, block) &&
                                   rule_set_extent(inference, 0, batch * block)
                             : divide_extent(inference, 0, batch, block) &&
                                   rule_set_extent(inference, i + 1, extent * block - before - after);
        if (!ok)
            return false;
    }
    return true;
}

bool infer_space_to_batch(ShapeInference *inference) {
    return move_blocks(inference, true);
}

bool infer_batch_to_space(ShapeInference *inference) {
    return move_blocks(inference, false);
}
