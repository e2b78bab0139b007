// Kernels that fill a tensor, or copy elements to places that depend only on shapes.
#include "common/base/integers.h"
#include "common/ref/pte/call.h"

// The variant is the argument to copy.
static bool broadcast_argument(const PteCall *call) {
    const PteArray *from = array_argument(call, call->kernel->variant);
    Stepping stepping;
    if (!broadcast_stepping(call, &from->shape, &call->out->shape, &stepping))
        return false;
    copy_stepped(call->out, from, &stepping);
    return true;
}

static bool copy_in_order(const PteCall *call) {
    int64_t count = array_count(call->in);
    if (!expect_count(call, call->out, count))
        return false;
    for (int64_t i = 0; i < count; i++)
        copy_element(call->out, i, call->in, i);
    return true;
}

static bool count_up(const PteCall *call) {
    const PteArray *start = call->in, *step = array_argument(call, 2);
    if (!expect_count(call, start, 1) || !expect_count(call, step, 1))
        return false;
    for (int64_t i = 0, count = array_count(call->out); i < count; i++)
        set_real(call->out, i, real_at(start, 0) + (double)i * real_at(step, 0));
    return true;
}

static bool permute(const PteCall *call) {
    const PteArgument *axes = &call->arguments[1];
    Stepping dense = dense_stepping(&call->in->shape), stepping = {0};
    Shape shape = call->in->shape;
    unsigned seen = 0;
    for (int i = 0; i < shape.rank && i < axes->value.count; i++) {
        AroundAxis around;
        if (!around_axis(call, &call->in->shape, axes->integers[i], &around))
            return false;
        seen |= 1U << around.axis;
        shape.dims[i] = (int32_t)around.size;
        stepping.strides[i] = dense.strides[around.axis];
    }
    if (seen + 1 != 1U << shape.rank)
        return FAIL(call->error, "it does not name each axis once");
    if (!expect_shape(call, call->out, &shape))
        return false;
    copy_stepped(call->out, call->in, &stepping);
    return true;
}

static bool flip(const PteCall *call) {
    const PteArgument *axes = &call->arguments[1];
    Stepping stepping = dense_stepping(&call->in->shape);
    if (!expect_shape(call, call->out, &call->in->shape))
        return false;
    for (int i = 0; i < axes->value.count; i++) {
        AroundAxis around;
        if (!around_axis(call, &call->in->shape, axes->integers[i], &around))
            return false;
        stepping.first += (around.size - 1) * stepping.strides[around.axis];
        stepping.strides[around.axis] *= -1;
    }
    copy_stepped(call->out, call->in, &stepping);
    return true;
}

// Positions along one axis.
typedef struct {
    int64_t first, count, step;
} AxisRange;

// Copies between a range of `whole` and all of `part`.
static bool copy_range(const PteCall *call, const PteArray *whole, AroundAxis around, AxisRange range,
                       const PteArray *part, bool into_whole) {
    int64_t count = array_count(part);
    if (!expect_count(call, part, around.outer * range.count * around.inner))
        return false;
    if (count &&
        (range.first < 0 || range.first >= around.size || range.first + (range.count - 1) * range.step >= around.size))
        return FAIL(call->error, "it reaches past an axis of size %lld", (long long)around.size);
    for (int64_t i = 0; i < count; i++) {
        int64_t row = i / around.inner, position = range.first + row % range.count * range.step;
        int64_t at = (row / range.count * around.size + position) * around.inner + i % around.inner;
        if (into_whole)
            copy_element(whole, at, part, i);
        else
            copy_element(part, i, whole, at);
    }
    return true;
}

static int64_t bound_argument(const PteCall *call, int index, int64_t size, int64_t fallback) {
    int64_t bound = is_given(call, index) ? integer_argument(call, index) : fallback;
    return clamp64(bound < 0 ? bound + size : bound, 0, size);
}

// These two take the piece out or, as variant SCATTERS, put argument 1 in its place. The later arguments then move up.
enum { SCATTERS = 1 };

static bool move_piece(const PteCall *call, AroundAxis around, AxisRange range) {
    if (call->kernel->variant != SCATTERS)
        return copy_range(call, call->in, around, range, call->out, false);
    return copy_in_order(call) && copy_range(call, call->out, around, range, array_argument(call, 1), true);
}

static bool slice(const PteCall *call) {
    AroundAxis around;
    int axis = 1 + call->kernel->variant;
    if (!around_axis(call, &call->in->shape, integer_argument(call, axis), &around))
        return false;
    int64_t first = bound_argument(call, axis + 1, around.size, 0);
    int64_t end = bound_argument(call, axis + 2, around.size, around.size);
    int64_t step = clamp64(integer_argument(call, axis + 3), 1, INT32_MAX);
    return move_piece(call, around, (AxisRange){first, divide_up(max64(end - first, 0), step), step});
}

static bool select_one(const PteCall *call) {
    AroundAxis around;
    int axis = 1 + call->kernel->variant;
    int64_t index = integer_argument(call, axis + 1);
    return around_axis(call, &call->in->shape, integer_argument(call, axis), &around) &&
           move_piece(call, around, (AxisRange){index < 0 ? index + around.size : index, 1, 1});
}

// A loop gathers its results so.
static bool store_one(const PteCall *call) {
    AroundAxis around;
    return around_axis(call, &call->out->shape, 0, &around) &&
           copy_range(call, call->out, around, (AxisRange){integer_argument(call, 2), 1, 1}, array_argument(call, 1),
                      true);
}

static bool copy_pieces(const PteCall *call, const PteArray *whole, int64_t axis, const PteArgument *pieces,
                        bool into_whole) {
    AroundAxis around;
    if (!around_axis(call, &whole->shape, axis, &around))
        return false;
    AxisRange range = {.step = 1};
    for (int i = 0; i < pieces->value.count; i++, range.first += range.count) {
        range.count = array_count(&pieces->arrays[i]) / max64(around.outer * around.inner, 1);
        if (!copy_range(call, whole, around, range, &pieces->arrays[i], into_whole))
            return false;
    }
    return expect_count(call, whole, around.outer * range.first * around.inner);
}

static bool concatenate(const PteCall *call) {
    return copy_pieces(call, call->out, integer_argument(call, 1), &call->arguments[0], true);
}

static bool split(const PteCall *call) {
    return copy_pieces(call, call->in, integer_argument(call, 2), &call->arguments[3], false);
}

// The amounts come in pairs, from the last axis back.
static bool pad(const PteCall *call) {
    const PteArgument *amounts = &call->arguments[1];
    const Shape *in = &call->in->shape;
    Shape shape = *in;
    int64_t before[MAX_RANK] = {0};
    for (int i = 0, axis = in->rank - 1; i + 1 < amounts->value.count && axis >= 0; i += 2, axis--) {
        before[axis] = clamp64(amounts->integers[i], INT32_MIN, INT32_MAX);
        int64_t after = clamp64(amounts->integers[i + 1], INT32_MIN, INT32_MAX);
        shape.dims[axis] = (int32_t)clamp64(in->dims[axis] + before[axis] + after, -1, INT32_MAX);
    }
    if (!expect_shape(call, call->out, &shape) || !expect_count(call, array_argument(call, 2), 1))
        return false;
    for (Walk at = walk_start(&shape); at.left; walk_step(&at)) {
        int64_t from = 0;
        for (int axis = 0; axis < in->rank && from >= 0; axis++) {
            int64_t position = at.index[axis] - before[axis];
            from = position >= 0 && position < in->dims[axis] ? from * in->dims[axis] + position : -1;
        }
        copy_element(call->out, at.flat, from < 0 ? array_argument(call, 2) : call->in, max64(from, 0));
    }
    return true;
}

static bool repeat(const PteCall *call) {
    const Shape *in = &call->in->shape, *out = &call->out->shape;
    if (out->rank < in->rank || (array_count(call->out) && !array_count(call->in)))
        return expect_shape(call, call->out, in);
    for (Walk at = walk_start(out); at.left; walk_step(&at)) {
        int64_t from = 0;
        for (int axis = 0; axis < in->rank; axis++)
            from = from * in->dims[axis] + at.index[axis + out->rank - in->rank] % in->dims[axis];
        copy_element(call->out, at.flat, call->in, from);
    }
    return true;
}

static bool axis_size(const PteCall *call) {
    AroundAxis around;
    if (!around_axis(call, &call->in->shape, integer_argument(call, 1), &around))
        return false;
    call->result->integer = around.size;
    return true;
}

const PteKernel pte_move_kernels[] = {
    {"aten::scalar_tensor.out", "NO", broadcast_argument, .variant = 0},
    {"aten::full.out", "?NO", broadcast_argument, .variant = 1},
    {"aten::full_like.out", "?N?O", broadcast_argument, .variant = 1},
    {"aten::expand_copy.out", "T??O", broadcast_argument, .variant = 0},
    {"aten::copy_", "OT", broadcast_argument, .variant = 1},
    {"aten::copy.out", "?T?O", broadcast_argument, .variant = 1},
    {"aten::arange.start_out", "N?NO", .run = count_up},
    {"dim_order_ops::_to_dim_order_copy.out", "T??O", .run = copy_in_order},
    {"dim_order_ops::_clone_dim_order.out", "T??O", .run = copy_in_order},
    {"aten::_to_copy.out", "T??O", .run = copy_in_order},
    {"aten::clone.out", "T?O", .run = copy_in_order},
    {"aten::alias_copy.out", "TO", .run = copy_in_order},
    {"aten::view_copy.out", "T?O", .run = copy_in_order},
    {"aten::squeeze_copy.dim_out", "T?O", .run = copy_in_order},
    {"aten::squeeze_copy.dims_out", "T?O", .run = copy_in_order},
    {"aten::unsqueeze_copy.out", "T?O", .run = copy_in_order},
    {"executorch_prim::et_view.default", "T?O", .run = copy_in_order},
    {"aten::permute_copy.out", "TLO", .run = permute},
    {"aten::flip.out", "TLO", .run = flip},
    {"aten::slice_copy.Tensor_out", "TIiiIO", .run = slice},
    {"aten::select_copy.int_out", "TIIO", .run = select_one},
    {"aten::slice_scatter.out", "TTIiiIO", slice, .variant = SCATTERS},
    {"aten::select_scatter.out", "TTIIO", select_one, .variant = SCATTERS},
    {"executorch_prim::et_copy_index.tensor", "OTI", .run = store_one},
    {"aten::cat.out", "VIO", .run = concatenate},
    {"aten::split_with_sizes_copy.out", "T?IW", .run = split},
    {"aten::constant_pad_nd.out", "TLNO", .run = pad},
    {"aten::repeat.out", "T?O", .run = repeat},
    {"aten::sym_size.int", "TIR", .run = axis_size},
    {0},
};
