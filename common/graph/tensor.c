#include "common/graph/tensor.h"

#include <string.h>

const TypeFacts all_type_facts[TYPE_COUNT + 1] = {
    {"float32", 4, 0, 0},
    {"float16", 2, 0, 0},
    {"int32", 4, INT32_MIN, INT32_MAX},
    {"uint8", 1, 0, UINT8_MAX},
    {"int64", 8, INT64_MIN, INT64_MAX},
    {"string", 0, 0, 0},
    {"bool", 1, 0, 1},
    {"int16", 2, INT16_MIN, INT16_MAX},
    {"complex64", 8, 0, 0},
    {"int8", 1, INT8_MIN, INT8_MAX},
    {"float64", 8, 0, 0},
    {"complex128", 16, 0, 0},
    {"uint64", 8, 0, INT64_MAX},
    {"resource", 4, 0, 0},
    {"variant", 0, 0, 0},
    {"uint32", 4, 0, UINT32_MAX},
    {"uint16", 2, 0, UINT16_MAX},
    {"int4", 0, 0, 0},
    {"bfloat16", 2, 0, 0},
    {"int2", 0, 0, 0},
    {"uint4", 0, 0, 0},
    {"float8_e4m3fn", 1, 0, 0},
    {"float8_e5m2", 1, 0, 0},
    {"unknown", 0, 0, 0},
};

const char *type_name(DataType type) {
    return type_facts(type)->name;
}

bool type_is_integer(DataType type) {
    return type_max(type) > 1;
}

bool type_needs_scale(DataType type) {
    return type == TYPE_INT8 || type == TYPE_UINT8 || type == TYPE_INT16;
}

int64_t shape_elements(const Shape *shape) {
    const int64_t ceiling = INT64_C(1) << 56;
    int64_t elements = 1;
    for (int i = 0; i < shape->rank; i++)
        if (__builtin_mul_overflow(elements, (int64_t)shape->dims[i], &elements) || elements > ceiling)
            elements = ceiling;
    return elements;
}

bool shape_equal(const Shape *a, const Shape *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0;
}

const char *shape_text(Arena *arena, const Shape *shape) {
    const char *dims = "";
    for (int i = 0; i < shape->rank; i++)
        dims = arena_printf(arena, "%s%s%d", dims, i ? "," : "", shape->dims[i]);
    return arena_printf(arena, "[%s]", dims);
}

DataType tensor_stored_type(const Tensor *tensor) {
    return tensor->is_int4 ? TYPE_INT4 : tensor->type;
}

int64_t tensor_bytes(const Tensor *tensor) {
    return shape_elements(&tensor->shape) * type_bytes(tensor->type);
}

bool tensor_is_uniform(const Tensor *constant) {
    size_t bytes = (size_t)type_bytes(constant->type);
    return memcmp(constant->data, (const char *)constant->data + bytes, (size_t)tensor_bytes(constant) - bytes) == 0;
}

float tensor_scale(const Tensor *tensor) {
    return tensor->quantisation.count ? tensor->quantisation.scales[0] : 0;
}

int32_t tensor_zero_point(const Tensor *tensor) {
    return tensor->quantisation.count ? tensor->quantisation.zero_points[0] : 0;
}
