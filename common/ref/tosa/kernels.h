// What TOSA's kernels share.
#pragma once

#include "common/base/integers.h"
#include "common/ref/tosa/tosa_reference.h"

static inline int64_t value_at(const Tensor *tensor, int64_t index) {
    return integer_load(tensor->data, tensor->type, index);
}

static inline int64_t single_input(const TosaCall *call, int position) {
    return value_at(&call->inputs[position], 0);
}

static inline bool require(const TosaCall *call, bool holds, const char *otherwise) {
    if (!holds)
        *call->unpredictable = otherwise;
    return holds;
}

// Narrow results saturate, and wide ones must fit.
static inline int64_t saturated(const TosaCall *call, int64_t value, DataType type) {
    const int64_t most = type == TYPE_INT64 ? (INT64_C(1) << 47) - 1 : type_max(type);
    int64_t result = clamp64(value, -most - 1, most);
    require(call, result == value || type_bytes(type) <= 2, "a result overflows");
    return result;
}

// Keeps the low bits.
static inline void store_result(const TosaCall *call, int64_t index, int64_t value) {
    integer_store(call->result, call->output->type, index, value);
}

static inline void store_saturated(const TosaCall *call, int64_t index, int64_t value) {
    store_result(call, index, saturated(call, value, call->output->type));
}

// Steps `position` through a shape in the order of memory.
static inline void next_position(const Shape *shape, int64_t *position) {
    for (int axis = shape->rank - 1; axis >= 0 && ++position[axis] == shape->dims[axis]; axis--)
        position[axis] = 0;
}

// An axis of extent 1 broadcasts.
static inline int64_t index_of(const Shape *shape, const int64_t *position) {
    int64_t index = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        index = index * shape->dims[axis] + (shape->dims[axis] == 1 ? 0 : position[axis]);
    return index;
}

int64_t tosa_scale_wide(const TosaCall *call, int64_t value, int64_t multiplier, int shift, int64_t nudge);

static inline int64_t tosa_scale(const TosaCall *call, int64_t value, int64_t multiplier, int shift,
                                 bool double_round) {
    int64_t nudge = !double_round || shift <= 31 ? 0 : value >= 0 ? 1 << 30 : -(1 << 30);
    if (value != (int32_t)value || multiplier != (int32_t)multiplier || shift >= 62)
        return tosa_scale_wide(call, value, multiplier, shift, nudge);
    return saturated(call, (value * multiplier + ((INT64_C(1) << shift) >> 1) + nudge) >> shift, TYPE_INT32);
}

// The pieces of the kernels that the prover puts together on symbols.
int64_t tosa_average(const TosaCall *call, int64_t sum, int64_t count);
int64_t tosa_tap_position(const TosaCall *call, int axis, int64_t output, int64_t tap); // -1 for none
void tosa_pool_window(const TosaCall *call, const int64_t *position, int64_t begin[2], int64_t end[2]);
// For each axis, the two lines of the input around an output, and their weights.
void tosa_resize_neighbours(const TosaCall *call, const int64_t *position, int64_t lines[2][2], int64_t weights[2][2]);

void tosa_elementwise(const TosaCall *call);
void tosa_rescale(const TosaCall *call);

void tosa_convolve(const TosaCall *call);
void tosa_matmul(const TosaCall *call);
void tosa_pool(const TosaCall *call);
void tosa_resize(const TosaCall *call);
void tosa_reduce(const TosaCall *call);

void tosa_move(const TosaCall *call); // PAD, REVERSE, SLICE, TILE and TRANSPOSE
void tosa_concat(const TosaCall *call);
void tosa_gather_scatter(const TosaCall *call);
