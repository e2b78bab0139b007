// Element types, shapes, quantisation and tensors.
#pragma once

#include "common/base/list.h"

// The numbers are those of the .tflite format.
typedef enum {
    TYPE_FLOAT32 = 0,
    TYPE_FLOAT16 = 1,
    TYPE_INT32 = 2,
    TYPE_UINT8 = 3,
    TYPE_INT64 = 4,
    TYPE_STRING = 5,
    TYPE_BOOL = 6,
    TYPE_INT16 = 7,
    TYPE_INT8 = 9,
    TYPE_FLOAT64 = 10,
    TYPE_UINT64 = 12,
    TYPE_RESOURCE = 13,
    TYPE_VARIANT = 14,
    TYPE_UINT32 = 15,
    TYPE_UINT16 = 16,
    TYPE_INT4 = 17,
    TYPE_COUNT = 23, // the types without a name here pass through unread
} DataType;

enum { MAX_RANK = 8 };

typedef struct {
    int rank;
    int32_t dims[MAX_RANK];
} Shape;

// real = scale * (stored - zero point)
typedef struct {
    int count; // 0: not quantised; 1: per tensor; more: one for each index along `axis`
    int axis;
    const float *scales;
    const int32_t *zero_points;
} Quantisation;

// A table of a .tflite file. Its fields that npusim has no use for go back out unchanged when the model is written.
typedef struct FlatRecord FlatRecord;

typedef struct {
    const char *name;
    DataType type;
    Shape shape;
    Quantisation quantisation;
    const void *data; // a constant's elements, aligned for their type; otherwise NULL
    // `shape` is a placeholder. So it is for the two slices with which a converted loop writes one item of a list, and
    // only CONCATENATION reads such a tensor.
    bool shape_varies;
    bool is_variable; // keeps its value from one inference to the next
    // The bytes of a constant that is no plain array (strings, packed or sparse elements). Its `data` is NULL.
    Bytes packed;
    bool is_int4; // an int8 constant with values from -8 to 7, which files store two to a byte
    // Quantisation by blocks keeps its scales, then its zero points (or NO_TENSOR), in other tensors of the graph.
    IntList block_tensors;
    const FlatRecord *record; // or NULL
} Tensor;

typedef LIST(Tensor) TensorList;

enum { NO_TENSOR = -1 }; // an optional input that was left out

typedef struct {
    const char *name;
    int bytes;
    int64_t min, max;
} TypeFacts;

// The last is for any unknown type. Loops over elements ask for these, so the functions are inline.
extern const TypeFacts all_type_facts[TYPE_COUNT + 1];

static inline const TypeFacts *type_facts(DataType type) {
    return &all_type_facts[(unsigned)type < TYPE_COUNT ? type : TYPE_COUNT];
}

// 0 if an element is not a fixed number of whole bytes.
static inline int type_bytes(DataType type) {
    return type_facts(type)->bytes;
}

static inline int64_t type_min(DataType type) {
    return type_facts(type)->min;
}

static inline int64_t type_max(DataType type) {
    return type_facts(type)->max;
}

const char *type_name(DataType type); // "int8"
bool type_is_integer(DataType type);  // bool is not
bool type_needs_scale(DataType type); // int8, uint8 and int16, whose arithmetic is always quantised

static inline bool type_is_real(DataType type) {
    return type == TYPE_FLOAT32 || type == TYPE_FLOAT64;
}

// Element `index` of an array of any integer type.
static inline int64_t integer_load(const void *data, DataType type, int64_t index) {
    switch (type) {
    case TYPE_INT8:
        return ((const int8_t *)data)[index];
    case TYPE_INT16:
        return ((const int16_t *)data)[index];
    case TYPE_UINT16:
        return ((const uint16_t *)data)[index];
    case TYPE_INT32:
    case TYPE_RESOURCE:
        return ((const int32_t *)data)[index];
    case TYPE_UINT32:
        return ((const uint32_t *)data)[index];
    case TYPE_INT64:
    case TYPE_UINT64:
        return ((const int64_t *)data)[index];
    default:
        return ((const uint8_t *)data)[index];
    }
}

static inline void integer_store(void *data, DataType type, int64_t index, int64_t value) {
    switch (type_bytes(type)) {
    case 2:
        ((uint16_t *)data)[index] = (uint16_t)value;
        break;
    case 4:
        ((uint32_t *)data)[index] = (uint32_t)value;
        break;
    case 8:
        ((int64_t *)data)[index] = value;
        break;
    default:
        ((uint8_t *)data)[index] = (uint8_t)value;
    }
}

int64_t shape_elements(const Shape *shape); // saturates far above any limit, and so never overflows
bool shape_equal(const Shape *a, const Shape *b);
const char *shape_text(Arena *arena, const Shape *shape); // "[1,49,10,1]"

DataType tensor_stored_type(const Tensor *tensor); // as files have it
int64_t tensor_bytes(const Tensor *tensor);
bool tensor_is_uniform(const Tensor *constant);  // all its elements are the same
float tensor_scale(const Tensor *tensor);        // the first scale, or 0 if it is not quantised
int32_t tensor_zero_point(const Tensor *tensor); // the first zero point, or 0
