// The operators that reduce axes to one value, or to the positions of their extremes.
#include "common/ref/tflite/scalars.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    OpCode code;
    Operand input;
    int64_t steps[MAX_RANK]; // through the output, along each axis of the input; 0 where it is reduced
    int64_t taken;           // the elements of the input so far
    int64_t *totals;         // for integers
    float *real_totals;
} ReductionCall;

static float real_combine(OpCode code, float total, float value) {
    if (code == OP_REDUCE_MAX)
        return value > total ? value : total;
    if (code == OP_REDUCE_MIN)
        return value < total ? value : total;
    return code == OP_REDUCE_PROD ? total * value : total + value;
}

static int64_t combine(OpCode code, int64_t total, int64_t value) {
    if (code == OP_REDUCE_MAX || code == OP_REDUCE_ANY)
        return max64(total, value);
    if (code == OP_REDUCE_MIN || code == OP_REDUCE_ALL)
        return min64(total, value);
    return (int64_t)(code == OP_REDUCE_PROD ? (uint64_t)total * (uint64_t)value : (uint64_t)total + (uint64_t)value);
}

static void take_row(ReductionCall *reduction, int64_t at, int64_t step, int64_t count) {
    Operand input = reduction->input;
    for (int64_t i = reduction->taken; i < reduction->taken + count; i++, at += step) {
        if (is_real(input))
            reduction->real_totals[at] =
                real_combine(reduction->code, reduction->real_totals[at], ((float *)input.data)[i]);
        else
            reduction->totals[at] = combine(reduction->code, reduction->totals[at], integer_at(input, i));
    }
    reduction->taken += count;
}

static void take_axis(ReductionCall *reduction, int axis, int64_t at) {
    if (axis >= reduction->input.tensor->shape.rank - 1) {
        take_row(reduction, at, reduction->steps[axis], last_dimension(reduction->input));
        return;
    }
    for (int64_t i = 0; i < dimension(reduction->input, axis); i++)
        take_axis(reduction, axis + 1, at + i * reduction->steps[axis]);
}

static bool find_steps(const Call *call, ReductionCall *reduction) {
    const Shape *shape = &reduction->input.tensor->shape;
    Shape kept = *shape;
    for (int64_t i = 0; shape->rank && i < element_count(call->inputs[1]); i++) {
        int axis;
        if (!require_axis(call, integer_at(call->inputs[1], i), shape->rank, &axis))
            return false;
        kept.dims[axis] = 1;
    }
    for (int axis = 0; axis < shape->rank; axis++)
        reduction->steps[axis] = kept.dims[axis] == 1 ? 0 : elements_between(&kept, axis + 1, kept.rank);
    return require_elements(call, call->outputs[0], shape_elements(&kept));
}

static void start_totals(ReductionCall *reduction, int64_t count) {
    OpCode code = reduction->code;
    DataType type = reduction->input.tensor->type;
    bool least = code == OP_REDUCE_MIN || code == OP_REDUCE_ALL, greatest = code == OP_REDUCE_MAX;
    for (int64_t i = 0; i < count; i++) {
        if (type == TYPE_FLOAT32)
            reduction->real_totals[i] = least ? INFINITY : greatest ? -INFINITY : (float)(code == OP_REDUCE_PROD);
        else
            reduction->totals[i] = least ? type_max(type) : greatest ? type_min(type) : code == OP_REDUCE_PROD;
    }
}

// The division of a mean is folded into the mantissa, which is first shifted up to keep its precision.
static Multiplier divided(Multiplier multiplier, int64_t count) {
    int bits = (int)min64(63 - __builtin_clzll((uint64_t)count), 31 + multiplier.exponent);
    return (Multiplier){(int32_t)(((int64_t)multiplier.mantissa << bits) / count), multiplier.exponent - bits};
}

bool reduction_rescales(OpCode code, const Tensor *input, const Tensor *output, int64_t each, Multiplier *multiplier) {
    // An int16 SUM that keeps its quantisation is a plain sum, which wraps.
    bool is_plain_sum = input->type == TYPE_INT16 && same_quantisation(input, output);
    if (!is_quantised(input) || !(code == OP_MEAN || (code == OP_SUM && !is_plain_sum)))
        return false;
    *multiplier =
        divided(multiplier_of((double)tensor_scale(input) / tensor_scale(output)), code == OP_MEAN ? each : 1);
    return true;
}

static void store_totals(const ReductionCall *reduction, Operand output, int64_t each) {
    const Tensor *input = reduction->input.tensor;
    Multiplier multiplier = {0};
    bool is_mean = reduction->code == OP_MEAN;
    bool rescales = reduction_rescales(reduction->code, input, output.tensor, each, &multiplier);
    StoredRange range = whole_range(output.tensor);
    for (int64_t i = 0, count = element_count(output); i < count; i++) {
        int64_t total = reduction->totals[i];
        if (rescales)
            total = stored_sum(total - each * tensor_zero_point(input), multiplier, false, range);
        else if (is_mean)
            total /= each;
        integer_store(output.data, output.tensor->type, i, total);
    }
}

bool run_reduction(const Call *call) {
    Operand output = call->outputs[0];
    int64_t count = element_count(output), each = max64(element_count(call->inputs[0]) / count, 1);
    ReductionCall reduction = {.code = call->op->code, .input = call->inputs[0], .real_totals = output.data};
    reduction.totals = scratch_array(call, count, sizeof *reduction.totals);
    if (!reduction.totals || !find_steps(call, &reduction))
        return false;
    start_totals(&reduction, count);
    take_axis(&reduction, 0, 0);
    if (!is_real(output))
        store_totals(&reduction, output, each);
    for (int64_t i = 0; is_real(output) && reduction.code == OP_MEAN && i < count; i++)
        reduction.real_totals[i] /= (float)each;
    return true;
}

static bool is_less(Operand operand, int64_t a, int64_t b) {
    const float *reals = operand.data;
    return is_real(operand) ? reals[a] < reals[b] : integer_at(operand, a) < integer_at(operand, b);
}

// The first of equal values wins.
bool run_arg_extreme(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    const Shape *shape = &input.tensor->shape;
    int axis;
    if (!require_elements(call, call->inputs[1], 1) ||
        !require_axis(call, integer_at(call->inputs[1], 0), shape->rank, &axis))
        return false;
    int64_t size = max64(shape->dims[axis], 1), inner = elements_between(shape, axis + 1, shape->rank);
    if (!require_elements(call, output, element_count(input) / size))
        return false;
    for (int64_t i = 0, count = element_count(output); i < count; i++) {
        int64_t first = i / inner * size * inner + i % inner, best = first;
        for (int64_t at = first + inner; at < first + size * inner; at += inner)
            if (call->op->code == OP_ARG_MAX ? is_less(input, best, at) : is_less(input, at, best))
                best = at;
        integer_store(output.data, output.tensor->type, i, (best - first) / inner);
    }
    return true;
}

static int by_falling_value(const void *left, const void *right, void *operand) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    int order = is_less(*(const Operand *)operand, a, b) - is_less(*(const Operand *)operand, b, a);
    return order ? order : (a > b) - (a < b);
}

bool run_top_k(const Call *call) {
    Operand input = call->inputs[0], values = call->outputs[0], indices = call->outputs[1];
    int64_t size = max64(last_dimension(input), 1), rows = element_count(input) / size;
    int64_t kept = min64(last_dimension(values), size), bytes = type_bytes(input.tensor->type);
    int64_t *order = scratch_array(call, size, sizeof *order);
    if (!order || !require_elements(call, values, rows * kept) || !require_elements(call, indices, rows * kept))
        return false;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0; i < size; i++)
            order[i] = row * size + i;
        qsort_r(order, (size_t)size, sizeof *order, by_falling_value, &input);
        for (int64_t i = 0; i < kept; i++) {
            memmove((char *)values.data + (row * kept + i) * bytes, (char *)input.data + order[i] * bytes,
                    (size_t)bytes);
            integer_store(indices.data, indices.tensor->type, row * kept + i, order[i] - row * size);
        }
    }
    return true;
}
