// Reading, writing and clamping the elements of operands.
#include "common/ref/tflite/kernel.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

Operand optional_input(const Call *call, int position) {
    return position < call->op->inputs.count ? call->inputs[position] : (Operand){0};
}

int64_t elements_between(const Shape *shape, int from, int to) {
    Shape part = {0};
    for (int axis = from; axis < to; axis++)
        part.dims[part.rank++] = shape->dims[axis];
    return shape_elements(&part);
}

bool is_quantised(const Tensor *tensor) {
    bool narrow = tensor->type == TYPE_INT8 || tensor->type == TYPE_UINT8 || tensor->type == TYPE_INT16;
    return narrow && tensor->quantisation.count > 0;
}

bool same_quantisation(const Tensor *a, const Tensor *b) {
    return tensor_scale(a) == tensor_scale(b) && tensor_zero_point(a) == tensor_zero_point(b);
}

float real_of(const Tensor *tensor, int32_t stored) {
    return tensor_scale(tensor) * (float)((int64_t)stored - tensor_zero_point(tensor));
}

bool require_axis(const Call *call, int64_t axis, int rank, int *resolved) {
    if (axis < -rank || axis >= rank)
        return FAIL(call->error, "there is no axis %" PRId64 " in a tensor of rank %d", axis, rank);
    *resolved = (int)(axis < 0 ? axis + rank : axis);
    return true;
}

bool require_elements(const Call *call, Operand operand, int64_t count) {
    if (element_count(operand) == count)
        return true;
    return FAIL(call->error,
                "tensor '%s' has shape %s where %" PRId64 " elements are needed; export the model with fixed shapes",
                operand.tensor->name, shape_text(call->scratch, &operand.tensor->shape), count);
}

void *scratch_array(const Call *call, int64_t count, size_t item_bytes) {
    size_t bytes;
    void *memory = __builtin_mul_overflow(count, item_bytes, &bytes) ? NULL : arena_try_alloc(call->scratch, bytes);
    if (!memory)
        error_set(call->error, ERROR_REQUEST, "there is not enough memory for %" PRId64 " working values", count);
    return memory;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define CONVERT(To, to, From, from)     \
    for (int64_t i = 0; i < count; i++) \
    ((To *)(to))[i] = (To)((const From *)(from))[i]
// NOLINTEND(bugprone-macro-parentheses)

void load_row(Operand from, int64_t first, int64_t count, int32_t *values) {
    int bytes = type_bytes(from.tensor->type);
    const void *data = (const char *)from.data + first * bytes;
    if (from.tensor->type == TYPE_INT8)
        CONVERT(int32_t, values, int8_t, data);
    else if (bytes == 1)
        CONVERT(int32_t, values, uint8_t, data);
    else if (bytes == 2)
        CONVERT(int32_t, values, int16_t, data);
    else
        CONVERT(int32_t, values, int32_t, data);
}

void store_row(Operand to, int64_t first, int64_t count, const int32_t *values) {
    int bytes = type_bytes(to.tensor->type);
    void *data = (char *)to.data + first * bytes;
    if (bytes == 1)
        CONVERT(uint8_t, data, int32_t, values);
    else if (bytes == 2)
        CONVERT(uint16_t, data, int32_t, values);
    else
        CONVERT(int32_t, data, int32_t, values);
}

void fill_elements(void *data, int64_t count, int element_bytes, const void *value) {
    int64_t total = count * element_bytes;
    if (total > 0)
        memmove(data, value, (size_t)element_bytes);
    for (int64_t done = element_bytes; done < total; done *= 2)
        memcpy((char *)data + done, data, (size_t)min64(done, total - done));
}

RealRange real_range(FusedActivation activation) {
    switch (activation) {
    case FUSED_RELU:
        return (RealRange){0, INFINITY};
    case FUSED_RELU_N1_TO_1:
        return (RealRange){-1, 1};
    case FUSED_RELU6:
        return (RealRange){0, 6};
    default:
        return (RealRange){-INFINITY, INFINITY};
    }
}

StoredRange whole_range(const Tensor *output) {
    return (StoredRange){type_min(output->type), type_max(output->type), tensor_zero_point(output)};
}

StoredRange stored_range(const Tensor *output, RealRange range) {
    StoredRange stored = whole_range(output);
    float scale = is_quantised(output) ? tensor_scale(output) : 1;
    int64_t zero = is_quantised(output) ? stored.zero_point : 0;
    if (isfinite(range.low))
        stored.low = max64(stored.low, zero + saturate_real(roundf(range.low / scale)));
    if (isfinite(range.high))
        stored.high = min64(stored.high, zero + saturate_real(roundf(range.high / scale)));
    return stored;
}

StoredRange fused_range(const Call *call) {
    return stored_range(call->outputs[0].tensor, real_range(call->op->options.activation));
}

bool map_integers(const Call *call, IntegerFunction *function, const void *parameters) {
    Operand input = call->inputs[0], output = call->outputs[0];
    int64_t total = element_count(input);
    if (!require_elements(call, output, total))
        return false;
    // Bytes have so few values that a table of all is quicker.
    int32_t table[256], values[ROW];
    bool tabulated = type_bytes(input.tensor->type) == 1 && total > COUNT_OF(table);
    for (int i = 0; tabulated && i < COUNT_OF(table); i++)
        table[i] = function(parameters, input.tensor->type == TYPE_INT8 ? (int8_t)i : i);
    for (int64_t first = 0; first < total; first += ROW) {
        int64_t count = min64(ROW, total - first);
        load_row(input, first, count, values);
        for (int i = 0; i < count; i++)
            values[i] = tabulated ? table[(uint8_t)values[i]] : function(parameters, values[i]);
        store_row(output, first, count, values);
    }
    return true;
}
