// Pads, slices, transposes and repeats. None of them rescales, whatever the output's quantisation.
#include "common/ref/tflite/rearrange.h"

#include <string.h>

// A parameter, cut to a size at which sums and products of a few cannot overflow and which no axis reaches.
static int64_t parameter(Operand operand, int64_t index) {
    return clamp64(integer_at(operand, index), INT32_MIN, INT32_MAX);
}

// The index inside an axis that a mirrored pad reads for `index`.
static int64_t mirror(int64_t index, int64_t size, MirrorMode mode) {
    int skips_edge = mode == MIRROR_REFLECT;
    int64_t reflected = index < 0 ? skips_edge - 1 - index : 2 * size - 1 - skips_edge - index;
    return size ? clamp64(reflected, 0, size - 1) : OUTSIDE;
}

bool run_pad(const Call *call) {
    Operand input = call->inputs[0], amounts = call->inputs[1], value = optional_input(call, 2);
    Operand output = call->outputs[0];
    int rank = input.tensor->shape.rank;
    if (!require_elements(call, amounts, 2 * rank) || (value.tensor && !require_elements(call, value, 1)))
        return false;
    Rearrangement plan = {0};
    for (int axis = 0; axis < rank; axis++) {
        int64_t before = parameter(amounts, 2 * axis), after = parameter(amounts, 2 * axis + 1);
        int64_t size = dimension(input, axis), stride = axis_stride(input, axis);
        if (before < 0 || after < 0)
            return FAIL(call->error, "the padding of axis %d is negative", axis);
        int64_t *offsets = add_axis(call, &plan, before + size + after);
        if (!offsets)
            return false;
        for (int64_t i = -before; i < size + after; i++) {
            int64_t index = i;
            if (i < 0 || i >= size)
                index = call->op->code == OP_MIRROR_PAD ? mirror(i, size, call->op->options.mirror_mode) : OUTSIDE;
            offsets[before + i] = index == OUTSIDE ? OUTSIDE : index * stride;
        }
    }
    Tensor one = *output.tensor;
    one.shape.rank = 0;
    int64_t zero[2];
    fill_with_zero_point(&one, zero);
    return rearrange(call, &plan, input, output, value.tensor ? value.data : zero);
}

bool slice_shape(const Call *call, Shape *shape) {
    Operand input = call->inputs[0];
    *shape = input.tensor->shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t begin = parameter(call->inputs[1], axis), size = parameter(call->inputs[2], axis);
        size = size == -1 ? dimension(input, axis) - begin : size;
        if (begin < 0 || size < 0 || begin + size > dimension(input, axis))
            return FAIL(call->error, "its slice does not lie within axis %d", axis);
        shape->dims[axis] = (int32_t)size;
    }
    return true;
}

bool run_slice(const Call *call) {
    Operand input = call->inputs[0], begins = call->inputs[1], sizes = call->inputs[2];
    int rank = input.tensor->shape.rank;
    if (!require_elements(call, begins, rank) || !require_elements(call, sizes, rank))
        return false;
    Rearrangement plan = {0};
    for (int axis = 0; axis < rank; axis++) {
        int64_t begin = parameter(begins, axis), size = parameter(sizes, axis);
        if (!add_stepped_axis(call, &plan, input, axis, begin, 1, size == -1 ? dimension(input, axis) - begin : size))
            return false;
    }
    return rearrange(call, &plan, input, call->outputs[0], NULL);
}

// An index as Python reads it in a slice: a negative one counts from the end, and one past an end stops there.
static int64_t slice_bound(int64_t index, int64_t size, int64_t step) {
    index += index < 0 ? size : 0;
    return step > 0 ? clamp64(index, 0, size) : clamp64(index, -1, size - 1);
}

// Applies entry `entry` of a STRIDED_SLICE's parameters to an axis of its input.
static bool add_sliced_axis(const Call *call, Rearrangement *plan, int entry, int axis) {
    const Options *options = &call->op->options;
    int64_t size = dimension(call->inputs[0], axis), step = parameter(call->inputs[3], entry);
    if (step == 0)
        return FAIL(call->error, "the stride of axis %d is 0", axis);
    int64_t begin = slice_bound(parameter(call->inputs[1], entry), size, step);
    if (has_bit(options->begin_mask, entry))
        begin = step > 0 ? 0 : size - 1;
    int64_t end = slice_bound(parameter(call->inputs[2], entry) + (options->end_is_offset ? begin : 0), size, step);
    if (has_bit(options->end_mask, entry))
        end = step > 0 ? size : -1;
    int64_t count = step > 0 ? divide_up(max64(end - begin, 0), step) : divide_up(max64(begin - end, 0), -step);
    if (has_bit(options->shrink_axis_mask, entry))
        count = 1;
    return add_stepped_axis(call, plan, call->inputs[0], axis, begin, step, count);
}

static bool add_whole_axes(const Call *call, Rearrangement *plan, int end) {
    while (plan->rank < end)
        if (!add_stepped_axis(call, plan, call->inputs[0], plan->rank, 0, 1, dimension(call->inputs[0], plan->rank)))
            return false;
    return true;
}

// New and removed axes have size 1, so the plan needs only the input's.
bool run_strided_slice(const Call *call) {
    const Options *options = &call->op->options;
    int rank = call->inputs[0].tensor->shape.rank;
    int entries = (int)min64(element_count(call->inputs[1]), 32);
    for (int position = 1; position < 4; position++)
        if (!require_elements(call, call->inputs[position], entries))
            return false;
    Rearrangement plan = {0};
    for (int entry = 0; entry < entries; entry++) {
        if (has_bit(options->ellipsis_mask, entry)) {
            int axes_after = 0;
            for (int later = entry + 1; later < entries; later++)
                axes_after += !has_bit(options->new_axis_mask, later);
            if (!add_whole_axes(call, &plan, rank - axes_after))
                return false;
        } else if (!has_bit(options->new_axis_mask, entry) && plan.rank < rank &&
                   !add_sliced_axis(call, &plan, entry, plan.rank)) {
            return false;
        }
    }
    return add_whole_axes(call, &plan, rank) && rearrange(call, &plan, call->inputs[0], call->outputs[0], NULL);
}

bool run_transpose(const Call *call) {
    Operand input = call->inputs[0], order = call->inputs[1];
    int rank = input.tensor->shape.rank;
    if (!require_elements(call, order, rank))
        return false;
    Rearrangement plan = {0};
    bool taken[MAX_RANK] = {0};
    for (int i = 0, axis; i < rank; i++) {
        if (!require_axis(call, integer_at(order, i), rank, &axis))
            return false;
        if (taken[axis])
            return FAIL(call->error, "the permutation names axis %d twice", axis);
        taken[axis] = true;
        if (!add_stepped_axis(call, &plan, input, axis, 0, 1, dimension(input, axis)))
            return false;
    }
    return rearrange(call, &plan, input, call->outputs[0], NULL);
}

bool run_tile(const Call *call) {
    Operand input = call->inputs[0], repeats = call->inputs[1];
    if (!require_elements(call, repeats, input.tensor->shape.rank))
        return false;
    Rearrangement plan = {0};
    for (int axis = 0; axis < input.tensor->shape.rank; axis++) {
        int64_t size = dimension(input, axis), count = size * parameter(repeats, axis);
        int64_t *offsets = add_axis(call, &plan, count), stride = axis_stride(input, axis);
        if (!offsets)
            return false;
        for (int64_t i = 0; i < count; i++)
            offsets[i] = i % size * stride;
    }
    return rearrange(call, &plan, input, call->outputs[0], NULL);
}

bool run_reverse(const Call *call) {
    Operand input = call->inputs[0], axes = call->inputs[1];
    int rank = input.tensor->shape.rank, axis;
    bool reversed[MAX_RANK] = {0};
    for (int64_t i = 0; i < element_count(axes); i++) {
        if (!require_axis(call, integer_at(axes, i), rank, &axis))
            return false;
        reversed[axis] = true;
    }
    Rearrangement plan = {0};
    for (axis = 0; axis < rank; axis++) {
        int64_t size = dimension(input, axis);
        if (!add_stepped_axis(call, &plan, input, axis, reversed[axis] ? size - 1 : 0, reversed[axis] ? -1 : 1, size))
            return false;
    }
    return rearrange(call, &plan, input, call->outputs[0], NULL);
}

bool run_broadcast_to(const Call *call) {
    Operand stretched;
    if (!broadcast(call, call->inputs[0], &stretched))
        return false;
    memmove(call->outputs[0].data, stretched.data, (size_t)tensor_bytes(call->outputs[0].tensor));
    return true;
}
