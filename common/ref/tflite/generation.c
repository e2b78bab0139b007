// The operators that make a tensor from shapes and a few numbers. Exporters leave them around a dynamic batch size.
#include "common/ref/tflite/kernel.h"

#include <string.h>

bool run_shape(const Call *call) {
    const Shape *shape = &call->inputs[0].tensor->shape;
    Operand output = call->outputs[0];
    int count = call->op->code == OP_RANK ? 1 : shape->rank;
    if (!require_elements(call, output, count))
        return false;
    for (int i = 0; i < count; i++)
        integer_store(output.data, output.tensor->type, i, call->op->code == OP_RANK ? shape->rank : shape->dims[i]);
    return true;
}

bool run_fill(const Call *call) {
    Operand output = call->outputs[0];
    if (call->op->code == OP_ZEROS_LIKE) {
        memset(output.data, 0, (size_t)tensor_bytes(output.tensor));
        return true;
    }
    if (!require_elements(call, call->inputs[1], 1))
        return false;
    fill_elements(output.data, element_count(output), type_bytes(output.tensor->type), call->inputs[1].data);
    return true;
}

// The output's shape stands in for the limit.
bool run_range(const Call *call) {
    Operand start = call->inputs[0], step = call->inputs[2], output = call->outputs[0];
    if (!require_elements(call, start, 1) || !require_elements(call, step, 1))
        return false;
    for (int64_t i = 0, count = element_count(output); i < count; i++) {
        float *reals = output.data;
        if (is_real(output))
            reals[i] = i ? reals[i - 1] + *(const float *)step.data : *(const float *)start.data;
        else
            integer_store(output.data, output.tensor->type, i,
                          (int64_t)((uint64_t)integer_at(start, 0) + (uint64_t)i * (uint64_t)integer_at(step, 0)));
    }
    return true;
}

bool run_one_hot(const Call *call) {
    Operand indices = call->inputs[0], on = call->inputs[2], off = call->inputs[3], output = call->outputs[0];
    const Shape *shape = &output.tensor->shape;
    int axis, bytes = type_bytes(output.tensor->type);
    if (!require_axis(call, call->op->options.axis, shape->rank, &axis) || !require_elements(call, on, 1) ||
        !require_elements(call, off, 1) || !require_elements(call, indices, element_count(output) / shape->dims[axis]))
        return false;
    int64_t depth = shape->dims[axis], inner = elements_between(shape, axis + 1, shape->rank);
    fill_elements(output.data, element_count(output), bytes, off.data);
    for (int64_t i = 0; i < element_count(indices); i++) {
        int64_t index = integer_at(indices, i);
        if (index >= 0 && index < depth)
            memcpy((char *)output.data + ((i / inner * depth + index) * inner + i % inner) * bytes, on.data,
                   (size_t)bytes);
    }
    return true;
}

bool run_broadcast_args(const Call *call) {
    Operand a = call->inputs[0], b = call->inputs[1], output = call->outputs[0];
    int64_t rank = max64(element_count(a), element_count(b));
    if (!require_elements(call, output, rank))
        return false;
    for (int64_t from_end = 1; from_end <= rank; from_end++) {
        int64_t first = from_end <= element_count(a) ? integer_at(a, element_count(a) - from_end) : 1;
        int64_t second = from_end <= element_count(b) ? integer_at(b, element_count(b) - from_end) : 1;
        if (first != second && first != 1 && second != 1)
            return FAIL(call->error, "the two shapes do not broadcast");
        integer_store(output.data, output.tensor->type, rank - from_end, first == 1 ? second : first);
    }
    return true;
}
