// The operators that read at indices given as data. Every index is checked.
#include "common/ref/tflite/kernel.h"

#include <inttypes.h>
#include <string.h>

static bool read_index(const Call *call, Operand indices, int64_t position, int64_t size, int64_t *index) {
    *index = integer_at(indices, position);
    if (*index >= 0 && *index < size)
        return true;
    return FAIL(call->error, "element %" PRId64 " of '%s' is %" PRId64 ", but an index must be from 0 to %" PRId64,
                position, indices.tensor->name, *index, size - 1);
}

// An EMBEDDING_LOOKUP may give the real values of an int8 table, whose rows may each have a scale.
bool lookup_accepts(const Graph *graph, const Operator *op) {
    const Tensor *table = operator_input(graph, op, 1), *output = operator_output(graph, op, 0);
    return table->type == output->type ||
           (table->type == TYPE_INT8 && output->type == TYPE_FLOAT32 && table->quantisation.count &&
            tensor_zero_point(table) == 0 && table->quantisation.axis == 0);
}

static void dequantise_row(Operand table, int64_t row, int64_t length, float *values) {
    const Quantisation *quantisation = &table.tensor->quantisation;
    for (int64_t i = 0; i < length; i++)
        values[i] = (float)integer_at(table, row * length + i) * quantisation->scales[row % quantisation->count];
}

bool run_gather(const Call *call) {
    bool is_lookup = call->op->code == OP_EMBEDDING_LOOKUP;
    Operand input = call->inputs[is_lookup], indices = call->inputs[!is_lookup], output = call->outputs[0];
    const Shape *shape = &input.tensor->shape;
    int axis, batch_axes = is_lookup ? 0 : call->op->options.batch_dims;
    if (!require_axis(call, is_lookup ? 0 : call->op->options.axis, shape->rank, &axis))
        return false;
    batch_axes += batch_axes < 0 ? indices.tensor->shape.rank : 0;
    if (batch_axes < 0 || batch_axes > axis)
        return FAIL(call->error, "batch_dims must be from 0 to the axis, %d", axis);
    int64_t batches = max64(elements_between(shape, 0, batch_axes), 1), rows = elements_between(shape, 0, axis);
    int64_t picks = element_count(indices) / batches, inner = elements_between(shape, axis + 1, shape->rank);
    if (!require_elements(call, output, min64(min64(rows, INT32_MAX) * min64(inner, INT32_MAX), INT32_MAX) * picks))
        return false;
    int64_t bytes = inner * type_bytes(input.tensor->type), size = shape->dims[axis];
    for (int64_t row = 0; row < rows; row++)
        for (int64_t pick = 0, index; pick < picks; pick++) {
            if (!read_index(call, indices, row / (rows / batches) * picks + pick, size, &index))
                return false;
            if (input.tensor->type != output.tensor->type)
                dequantise_row(input, index, inner, (float *)output.data + pick * inner);
            else
                memmove((char *)output.data + (row * picks + pick) * bytes,
                        (const char *)input.data + (row * size + index) * bytes, (size_t)bytes);
        }
    return true;
}

bool run_gather_nd(const Call *call) {
    Operand input = call->inputs[0], indices = call->inputs[1], output = call->outputs[0];
    const Shape *shape = &input.tensor->shape;
    int axes = last_dimension(indices);
    if (axes < 1 || axes > shape->rank)
        return FAIL(call->error, "its indices have %d coordinates, and its input has rank %d", axes, shape->rank);
    int64_t picks = element_count(indices) / axes, inner = min64(elements_between(shape, axes, shape->rank), INT32_MAX);
    if (!require_elements(call, output, picks * inner))
        return false;
    int64_t bytes = inner * type_bytes(input.tensor->type);
    for (int64_t pick = 0; pick < picks; pick++) {
        int64_t slice = 0, index;
        for (int axis = 0; axis < axes; axis++) {
            if (!read_index(call, indices, pick * axes + axis, shape->dims[axis], &index))
                return false;
            slice = slice * shape->dims[axis] + index;
        }
        memmove((char *)output.data + pick * bytes, (const char *)input.data + slice * bytes, (size_t)bytes);
    }
    return true;
}

// Updates with the same index add up, and wrap around. All else is a stored 0, whatever the zero point.
bool run_scatter_nd(const Call *call) {
    Operand indices = call->inputs[0], updates = call->inputs[1], output = call->outputs[0];
    const Shape *shape = &output.tensor->shape;
    int axes = last_dimension(indices);
    if (axes < 1 || axes > shape->rank)
        return FAIL(call->error, "its indices have %d coordinates, and its output has rank %d", axes, shape->rank);
    int64_t count = element_count(indices) / axes, inner = min64(elements_between(shape, axes, shape->rank), INT32_MAX);
    if (!require_elements(call, updates, count * inner))
        return false;
    memset(output.data, 0, (size_t)tensor_bytes(output.tensor));
    for (int64_t update = 0; update < count; update++) {
        int64_t slice = 0, index;
        for (int axis = 0; axis < axes; axis++) {
            if (!read_index(call, indices, update * axes + axis, shape->dims[axis], &index))
                return false;
            slice = slice * shape->dims[axis] + index;
        }
        for (int64_t from = update * inner, to = slice * inner; from < (update + 1) * inner; from++, to++)
            if (output.tensor->type == TYPE_FLOAT32)
                ((float *)output.data)[to] += ((const float *)updates.data)[from];
            else
                integer_store(output.data, output.tensor->type, to,
                              (int64_t)((uint64_t)integer_at(output, to) + (uint64_t)integer_at(updates, from)));
    }
    return true;
}
