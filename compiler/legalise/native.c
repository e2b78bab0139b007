#include "compiler/legalise/native.h"

#include "common/base/integers.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/window.h"

enum { MOST_COPY_PARTS = 4096, RESIZE_FRACTION_BITS = 16, ARG_MAX_VALUE_BITS = 16 };
enum { MOST_RESIZE_NUMERATOR = 2048, MOST_RESIZE_SHRINKING = 16, MOST_ARG_MAX_TAPS = 32768 };

static bool is_within_extents(const Builder *builder, const View *view) {
    return max64(max64(view->extent.height, view->extent.width), view->extent.depth) <= target_limits(builder)->extent;
}

// Leaves the fewest axes that say the same. Both sides get a type that a pool passes through.
static void simplify_copy(Array *from, Array *to) {
    from->type = to->type = type_bytes(to->type) == 1 ? TYPE_INT8 : to->type;
    from->zero_point = to->zero_point = 0;
    *from = array_broadcast(*from, to);
    arrays_merge_axes(from, to);
}

static int axis_with_stride(const Array *array, int64_t stride) {
    int axis = array->rank - 1;
    while (axis >= 0 && array->strides[axis] != stride)
        axis--;
    return axis;
}

// Brings the axes `width` and `depth` to the end, behind the longest of the others. A width of -1 is free to choose.
static void order_axes(Array *from, Array *to, int width, int depth) {
    while (to->rank < 3) {
        *from = array_insert_axis(*from, from->rank, 1);
        *to = array_insert_axis(*to, to->rank, 1);
    }
    int order[MAX_AXES], count = 0;
    for (int axis = 0; axis < to->rank; axis++) {
        if (axis == width || axis == depth)
            continue;
        int at = count++;
        for (; at > 0 && to->dims[order[at - 1]] > to->dims[axis]; at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
    if (width >= 0)
        order[count++] = width;
    order[count] = depth;
    *from = array_permute(*from, order);
    *to = array_permute(*to, order);
}

// One part for each index of all but the last three axes. `to` has the order and direction in which it is stored.
static bool add_rearranged(Builder *builder, Array from, Array to, Arrangement arrangement) {
    Part part = new_part(OPERATION_MAX_POOL, first_image(&from), first_image(&to));
    part.arrangement = arrangement;
    int64_t count = array_elements(&to) * type_bytes(to.type) / view_bytes(&part.output);
    for (int axis = 0; axis < to.rank; axis++)
        if (from.strides[axis] < 0 || to.strides[axis] < 0)
            return false;
    if (count > MOST_COPY_PARTS || !is_within_extents(builder, &part.input))
        return false;
    for (int64_t index = 0; index < count; index++) {
        part.input.offset = from.offset;
        part.output.offset = to.offset;
        for (int64_t axis = to.rank - 4, rest = index; axis >= 0; rest /= to.dims[axis--]) {
            part.input.offset += rest % to.dims[axis] * from.strides[axis];
            part.output.offset += rest % to.dims[axis] * to.strides[axis];
        }
        add_part(builder, &part);
    }
    return true;
}

static bool can_rearrange(const Builder *builder, const Array *to) {
    return target_limits(builder)->rearranges && has_operation(builder, OPERATION_MAX_POOL, to->type);
}

bool add_transposing_copy(Builder *builder, Array from, Array to) {
    if (!can_rearrange(builder, &to))
        return false;
    simplify_copy(&from, &to);
    int read = axis_with_stride(&from, type_bytes(to.type)), written = axis_with_stride(&to, type_bytes(to.type));
    if (read < 0 || written < 0 || read == written)
        return false;
    order_axes(&from, &to, written, read);
    int order[MAX_AXES];
    for (int axis = 0; axis < to.rank; axis++)
        order[axis] = axis < to.rank - 2 ? axis : 2 * to.rank - 3 - axis;
    return add_rearranged(builder, from, array_permute(to, order), STORE_HCW);
}

bool add_reversing_copy(Builder *builder, Array from, Array to) {
    if (!can_rearrange(builder, &to))
        return false;
    simplify_copy(&from, &to);
    int axis = axis_with_stride(&from, -type_bytes(to.type));
    if (axis < 0 || to.strides[axis] != type_bytes(to.type))
        return false;
    from = array_slice(from, axis, to.dims[axis] - 1, to.dims[axis], -1);
    order_axes(&from, &to, -1, axis);
    return add_rearranged(builder, from, to, STORE_REVERSED_C);
}

static bool ratio_is_legal(ResizeRatio ratio) {
    return ratio.numerator >= 1 && ratio.numerator <= MOST_RESIZE_NUMERATOR && ratio.denominator >= 1 &&
           ratio.denominator < MOST_RESIZE_SHRINKING * ratio.numerator && ratio.offset >= -ratio.numerator &&
           ratio.offset < ratio.numerator;
}

// Where the input shrinks much, not even the narrowest block's columns fit the buffer.
static bool has_a_block(const NpuConfig *npu, const Part *part) {
    Operation operation = {part->kind, .ifm = {part->input.extent, .element_bytes = type_bytes(part->input.type)},
                           .arithmetic = part->arithmetic};
    prepare_operation(npu, &operation);
    Extent shapes[MAX_MICRO_BLOCKS];
    generation_of(npu)->buffers->micro_blocks(npu, &operation, shapes);
    operation.block = (Extent){1, shapes[0].width, BRICK_DEPTH};
    return block_fits(npu, &operation);
}

bool add_native_resize(Builder *builder, OperationKind kind, View input, View output, const ResizeRatio ratios[2],
                       int shift) {
    if (!has_operation(builder, kind, input.type) || !ratio_is_legal(ratios[AXIS_Y]) ||
        !ratio_is_legal(ratios[AXIS_X]) || !is_within_extents(builder, &input) || !is_within_extents(builder, &output))
        return false;
    input.zero_point = output.zero_point = 0;
    Part part = new_part(kind, input, output);
    part.arithmetic.resize_y = ratios[AXIS_Y];
    part.arithmetic.resize_x = ratios[AXIS_X];
    part.arithmetic.scale.shift = (uint8_t)(RESIZE_FRACTION_BITS + shift);
    part.arithmetic.rounding = ROUND_SYMMETRIC;
    if (!has_a_block(builder->options->target.npu, &part))
        return false;
    add_part(builder, &part);
    return true;
}

static View row_of_pixels(Array matrix) {
    Array pixels = array_insert_axis(matrix, 0, 1);
    View view = first_image(&pixels);
    view.stride_y = view.stride_x * view.extent.width;
    return view;
}

bool add_native_product(Builder *builder, const Part *model, Array rows, Array weights, Array output) {
    int64_t most = target_limits(builder)->extent;
    if (!has_operation(builder, OPERATION_MATMUL, rows.type) || rows.dims[1] > most)
        return false;
    Part part = *model;
    part.kind = OPERATION_MATMUL;
    for (int64_t row = 0; row < rows.dims[0]; row += most)
        for (int64_t column = 0; column < weights.dims[0]; column += most) {
            int64_t height = min64(most, rows.dims[0] - row), width = min64(most, weights.dims[0] - column);
            part.input = row_of_pixels(array_slice(rows, 0, row, height, 1));
            part.input2 = row_of_pixels(array_slice(weights, 0, column, width, 1));
            part.output = row_of_pixels(array_slice(array_slice(output, 0, row, height, 1), 1, column, width, 1));
            add_part(builder, &part);
        }
    return true;
}

bool add_native_arg_max(Builder *builder, Array values, Array places) {
    int64_t most = target_limits(builder)->extent;
    if (!has_operation(builder, OPERATION_ARGMAX_X, values.type) || values.dims[AXIS_X] > MOST_ARG_MAX_TAPS ||
        values.dims[AXIS_C] > most)
        return false;
    values.zero_point = 0;
    for (int64_t row = 0; row < values.dims[AXIS_Y]; row += most) {
        int64_t rows = min64(most, values.dims[AXIS_Y] - row);
        Array from = array_slice(values, AXIS_Y, row, rows, 1), to = array_slice(places, AXIS_Y, row, rows, 1);
        Part part = new_part(OPERATION_ARGMAX_X, first_image(&from), first_image(&to));
        part.arithmetic.x.taps = part.input.extent.width;
        part.arithmetic.accumulator = places.type == TYPE_INT64 ? ACCUMULATOR_INT40 : ACCUMULATOR_INT32;
        part.arithmetic.scale.shift = ARG_MAX_VALUE_BITS;
        part.arithmetic.rounding = ROUND_FLOOR;
        add_part(builder, &part);
    }
    return true;
}

bool add_padded_average(Builder *builder, Part pool) {
    const Limits *limits = target_limits(builder);
    if (!limits->knows_padded_average)
        return false;
    part_tighten(builder->arena, &pool);
    if (!part_is_padded(&pool) || max64(pool.arithmetic.y.taps, pool.arithmetic.x.taps) > limits->sub_kernel ||
        !part_fits_hardware(limits, &pool))
        return false;
    pool.arithmetic.always_divides = true; // also in a stripe that meets no padding
    add_part(builder, &pool);
    return true;
}
