// Operators that work through a sequence: sums of many terms, updates of a slice, and a buffer of the latest inputs.
#include "common/ref/tflite/kernel.h"

#include <string.h>

// The elements of one line along an axis, in the order that they are added.
typedef struct {
    int64_t first, step, count;
} AxisLine;

static void sum_reals(const Call *call, AxisLine line) {
    float sum = 0;
    for (int64_t i = 0, at = line.first; i < line.count; i++, at += line.step) {
        float before = sum;
        sum += ((const float *)call->inputs[0].data)[at];
        ((float *)call->outputs[0].data)[at] = call->op->options.exclusive ? before : sum;
    }
}

// Only TFLite Micro has quantised sums. They have 19 bits after the point, and start as if a stored 0 came first,
// which is no real zero unless the zero point is 0.
typedef struct {
    int64_t zero_point, one;
    Multiplier to_output;
    StoredRange range;
    uint64_t total;
} Sum;

static Sum start_sum(const Call *call) {
    const Tensor *input = call->inputs[0].tensor, *output = call->outputs[0].tensor;
    if (!is_quantised(input))
        return (Sum){.one = 1};
    Sum sum = {.zero_point = tensor_zero_point(input), .one = 1 << 19, .range = whole_range(output)};
    sum.to_output = multiplier_of((double)tensor_scale(input) / ((double)sum.one * tensor_scale(output)));
    sum.total = (uint64_t)(-sum.zero_point * sum.one);
    return sum;
}

static void add_term(Sum *sum, int64_t stored) {
    sum->total += (uint64_t)((stored - sum->zero_point) * sum->one);
}

static void store_sum(const Sum *sum, Operand output, int64_t index) {
    int64_t total = (int64_t)sum->total;
    integer_store(output.data, output.tensor->type, index,
                  sum->one == 1 ? total : to_stored(rescale(wrap32(total), sum->to_output), sum->range));
}

static void sum_integers(const Call *call, AxisLine line) {
    Sum sum = start_sum(call);
    for (int64_t i = 0, at = line.first; i < line.count; i++, at += line.step) {
        Sum before = sum;
        add_term(&sum, integer_at(call->inputs[0], at));
        store_sum(call->op->options.exclusive ? &before : &sum, call->outputs[0], at);
    }
}

// The first input's quantisation counts for all.
bool run_add_n(const Call *call) {
    Operand output = call->outputs[0];
    int64_t count = element_count(output);
    for (int n = 0; n < call->op->inputs.count; n++)
        if (!require_elements(call, call->inputs[n], count))
            return false;
    Sum start = start_sum(call);
    for (int64_t i = 0; i < count; i++) {
        float real_sum = 0;
        Sum sum = start;
        for (int n = 0; n < call->op->inputs.count; n++) {
            if (is_real(output))
                real_sum += ((const float *)call->inputs[n].data)[i];
            else
                add_term(&sum, integer_at(call->inputs[n], i));
        }
        if (is_real(output))
            ((float *)output.data)[i] = real_sum;
        else
            store_sum(&sum, output, i);
    }
    return true;
}

bool run_cumsum(const Call *call) {
    Operand input = call->inputs[0];
    const Shape *shape = &input.tensor->shape;
    int axis;
    if (!require_axis(call, integer_at(call->inputs[1], 0), shape->rank, &axis))
        return false;
    int64_t count = shape->dims[axis], step = elements_between(shape, axis + 1, shape->rank);
    for (int64_t i = 0; i < element_count(input) / count; i++) {
        int64_t first = i / step * step * count + i % step;
        AxisLine line = call->op->options.reverse ? (AxisLine){first + (count - 1) * step, -step, count}
                                                  : (AxisLine){first, step, count};
        (is_real(input) ? sum_reals : sum_integers)(call, line);
    }
    return true;
}

// A start is moved as far as it takes for the update to fit.
bool run_update_slice(const Call *call) {
    Operand input = call->inputs[0], update = call->inputs[1], starts = call->inputs[2], output = call->outputs[0];
    int64_t bytes = type_bytes(output.tensor->type), length = last_dimension(update);
    memmove(output.data, input.data, (size_t)tensor_bytes(output.tensor));
    for (int64_t from = 0; from < element_count(update); from += length) {
        int64_t to = 0, rest = from, stride = 1;
        for (int axis = output.tensor->shape.rank - 1; axis >= 0; axis--) {
            int64_t extent = dimension(update, axis), room = dimension(output, axis) - extent;
            to += (clamp64(integer_at(starts, axis), 0, room) + rest % extent) * stride;
            rest /= extent;
            stride *= dimension(output, axis);
        }
        memmove((char *)output.data + to * bytes, (const char *)update.data + from * bytes, (size_t)(length * bytes));
    }
    return true;
}

// The output, a variable, holds the latest inputs. Only every `cycles_max`-th inference goes on past this operator.
bool run_circular_buffer(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    if (output.tensor->shape.rank != 4)
        return FAIL(call->error, "its output must have 4 dimensions");
    int64_t slots = dimension(output, 1), depth = elements_between(&output.tensor->shape, 2, 4), period;
    int64_t *waited = kernel_state(call, sizeof *waited);
    if (!waited || !require_elements(call, input, depth) || !require_elements(call, output, slots * depth))
        return false;
    memmove(output.data, (const char *)output.data + depth, (size_t)((slots - 1) * depth));
    memmove((char *)output.data + (slots - 1) * depth, input.data, (size_t)depth);
    // Without the option, TFLite Micro guesses the period from the length.
    if (!custom_option(call, "cycles_max", 1, INT32_MAX, &period))
        period = slots == 5 || slots == 13 || slots == 25 ? 1 : 2;
    *waited = (*waited + 1) % period;
    call->state->ends_inference = *waited != 0;
    return true;
}
