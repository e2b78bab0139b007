// What the reference kernels share. To add an operator: write its kernel in the file of its family, declare it here
// and give it a row in kernels.c.
#pragma once

#include "common/graph/graph.h"
#include "common/graph/values.h"
#include "common/ref/tflite/fixed_point.h"

// A tensor with its elements. Both are NULL for an optional input that was left out.
typedef struct {
    const Tensor *tensor;
    void *data;
} Operand;

// What a custom operator keeps from one inference to the next.
typedef struct {
    Arena *arena;
    void *data;
    int64_t bytes;
    bool ends_inference; // this time, the operators after it are not to run
} KernelState;

// One run of one operator.
typedef struct {
    const Operator *op;
    const Operand *inputs, *outputs;
    Arena *scratch; // freed when the kernel returns
    Error *error;
    KernelState *state; // NULL will do for a pure operator
} Call;

// Runs an operator that reference_supports has accepted.
bool kernel_run(const Call *call);

// Whether the operator needs only the shape of its input.
bool kernel_ignores_data(const Operator *op);

// operands.c

// Empty if the operator has no such input.
Operand optional_input(const Call *call, int position);

static inline int64_t element_count(Operand operand) {
    return shape_elements(&operand.tensor->shape);
}

static inline int32_t dimension(Operand operand, int axis) {
    return operand.tensor->shape.dims[axis];
}

// 1 for a scalar.
static inline int32_t last_dimension(Operand operand) {
    return operand.tensor->shape.rank ? dimension(operand, operand.tensor->shape.rank - 1) : 1;
}

static inline bool is_real(Operand operand) {
    return operand.tensor->type == TYPE_FLOAT32;
}

static inline int64_t integer_at(Operand operand, int64_t index) {
    return integer_load(operand.data, operand.tensor->type, index);
}

// The product of dimensions [from, to).
int64_t elements_between(const Shape *shape, int from, int to);

// An 8- or 16-bit tensor that has a scale. The scale of an int32 tensor plays no part in arithmetic.
bool is_quantised(const Tensor *tensor);
bool same_quantisation(const Tensor *a, const Tensor *b);

// The real number that a stored value stands for, in single precision.
float real_of(const Tensor *tensor, int32_t stored);

// Counts a negative axis from the end, and fails if there is no such axis.
bool require_axis(const Call *call, int64_t axis, int rank, int *resolved);

// Fail unless the operand has this many elements. Kernels call them where a size follows from computed data.
bool require_elements(const Call *call, Operand operand, int64_t count);

// Zeroed memory for `count` items, or NULL and an error.
void *scratch_array(const Call *call, int64_t count, size_t item_bytes);

// Integers of up to 32 bits travel as int32_t, ROW at a time, so that one loop serves every type.
enum { ROW = 1024 };
void load_row(Operand from, int64_t first, int64_t count, int32_t *values);
void store_row(Operand to, int64_t first, int64_t count, const int32_t *values);

// Sets every element to the one at `value`.
void fill_elements(void *data, int64_t count, int element_bytes, const void *value);
// What a fused activation lets through.
typedef struct {
    float low, high;
} RealRange;

// The same in stored values, with the zero point that is added before the clamp.
typedef struct {
    int64_t low, high;
    int32_t zero_point;
} StoredRange;

RealRange real_range(FusedActivation activation);
StoredRange stored_range(const Tensor *output, RealRange range);
StoredRange whole_range(const Tensor *output);
StoredRange fused_range(const Call *call); // of the first output

static inline float clamp_real(float value, RealRange range) {
    return value < range.low ? range.low : value > range.high ? range.high : value;
}

static inline int32_t to_stored(int32_t centred, StoredRange range) {
    return (int32_t)clamp64((int64_t)centred + range.zero_point, range.low, range.high);
}

// Stores `function` of each element of the first input in the first output.
typedef int32_t IntegerFunction(const void *parameters, int32_t stored);
bool map_integers(const Call *call, IntegerFunction *function, const void *parameters);

// custom_operands.c

// A whole number or a boolean among the operator's options. It fails if that is missing or out of range.
bool custom_option(const Call *call, const char *name, int64_t least, int64_t most, int64_t *value);

// The operator's state, which is zeros after a reset, or NULL and an error. Every call must ask for the same size.
void *kernel_state(const Call *call, int64_t bytes);

// movement.c

// The shape of a SLICE's result, which may be empty, from the values of its operands.
bool slice_shape(const Call *call, Shape *shape);

// unary.c

// What a one-input elementwise operator does to a real number.
float real_function(const Operator *op, float x);
// The same as quantised kernels see it: outside its domain, the end of the output's range.
float bounded_function(const Operator *op, const Tensor *output, float x);

// The kernels, by file. Each serves the operators that kernels.c gives it.
typedef bool Kernel(const Call *call);
typedef bool TypeTest(const Graph *graph, const Operator *op);

Kernel run_convolution, run_depthwise, run_transposed_convolution; // convolution.c
Kernel run_fully_connected, run_batch_matmul;                      // matmul.c
TypeTest product_accepts, batch_matmul_accepts;
Kernel run_pool;                                                                       // pool.c
Kernel run_binary;                                                                     // binary.c
Kernel run_comparison, run_select;                                                     // comparison.c
Kernel run_unary;                                                                      // unary.c
Kernel run_quantize, run_dequantize, run_cast;                                         // conversion.c
Kernel run_softmax, run_log_softmax, run_l2_normalization;                             // normalisation.c
Kernel run_reduction, run_arg_extreme, run_top_k;                                      // reduction.c
Kernel run_resize_bilinear, run_resize_nearest;                                        // resize.c
Kernel run_pad, run_slice, run_strided_slice, run_transpose, run_tile;                 // movement.c
Kernel run_reverse, run_broadcast_to;                                                  // movement.c
Kernel run_space_to_depth, run_depth_to_space, run_space_to_batch, run_batch_to_space; // blocks.c
Kernel run_reshape, run_join, run_split;                                               // pieces.c
Kernel run_gather, run_gather_nd, run_scatter_nd;                                      // gather.c
TypeTest lookup_accepts;
Kernel run_shape, run_fill, run_range, run_one_hot, run_broadcast_args; // generation.c
Kernel run_lstm;                                                        // lstm.c
TypeTest lstm_accepts;
Kernel run_detection; // detection.c
Kernel run_svdf;      // svdf.c
TypeTest svdf_accepts;
Kernel run_add_n, run_cumsum, run_update_slice, run_circular_buffer;      // sequence.c
Kernel run_decode;                                                        // decode.c
Kernel run_signal_delay, run_signal_framer, run_signal_stacker;           // signal_frames.c
Kernel run_signal_overlap_add, run_signal_window, run_signal_auto_scale;  // signal_frames.c
Kernel run_signal_rfft, run_signal_irfft;                                 // signal_fourier.c
Kernel run_signal_energy, run_signal_filter_bank, run_signal_square_root; // signal_bands.c
Kernel run_signal_log, run_signal_subtract_noise, run_signal_pcan;        // signal_bands.c
