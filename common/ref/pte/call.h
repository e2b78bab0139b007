// What a kernel of an ExecuTorch program gets. Its arrays are dense, with their axes in PyTorch's order.
#pragma once

#include "common/formats/pte/method.h"

typedef struct {
    DataType type;
    Shape shape;
    void *data; // NULL for a tensor that was left out
} PteArray;

typedef struct {
    PteValue value;
    PteArray array;    // a tensor, or a number as an array of no axes
    int64_t *integers; // a list's
    PteArray *arrays;  // likewise
} PteArgument;

typedef struct PteKernel PteKernel;

typedef struct {
    Arena *arena; // freed after the call
    const PteKernel *kernel;
    const PteArgument *arguments;
    const PteArray *in, *out; // the first argument, and the first that is written
    PteValue *result;         // for a kernel that gives a number
    double *work_left;        // in this inference
    Error *error;
} PteCall;

// `signature` has a letter for each argument of the operator's schema:
//   T  a tensor        N  a tensor or a number   I  an integer or a bool   S  text
//   L  integers        F  reals                  V  tensors                ?  anything, and it is not read
//   O  a tensor that is written                  W  tensors that are       R  the number that results
// In lower case, the argument may also be None.
struct PteKernel {
    const char *name, *signature;
    bool (*run)(const PteCall *call);
    int variant;
    // For functions of each element. One without `integer` works on reals whatever it is given.
    double (*real)(double, double);
    int64_t (*integer)(int64_t, int64_t);
    bool keeps_order; // if the first argument and the result lie alike in memory, their order does not matter
};

// Each ends with a row of no name.
extern const PteKernel pte_quantise_kernels[], pte_elementwise_kernels[], pte_move_kernels[], pte_index_kernels[],
    pte_reduce_kernels[], pte_window_kernels[], pte_normalise_kernels[];

static inline const PteArray *array_argument(const PteCall *call, int index) {
    return &call->arguments[index].array;
}

static inline int64_t integer_argument(const PteCall *call, int index) {
    return call->arguments[index].value.integer;
}

static inline bool is_given(const PteCall *call, int index) {
    return call->arguments[index].value.kind != PTE_NONE;
}

static inline int64_t array_count(const PteArray *array) {
    return shape_elements(&array->shape);
}

// These convert as a cast in C does, but that a real too large for any integer becomes the least one.
double real_at(const PteArray *array, int64_t index);
int64_t integer_at(const PteArray *array, int64_t index);
void set_real(const PteArray *array, int64_t index, double value);
void set_integer(const PteArray *array, int64_t index, int64_t value);
void copy_element(const PteArray *to, int64_t to_index, const PteArray *from, int64_t from_index);

// for (Walk at = walk_start(&shape); at.left; walk_step(&at)) visits the elements in order.
typedef struct {
    const Shape *shape;
    int32_t index[MAX_RANK];
    int64_t flat, left;
} Walk;

Walk walk_start(const Shape *shape);
void walk_step(Walk *walk);

// A way to find, for each element of one shape, an element of an array.
typedef struct {
    int64_t first, strides[MAX_RANK];
} Stepping;

Stepping dense_stepping(const Shape *shape);
int64_t stepped(const Stepping *stepping, const Walk *walk);
void copy_stepped(const PteArray *to, const PteArray *from, const Stepping *stepping);

// A shape as the axes before one, that axis, and the axes after it.
typedef struct {
    int axis;
    int64_t outer, size, inner;
} AroundAxis;

// The rest fail with the reason in the call's error.

bool broadcast_stepping(const PteCall *call, const Shape *from, const Shape *to, Stepping *stepping);
bool around_axis(const PteCall *call, const Shape *shape, int64_t axis, AroundAxis *around); // -1 is the last
bool expect_shape(const PteCall *call, const PteArray *array, const Shape *shape);
bool expect_count(const PteCall *call, const PteArray *array, int64_t count);
bool spend_work(const PteCall *call, double steps);
