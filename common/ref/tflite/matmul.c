// FULLY_CONNECTED and BATCH_MATMUL.
#include "common/ref/tflite/product.h"
#include "common/ref/tflite/rearrange.h"

#include <string.h>

// Each of the `rows` rows of `left` times each of the `columns` rows of `right`, in each batch. Batches are stored
// one after another in all three.
typedef struct {
    Operand left, right, bias, output;
    int64_t batches, rows, columns, depth;
} MatrixProduct;

static void multiply_reals(const Call *call, const MatrixProduct *product) {
    RealRange range = real_range(call->op->options.activation);
    const float *biases = product->bias.data;
    float *result = product->output.data;
    for (int64_t row = 0; row < product->batches * product->rows; row++)
        for (int64_t column = 0; column < product->columns; column++) {
            const float *a = (const float *)product->left.data + row * product->depth;
            const float *b =
                (const float *)product->right.data + (row / product->rows * product->columns + column) * product->depth;
            float sum = 0;
            for (int64_t i = 0; i < product->depth; i++)
                sum += a[i] * b[i];
            *result++ = clamp_real(sum + (biases ? biases[column] : 0), range);
        }
}

// For two int16 operands, whose sums outgrow 32 bits at once.
static void apply_wide(const Matrix *matrix, int64_t first, int64_t count, const int16_t *vector, int64_t *sums) {
    for (int64_t row = 0; row < count; row++) {
        const int16_t *values = matrix->values + (first + row) * matrix->stride;
        sums[row] = 0;
        for (int64_t i = 0; i < matrix->length; i++)
            sums[row] += vector[i] * values[i];
    }
}

static bool multiply(const Call *call, const MatrixProduct *product) {
    if (is_real(product->left)) {
        multiply_reals(call, product);
        return true;
    }
    Matrix matrix;
    ProductScaling stage;
    if (!matrix_of(call, product->right, product->depth, &matrix) ||
        !output_stage_of(call, product->left.tensor, product->right.tensor, product->bias, product->output.tensor,
                         product->columns, &stage))
        return false;
    int16_t *left = centred_copy(call, product->left), *vector = vector_for(call, &matrix);
    int64_t *sums = scratch_array(call, product->columns, sizeof *sums);
    if (!left || !vector || !sums)
        return false;
    for (int64_t row = 0; row < product->batches * product->rows; row++) {
        memcpy(vector, left + row * product->depth, (size_t)product->depth * sizeof *vector);
        (product->right.tensor->type == TYPE_INT16 ? apply_wide : matrix_apply)(
            &matrix, row / product->rows * product->columns, product->columns, vector, sums);
        output_stage_store(&stage, sums, product->output, row * product->columns);
    }
    return true;
}

bool run_fully_connected(const Call *call) {
    Operand input = call->inputs[0], weights = call->inputs[1], output = call->outputs[0];
    int64_t columns = dimension(weights, 0), depth = dimension(weights, 1), rows = element_count(output) / columns;
    MatrixProduct product = {input, weights, optional_input(call, 2), output, 1, rows, columns, depth};
    return require_elements(call, input, rows * depth) && multiply(call, &product);
}

// A copy with a matrix for each of the output's batches, and the axis to be summed over last.
static bool in_rows(const Call *call, Operand operand, bool transposed, Operand *result) {
    const Shape *from = &operand.tensor->shape;
    Tensor *tensor = arena_copy(call->scratch, operand.tensor, sizeof *tensor);
    Shape *to = &tensor->shape;
    *to = call->outputs[0].tensor->shape;
    to->dims[to->rank - 2] = from->dims[from->rank - 2 + transposed];
    to->dims[to->rank - 1] = from->dims[from->rank - 1 - transposed];
    *result = (Operand){tensor, scratch_array(call, shape_elements(to), (size_t)type_bytes(tensor->type))};
    Call copying = {call->op, &operand, result, call->scratch, call->error, NULL};
    Rearrangement plan = {0};
    for (int axis = 0; axis < to->rank; axis++) {
        int own = axis - (to->rank - from->rank);
        if (transposed && axis >= to->rank - 2)
            own += axis == to->rank - 2 ? 1 : -1;
        bool repeats = own < 0 || from->dims[own] == 1;
        if (repeats ? !add_axis(&copying, &plan, to->dims[axis])
                    : !add_stepped_axis(&copying, &plan, operand, own, 0, 1, to->dims[axis]))
            return false;
    }
    return result->data && rearrange(&copying, &plan, operand, *result, NULL);
}

bool run_batch_matmul(const Call *call) {
    MatrixProduct product = {.output = call->outputs[0]};
    if (!in_rows(call, call->inputs[0], call->op->options.adj_x, &product.left) ||
        !in_rows(call, call->inputs[1], !call->op->options.adj_y, &product.right))
        return false;
    const Shape *shape = &product.output.tensor->shape;
    product.batches = elements_between(shape, 0, shape->rank - 2);
    product.rows = shape->dims[shape->rank - 2];
    product.columns = shape->dims[shape->rank - 1];
    product.depth = last_dimension(product.left);
    return multiply(call, &product);
}

// Scales for each channel make sense only along the output's columns, and about 0.
static bool has_usable_scales(const Operator *op, const Tensor *right) {
    const Quantisation *quantisation = &right->quantisation;
    if (quantisation->count <= 1)
        return true;
    for (int c = 0; c < quantisation->count; c++)
        if (quantisation->zero_points[c] != 0)
            return false;
    return quantisation->axis == right->shape.rank - 1 - op->options.adj_y;
}

bool batch_matmul_accepts(const Graph *graph, const Operator *op) {
    const Tensor *left = operator_input(graph, op, 0), *right = operator_input(graph, op, 1);
    if (right->type != left->type && !(left->type == TYPE_INT16 && right->type == TYPE_INT8))
        return false;
    if (!has_usable_scales(op, right))
        return false;
    return left->type != TYPE_INT16 || (tensor_zero_point(left) == 0 && tensor_zero_point(right) == 0);
}
