#include "compiler/verify/error_size.h"

#include "common/base/integers.h"

#include <math.h>
#include <string.h>

// The distance between the values of a real tensor, or 0.
static double real_step(const Graph *graph, int tensor) {
    FOR_EACH (op, &graph->operators)
        if (op->code == OP_DEQUANTIZE && op->outputs.items[0] == tensor)
            return tensor_scale(operator_input(graph, op, 0));
    return 0;
}

static int64_t steps_between(DataType type, double step, const void *expected, const void *actual, int64_t index) {
    double steps = INFINITY;
    if (type_is_integer(type))
        steps = fabs((double)integer_load(expected, type, index) - (double)integer_load(actual, type, index));
    else if (type == TYPE_FLOAT32 && step > 0)
        steps = fabs((double)((const float *)expected)[index] - ((const float *)actual)[index]) / step;
    return steps < 0x1p62 ? max64(llround(steps), 1) : NOT_IN_STEPS;
}

void error_size_add(ErrorSize *size, const Graph *graph, int tensor, const void *expected, const void *actual) {
    DataType type = graph->tensors.items[tensor].type;
    size_t bytes = (size_t)type_bytes(type);
    double step = real_step(graph, tensor);
    int64_t count = shape_elements(&graph->tensors.items[tensor].shape);
    size->elements += count;
    for (int64_t i = 0; bytes && i < count; i++)
        if (memcmp((const char *)expected + (size_t)i * bytes, (const char *)actual + (size_t)i * bytes, bytes) != 0) {
            size->differing++;
            size->largest = max64(size->largest, steps_between(type, step, expected, actual, i));
        }
}

void error_size_join(ErrorSize *size, ErrorSize other) {
    *size = (ErrorSize){max64(size->largest, other.largest), size->differing + other.differing,
                        size->elements + other.elements};
}
