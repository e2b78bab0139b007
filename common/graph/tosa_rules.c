// The types and shapes that each TOSA operator takes: the integer profile, with the int16 and int4 extensions.
#include "common/graph/tosa.h"

#include "common/base/limits.h"
#include "common/graph/calls.h"

#include <inttypes.h>
#include <string.h>

// TOSA allows fewer shifts in places. Vela takes them all, and their meaning is plain.
enum { MOST_SHIFT = 63 };

typedef struct {
    const Graph *graph;
    const Operator *op;
    const TosaAttributes *attributes;
    const Shape *input, *output; // the first of each
    double *work;                // multiplications and comparisons in the graph so far
    Arena *scratch;
    Error *error;
} TosaCheck;

static const Tensor *operand(const TosaCheck *check, int position) {
    return operator_input(check->graph, check->op, position);
}

static int64_t elements_of(const TosaCheck *check, int position) {
    return shape_elements(&operand(check, position)->shape);
}

static bool gives(const TosaCheck *check, int rank, const int64_t *dims) {
    if (check->output->rank != rank)
        return FAIL(check->error, "its output has rank %d, and must have rank %d", check->output->rank, rank);
    for (int axis = 0; axis < rank; axis++)
        if (check->output->dims[axis] != dims[axis])
            return FAIL(check->error, "axis %d of its output is %d, and its operands give %" PRId64, axis,
                        check->output->dims[axis], dims[axis]);
    return true;
}

static void copy_dims(const Shape *shape, int64_t *dims) {
    for (int axis = 0; axis < shape->rank; axis++)
        dims[axis] = shape->dims[axis];
}

static bool has_rank(const TosaCheck *check, int position, int rank) {
    int own = operand(check, position)->shape.rank;
    return own == rank || FAIL(check->error, "its input %d has rank %d, and must have rank %d", position, own, rank);
}

static bool has_count(const TosaCheck *check, int position, int64_t count) {
    return elements_of(check, position) == count ||
           FAIL(check->error, "its input %d has %" PRId64 " values, and must have %" PRId64, position,
                elements_of(check, position), count);
}

// The values of a shape operand, or NULL.
static const int64_t *shape_values(const TosaCheck *check, int position, int count) {
    const int64_t *values = operand(check, position)->data;
    if (!(values ? has_count(check, position, count) : FAIL(check->error, "its input %d must be a constant", position)))
        return NULL;
    for (int i = 0; i < count; i++)
        if (values[i] < INT32_MIN || values[i] > INT32_MAX) {
            error_set(check->error, ERROR_REQUEST, "its input %d holds %" PRId64 ", which is too large", position,
                      values[i]);
            return NULL;
        }
    return values;
}

static bool has_axis(const TosaCheck *check) {
    int axis = check->attributes->axis;
    return (axis >= 0 && axis < check->input->rank) ||
           FAIL(check->error, "its axis is %d, and its input has rank %d", axis, check->input->rank);
}

static bool is_between(const TosaCheck *check, const char *what, int64_t value, int64_t low, int64_t high) {
    return (value >= low && value <= high) ||
           FAIL(check->error, "its %s is %" PRId64 ", and must be from %" PRId64 " to %" PRId64, what, value, low,
                high);
}

static bool check_same_shape(const TosaCheck *check) {
    int64_t dims[MAX_RANK] = {0};
    copy_dims(check->input, dims);
    return gives(check, check->input->rank, dims);
}

static bool check_broadcast(const TosaCheck *check) {
    int64_t dims[MAX_RANK] = {0};
    copy_dims(check->input, dims);
    for (int i = 1; i < tosa_elementwise_operands(check->op->code); i++) {
        const Shape *shape = &operand(check, i)->shape;
        if (!has_rank(check, i, check->input->rank))
            return false;
        for (int axis = 0; axis < shape->rank; axis++) {
            if (dims[axis] == 1)
                dims[axis] = shape->dims[axis];
            if (shape->dims[axis] != 1 && shape->dims[axis] != dims[axis])
                return FAIL(check->error, "its inputs %s and %s do not broadcast",
                            shape_text(check->scratch, check->input), shape_text(check->scratch, shape));
        }
    }
    return gives(check, check->input->rank, dims);
}

static bool check_clamp(const TosaCheck *check) {
    return is_between(check, "minimum", check->attributes->min, INT16_MIN, check->attributes->max) &&
           check_same_shape(check);
}

static bool check_table(const TosaCheck *check) {
    return has_count(check, 1, operand(check, 0)->type == TYPE_INT8 ? UINT8_MAX + 1 : TOSA_TABLE_16_ENTRIES) &&
           check_same_shape(check);
}

static bool has_values_between(const TosaCheck *check, int position, const char *what, int64_t low, int64_t high) {
    const Tensor *tensor = operand(check, position);
    for (int64_t i = 0; tensor->data && i < elements_of(check, position); i++)
        if (!is_between(check, what, integer_load(tensor->data, tensor->type, i), low, high))
            return false;
    return true;
}

static bool check_mul(const TosaCheck *check) {
    return has_values_between(check, 2, "shift", 0, MOST_SHIFT) && check_broadcast(check);
}

// Only 8-bit values have a zero point. An unsigned 16-bit one may also have the middle of its range.
static bool check_zero_point(const TosaCheck *check, int position, DataType type) {
    const Tensor *tensor = operand(check, position);
    int64_t value = tensor->data ? integer_load(tensor->data, tensor->type, 0) : 0;
    if (type_bytes(type) == 1)
        return is_between(check, "zero point", value, INT8_MIN, type_max(type));
    return value == 0 || (type == TYPE_UINT16 && (value == INT16_MIN || value == -INT16_MIN)) ||
           FAIL(check->error, "it has zero point %" PRId64 " for %s values, which may have none", value,
                type_name(type));
}

static bool check_zero_points(const TosaCheck *check, int first, DataType second_type) {
    return check_zero_point(check, first, operand(check, 0)->type) && check_zero_point(check, first + 1, second_type);
}

static bool check_negate(const TosaCheck *check) {
    return check_zero_points(check, 1, operand(check, 0)->type) && check_same_shape(check);
}

static bool check_rescale(const TosaCheck *check) {
    const TosaAttributes *attributes = check->attributes;
    DataType from = operand(check, 0)->type, to = operator_output(check->graph, check->op, 0)->type;
    int64_t count = attributes->per_channel ? check->input->dims[check->input->rank - 1] : 1;
    if (attributes->scale32 != (operand(check, RESCALE_MULTIPLIER)->type == TYPE_INT32) ||
        (attributes->scale32 && from == TYPE_INT64))
        return FAIL(check->error, "scale32 needs an int32 multiplier and no int48 input, and its absence an int16 one");
    if (attributes->double_round && !attributes->scale32)
        return FAIL(check->error, "DOUBLE_ROUND needs scale32");
    if ((attributes->input_unsigned || attributes->output_unsigned) && (type_bytes(from) > 2 || type_bytes(to) > 2))
        return FAIL(check->error, "only a RESCALE between 8-bit and 16-bit values can be unsigned");
    return has_count(check, RESCALE_MULTIPLIER, count) && has_count(check, RESCALE_SHIFT, count) &&
           has_values_between(check, RESCALE_MULTIPLIER, "multiplier", 0, INT32_MAX) &&
           has_values_between(check, RESCALE_SHIFT, "shift", 0, MOST_SHIFT) &&
           check_zero_point(check, RESCALE_INPUT_ZERO, tosa_rescaled_type(from, attributes->input_unsigned)) &&
           check_zero_point(check, RESCALE_OUTPUT_ZERO, tosa_rescaled_type(to, attributes->output_unsigned)) &&
           check_same_shape(check);
}

// How many windows fit along a spatial axis. TOSA has them fit exactly.
static bool count_windows(const TosaCheck *check, int axis, int64_t taps, int64_t dilation, int64_t *count) {
    const int32_t *pad = &check->attributes->pad[2 * axis], stride = check->attributes->stride[axis];
    if (!is_between(check, "stride", stride, 1, MAX_WINDOW) ||
        !is_between(check, "dilation", dilation, 1, MAX_WINDOW) ||
        !is_between(check, "kernel's extent", (taps - 1) * dilation + 1, 1, MAX_WINDOW) ||
        !is_between(check, "padding", pad[0], 0, MAX_WINDOW) || !is_between(check, "padding", pad[1], 0, MAX_WINDOW))
        return false;
    int64_t room = (int64_t)check->input->dims[1 + axis] + pad[0] + pad[1] - 1 - (taps - 1) * dilation;
    *count = room / stride + 1;
    return (room >= 0 && room % stride == 0) ||
           FAIL(check->error, "its windows do not end at the end of the padded axis %d", 1 + axis);
}

static bool count_transposed(const TosaCheck *check, int axis, int64_t taps, int64_t *count) {
    const int32_t *pad = &check->attributes->pad[2 * axis], stride = check->attributes->stride[axis];
    *count = ((int64_t)check->input->dims[1 + axis] - 1) * stride + pad[0] + pad[1] + taps;
    return is_between(check, "stride", stride, 1, MAX_WINDOW) &&
           is_between(check, "kernel's extent", taps, 1, MAX_WINDOW) &&
           is_between(check, "padding", pad[0], 1 - taps, MAX_WINDOW) &&
           is_between(check, "padding", pad[1], 1 - taps, MAX_WINDOW);
}

static bool check_convolution(const TosaCheck *check) {
    OpCode code = check->op->code;
    int rank = code == TOSA_CONV3D ? 5 : 4;
    if (!has_rank(check, 0, rank) || !has_rank(check, CONV_WEIGHTS, rank))
        return false;
    bool is_depthwise = code == TOSA_DEPTHWISE_CONV2D;
    const int32_t *weights = operand(check, CONV_WEIGHTS)->shape.dims, *taps = weights + !is_depthwise;
    int32_t inputs = weights[is_depthwise ? 2 : rank - 1];
    int64_t dims[MAX_RANK] = {check->input->dims[0]};
    dims[rank - 1] = is_depthwise ? (int64_t)inputs * weights[3] : weights[0];
    if (inputs != check->input->dims[rank - 1])
        return FAIL(check->error, "its weights are for %d channels, and its input has %d", inputs,
                    check->input->dims[rank - 1]);
    for (int axis = 0; axis < rank - 2; axis++)
        if (!(code == TOSA_TRANSPOSE_CONV2D
                  ? count_transposed(check, axis, taps[axis], &dims[1 + axis])
                  : count_windows(check, axis, taps[axis], check->attributes->dilation[axis], &dims[1 + axis])))
            return false;
    *check->work +=
        (double)shape_elements(check->output) * (double)elements_of(check, CONV_WEIGHTS) / (double)dims[rank - 1];
    return (elements_of(check, CONV_BIAS) == 1 || has_count(check, CONV_BIAS, dims[rank - 1])) &&
           check_zero_points(check, CONV_INPUT_ZERO, TYPE_INT8) && gives(check, rank, dims);
}

static bool check_pool(const TosaCheck *check) {
    const int32_t *kernel = check->attributes->kernel, *pad = check->attributes->pad;
    int64_t dims[MAX_RANK] = {0};
    copy_dims(check->input, dims);
    if (!has_rank(check, 0, 4) ||
        (check->op->code == TOSA_AVG_POOL2D && !check_zero_points(check, 1, operand(check, 0)->type)))
        return false;
    for (int axis = 0; axis < 2; axis++)
        if (!count_windows(check, axis, kernel[axis], 1, &dims[1 + axis]) ||
            !is_between(check, "padding", pad[2 * axis], 0, kernel[axis] - 1) ||
            !is_between(check, "padding", pad[2 * axis + 1], 0, kernel[axis] - 1))
            return false;
    *check->work += (double)shape_elements(check->output) * kernel[0] * kernel[1];
    return gives(check, 4, dims);
}

static bool has_dims(const TosaCheck *check, int position, int rank, const int32_t *dims) {
    Shape shape = {.rank = rank};
    memcpy(shape.dims, dims, (size_t)rank * sizeof *dims);
    const Shape *own = &operand(check, position)->shape;
    return shape_equal(own, &shape) || FAIL(check->error, "its input %d is %s, and must be %s", position,
                                            shape_text(check->scratch, own), shape_text(check->scratch, &shape));
}

static bool check_matmul(const TosaCheck *check) {
    const int32_t *a = check->input->dims, columns = operand(check, 1)->shape.dims[2];
    *check->work += (double)shape_elements(check->input) * columns;
    return has_rank(check, 0, 3) && has_dims(check, 1, 3, (int32_t[]){a[0], a[2], columns}) &&
           check_zero_points(check, 2, operand(check, 1)->type) && gives(check, 3, (int64_t[]){a[0], a[1], columns});
}

static bool check_reduction(const TosaCheck *check) {
    if (!has_axis(check))
        return false;
    int64_t dims[MAX_RANK] = {0};
    int rank = check->input->rank, axis = check->attributes->axis;
    copy_dims(check->input, dims);
    dims[axis] = 1;
    if (check->op->code == TOSA_ARGMAX && rank > 1)
        memmove(dims + axis, dims + axis + 1, (size_t)(--rank - axis) * sizeof *dims);
    return gives(check, rank, dims);
}

static bool check_concat(const TosaCheck *check) {
    if (!has_axis(check))
        return false;
    int64_t dims[MAX_RANK] = {0};
    int axis = check->attributes->axis;
    copy_dims(check->input, dims);
    for (int i = 1; i < check->op->inputs.count; i++) {
        Shape wanted = *check->input;
        wanted.dims[axis] = operand(check, i)->shape.dims[axis];
        dims[axis] += wanted.dims[axis];
        if (!has_dims(check, i, wanted.rank, wanted.dims))
            return false;
    }
    return gives(check, check->input->rank, dims);
}

static bool check_pad(const TosaCheck *check) {
    int64_t dims[MAX_RANK] = {0};
    const int64_t *pad = shape_values(check, 1, 2 * check->input->rank);
    for (int axis = 0; pad && axis < check->input->rank; axis++)
        dims[axis] = pad[2 * axis] + check->input->dims[axis] + pad[2 * axis + 1];
    return pad && has_values_between(check, 1, "padding", 0, INT32_MAX) && gives(check, check->input->rank, dims);
}

static bool check_reshape(const TosaCheck *check) {
    return shape_elements(check->input) == shape_elements(check->output) ||
           FAIL(check->error, "it cannot make %s of %s", shape_text(check->scratch, check->output),
                shape_text(check->scratch, check->input));
}

static bool check_reverse(const TosaCheck *check) {
    return has_axis(check) && check_same_shape(check);
}

static bool check_slice(const TosaCheck *check) {
    int rank = check->input->rank;
    const int64_t *start = shape_values(check, 1, rank), *size = start ? shape_values(check, 2, rank) : NULL;
    for (int axis = 0; size && axis < rank; axis++)
        if (!is_between(check, "start", start[axis], 0, check->input->dims[axis] - size[axis]))
            return false;
    return size && gives(check, rank, size);
}

static bool check_tile(const TosaCheck *check) {
    int64_t dims[MAX_RANK] = {0};
    const int64_t *multiples = shape_values(check, 1, check->input->rank);
    for (int axis = 0; multiples && axis < check->input->rank; axis++)
        dims[axis] = check->input->dims[axis] * multiples[axis];
    return multiples && gives(check, check->input->rank, dims);
}

static bool check_transpose(const TosaCheck *check) {
    int64_t dims[MAX_RANK] = {0};
    unsigned seen = 0;
    for (int axis = 0; axis < check->input->rank; axis++) {
        int32_t from = check->attributes->perms[axis];
        if (from < 0 || from >= check->input->rank || seen >> from & 1)
            return FAIL(check->error, "its perms do not name each of its %d axes once", check->input->rank);
        seen |= 1U << from;
        dims[axis] = check->input->dims[from];
    }
    return gives(check, check->input->rank, dims);
}

static bool check_gather_scatter(const TosaCheck *check) {
    const int32_t *values = check->input->dims, count = operand(check, 1)->shape.dims[1];
    if (!has_rank(check, 0, 3) || !has_dims(check, 1, 2, (int32_t[]){values[0], count}))
        return false;
    if (check->op->code == TOSA_GATHER)
        return gives(check, 3, (int64_t[]){values[0], count, values[2]});
    return has_dims(check, 2, 3, (int32_t[]){values[0], count, values[2]}) && check_same_shape(check);
}

static bool check_resize(const TosaCheck *check) {
    const int64_t *scale = has_rank(check, 0, 4) ? shape_values(check, RESIZE_SCALE, 4) : NULL;
    const int64_t *offset = scale ? shape_values(check, RESIZE_OFFSET, 2) : NULL;
    const int64_t *border = offset ? shape_values(check, RESIZE_BORDER, 2) : NULL;
    if (!border)
        return false;
    if (check->attributes->is_bilinear ==
        (operand(check, 0)->type == operator_output(check->graph, check->op, 0)->type))
        return FAIL(check->error, "NEAREST keeps its input's type, and BILINEAR widens it");
    int64_t dims[MAX_RANK] = {0};
    copy_dims(check->input, dims);
    for (int axis = 0; axis < 2; axis++) {
        int64_t numerator = scale[2 * axis], denominator = scale[2 * axis + 1];
        if (!is_between(check, "scale's numerator", numerator, 1, TOSA_MAX_RESIZE_SCALE) ||
            !is_between(check, "scale's denominator", denominator, 1, 16 * numerator - 1) ||
            !is_between(check, "offset", offset[axis], -numerator, 16 * numerator - 1) ||
            !is_between(check, "border", border[axis], -16 * numerator, numerator - 1))
            return false;
        int64_t room = (dims[1 + axis] - 1) * numerator - offset[axis] + border[axis];
        if (room < 0 || room % denominator)
            return FAIL(check->error, "its scale, offset and border give no whole extent on axis %d", 1 + axis);
        dims[1 + axis] = room / denominator + 1;
    }
    return gives(check, 4, dims);
}

// A signature has a letter for each input and then one for the output: b bool, c int8, h int16, i int32, w int48 or a
// shape, z a single value of any type, and T one of `types`, the same each time.
typedef struct {
    const char *signatures, *types;
    bool (*check)(const TosaCheck *check);
    int elementwise_operands;
} TosaRule;

#define RULE(name) [TOSA_##name - TOSA_UNKNOWN]
static const TosaRule rules[TOSA_CODE_END - TOSA_UNKNOWN] = {
    RULE(ARGMAX) = {"Ti", "ch", check_reduction, 0},
    RULE(AVG_POOL2D) = {"TzzT", "ch", check_pool, 0},
    RULE(MAX_POOL2D) = {"TT", "ch", check_pool, 0},
    RULE(CONV2D) = {"ccizzi hcwzzw", "", check_convolution, 0},
    RULE(CONV3D) = {"ccizzi hcwzzw", "", check_convolution, 0},
    RULE(DEPTHWISE_CONV2D) = {"ccizzi hcwzzw", "", check_convolution, 0},
    RULE(TRANSPOSE_CONV2D) = {"ccizzi hcwzzw", "", check_convolution, 0},
    RULE(MATMUL) = {"cczzi hhzzw", "", check_matmul, 0},
    RULE(CLAMP) = {"TT", "ch", check_clamp, 1},
    RULE(ADD) = {"iii", "", check_broadcast, 2},
    RULE(SUB) = {"iii", "", check_broadcast, 2},
    RULE(MUL) = {"TTzi", "chi", check_mul, 2},
    RULE(INTDIV) = {"iii", "", check_broadcast, 2},
    RULE(MAXIMUM) = {"iii", "", check_broadcast, 2},
    RULE(MINIMUM) = {"iii", "", check_broadcast, 2},
    RULE(ARITHMETIC_RIGHT_SHIFT) = {"TTT", "chi", check_broadcast, 2},
    RULE(LOGICAL_LEFT_SHIFT) = {"TTT", "chi", check_broadcast, 2},
    RULE(LOGICAL_RIGHT_SHIFT) = {"TTT", "chi", check_broadcast, 2},
    RULE(BITWISE_AND) = {"TTT", "chi", check_broadcast, 2},
    RULE(BITWISE_OR) = {"TTT", "chi", check_broadcast, 2},
    RULE(BITWISE_XOR) = {"TTT", "chi", check_broadcast, 2},
    RULE(BITWISE_NOT) = {"TT", "chi", check_same_shape, 1},
    RULE(LOGICAL_AND) = {"bbb", "", check_broadcast, 2},
    RULE(LOGICAL_OR) = {"bbb", "", check_broadcast, 2},
    RULE(LOGICAL_XOR) = {"bbb", "", check_broadcast, 2},
    RULE(LOGICAL_NOT) = {"bb", "", check_same_shape, 1},
    RULE(TABLE) = {"ccc hhi", "", check_table, 1},
    RULE(ABS) = {"ii", "", check_same_shape, 1},
    RULE(CLZ) = {"ii", "", check_same_shape, 1},
    RULE(NEGATE) = {"TzzT", "chi", check_negate, 1},
    RULE(SELECT) = {"bTTT", "bchi", check_broadcast, 3},
    RULE(EQUAL) = {"iib", "", check_broadcast, 2},
    RULE(GREATER) = {"iib", "", check_broadcast, 2},
    RULE(GREATER_EQUAL) = {"iib", "", check_broadcast, 2},
    RULE(REDUCE_ALL) = {"bb", "", check_reduction, 0},
    RULE(REDUCE_ANY) = {"bb", "", check_reduction, 0},
    RULE(REDUCE_MAX) = {"TT", "chi", check_reduction, 0},
    RULE(REDUCE_MIN) = {"TT", "chi", check_reduction, 0},
    RULE(REDUCE_SUM) = {"ii", "", check_reduction, 0},
    RULE(CONCAT) = {"TT", "bchi", check_concat, 0}, // with any number of inputs
    RULE(PAD) = {"TwzT", "bchi", check_pad, 0},
    RULE(RESHAPE) = {"TwT", "bchiw", check_reshape, 0},
    RULE(REVERSE) = {"TT", "bchi", check_reverse, 0},
    RULE(SLICE) = {"TwwT", "bchi", check_slice, 0},
    RULE(TILE) = {"TwT", "bchi", check_tile, 0},
    RULE(TRANSPOSE) = {"TT", "bchiw", check_transpose, 0},
    RULE(GATHER) = {"TiT", "bchi", check_gather_scatter, 0},
    RULE(SCATTER) = {"TiTT", "bchi", check_gather_scatter, 0},
    RULE(RESIZE) = {"cwwwc cwwwi hwwwh hwwww", "", check_resize, 0},
    RULE(CAST) = {"Tb Tc Th Ti", "bchi", check_same_shape, 1},
    RULE(RESCALE) = {"Ticzzc Ticzzh Ticzzi Thczzc Thczzh Thczzi", "chiw", check_rescale, 1},
    RULE(IDENTITY) = {"TT", "bchiw", check_same_shape, 0},
    RULE(VARIABLE_READ) = {"TT", "bchi", check_same_shape, 0},
    RULE(VARIABLE_WRITE) = {"TT", "bchi", check_same_shape, 0},
};

int tosa_elementwise_operands(OpCode code) {
    return code > TOSA_UNKNOWN ? rules[code - TOSA_UNKNOWN].elementwise_operands : 0;
}

static char type_letter(DataType type) {
    static const char by_size[] = "?ch?i???w";
    return type == TYPE_BOOL ? (char)'b' : by_size[type_bytes(type)];
}

static bool fits_signature(const TosaCheck *check, const char *signature, int length, const char *types) {
    const Operator *op = check->op;
    bool is_variadic = op->code == TOSA_CONCAT;
    char bound = 0;
    if (!is_variadic && op->inputs.count != length - 1)
        return false;
    for (int i = 0; i <= op->inputs.count; i++) {
        const Tensor *tensor = i < op->inputs.count ? operand(check, i) : operator_output(check->graph, op, 0);
        char wanted = signature[is_variadic ? 0 : i], letter = type_letter(tensor->type);
        if (wanted == 'T' && !bound && strchr(types, letter))
            bound = letter;
        if (wanted == 'z' ? shape_elements(&tensor->shape) != 1 : letter != (wanted == 'T' ? bound : wanted))
            return false;
    }
    return true;
}

static const char *tensors_text(const TosaCheck *check, const IntList *tensors) {
    enum { MOST_SHOWN = 8 };
    const char *text = "";
    for (int i = 0; i < tensors->count && i < MOST_SHOWN; i++) {
        const Tensor *tensor = &check->graph->tensors.items[tensors->items[i]];
        text = arena_printf(check->scratch, "%s%s%s%s", text, i ? ", " : "",
                            tensor->type == TYPE_INT64 ? "int48" : type_name(tensor->type),
                            shape_text(check->scratch, &tensor->shape));
    }
    return text;
}

static bool check_operator(TosaCheck *check) {
    const Operator *op = check->op;
    const TosaRule *rule = &rules[op->code - TOSA_UNKNOWN];
    if (!rule->check)
        return FAIL(check->error, "npusim reads TOSA's integer profile, with the int16, int4, variable and "
                                  "control-flow extensions, and this operator is in none of them");
    if (op->inputs.count == 0 || op->outputs.count != 1)
        return FAIL(check->error, "it has %d inputs and %d outputs", op->inputs.count, op->outputs.count);
    check->input = &operand(check, 0)->shape;
    check->output = &operator_output(check->graph, op, 0)->shape;
    if (shape_elements(check->input) == 0)
        return FAIL(check->error, "its first input is an empty shape");
    for (const char *signature = rule->signatures; *signature; signature += strspn(signature, " ")) {
        int length = (int)strcspn(signature, " ");
        if (fits_signature(check, signature, length, rule->types))
            return rule->check(check);
        signature += length;
    }
    return FAIL(check->error, "TOSA's integer profile has no form of it that takes %s and gives %s",
                tensors_text(check, &op->inputs), tensors_text(check, &op->outputs));
}

static bool have_same_shape(const Tensor *a, const Tensor *b) {
    return shape_equal(&a->shape, &b->shape);
}

// Counts and types have been compared.
static bool check_call_shapes(const Model *model, const Graph *graph, const Operator *op, Error *error) {
    return call_hands_over_alike(model, graph, op, have_same_shape) ||
           FAIL(error, "its shapes differ from those of the blocks that it calls");
}

static bool check_graph(Arena *scratch, const Model *model, const Graph *graph, Error *error) {
    double work = 0;
    int64_t bytes = 0;
    FOR_EACH (tensor, &graph->tensors)
        bytes += tensor->data ? 0 : tensor_bytes(tensor);
    if (bytes > MAX_GRAPH_BYTES)
        return FAIL(error, "its tensors take more than the limit of %d GiB", (int)(MAX_GRAPH_BYTES >> 30));
    FOR_EACH (op, &graph->operators) {
        TosaCheck check = {graph, op, op->attributes, .work = &work, .scratch = scratch, .error = error};
        if (!(operator_callees(op).count ? check_call_shapes(model, graph, op, error) : check_operator(&check)))
            return FAIL_IN(error, "operator %d (%s)", (int)(op - graph->operators.items), op_code_name(op->code));
    }
    return work <= MAX_GRAPH_MACS ||
           FAIL(error, "it takes more than the limit of %.2g multiplications", MAX_GRAPH_MACS);
}

bool tosa_validate(const Model *model, Error *error) {
    Arena scratch = {0};
    bool valid = model_validate_calls(model, error);
    for (int i = 0; valid && i < model->graphs.count; i++)
        valid = check_graph(&scratch, model, &model->graphs.items[i], error) ||
                (i > 0 && FAIL_IN(error, "block '%.100s'", model->graphs.items[i].name));
    arena_free(&scratch);
    return valid;
}
