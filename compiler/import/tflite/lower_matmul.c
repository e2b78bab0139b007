// lower-matmul: FULLY_CONNECTED and BATCH_MATMUL. With constant weights, each row is a pixel of a 1x1 convolution.
#include "common/base/integers.h"
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/weighted.h"
#include "compiler/ir/filters.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/window.h"

// rows[m][k] and weights[n][k] give output[m][n].
static bool add_product(Builder *builder, const Operator *op, const Part *model, Array rows, Array weights,
                        Array output) {
    if (!builder->program->buffers.items[weights.buffer].constant || weights.type == TYPE_INT16)
        return add_tflite_product(builder, model, rows, weights, output);
    if (rows.strides[1] != type_bytes(rows.type) && rows.dims[1] > 1) {
        Array transposed = rows;
        rows = temporary_array(builder, &transposed, rows.type, rows.zero_point);
        add_copy(builder, transposed, rows);
    }
    int32_t count = (int32_t)rows.dims[0];
    Extent own = model->input.extent;
    int32_t width = own.depth == rows.dims[1] && count % own.width == 0 ? own.width : count;
    Part part = *model;
    weights = array_insert_axis(array_insert_axis(weights, 1, 1), 1, 1);
    return part_load_filter(builder, op, &weights, &part) && add_weighted_rows(builder, &part, rows, output, width);
}

static Array as_matrix(Array dense, int64_t columns) {
    return array_reshape(dense, 2, (int64_t[]){array_elements(&dense) / columns, columns});
}

bool lower_fully_connected(Builder *builder, const Operator *op) {
    Array weights = weights_array(builder, op);
    Part model;
    return weighted_part(builder, op, weights.dims[0], &model) &&
           add_product(builder, op, &model, as_matrix(tensor_array(builder, op->inputs.items[0]), weights.dims[1]),
                       weights, as_matrix(tensor_array(builder, op->outputs.items[0]), weights.dims[0]));
}

// Gives an operand the output's batch axes, and puts the axis that is summed last.
static Array align_operand(Array operand, const Array *output, bool transpose) {
    Array like = *output;
    int rank = output->rank, order[MAX_AXES];
    like.dims[rank - 2] = operand.dims[operand.rank - 2];
    like.dims[rank - 1] = operand.dims[operand.rank - 1];
    for (int axis = 0; axis < rank; axis++)
        order[axis] = transpose && axis >= rank - 2 ? 2 * rank - 3 - axis : axis;
    return array_permute(array_broadcast(operand, &like), order);
}

static bool add_products(Builder *builder, const Operator *op, const Part *model, Array left, Array right,
                         Array output) {
    if (output.rank == 2)
        return add_product(builder, op, model, left, right, output);
    Checkpoint start = builder_checkpoint(builder);
    bool repeats = can_repeat_for_pairs(builder, &left, &right);
    for (int64_t i = 0; i < (repeats ? 1 : output.dims[0]); i++)
        if (!add_products(builder, op, model, array_drop_axis(array_slice(left, 0, i, 1, 1), 0),
                          array_drop_axis(array_slice(right, 0, i, 1, 1), 0),
                          array_drop_axis(array_slice(output, 0, i, 1, 1), 0)))
            return false;
    if (repeats)
        repeat_for_pairs(builder, start, &left, &right, &output);
    return true;
}

// Attention transposes its keys for the product, which then wants them as they were: dense along the axis that is
// summed.
static Array right_operand(Builder *builder, const Operator *op) {
    Array right = weights_array(builder, op), origin = moved_input(builder, op, 1);
    bool is_better = origin.strides[origin.rank - (op->options.adj_y ? 1 : 2)] == type_bytes(right.type);
    for (int axis = 0; axis < origin.rank; axis++)
        is_better &= origin.strides[axis] >= 0;
    origin.type = right.type;
    origin.zero_point = right.zero_point;
    return is_better && !builder->program->buffers.items[origin.buffer].constant ? origin : right;
}

bool lower_batch_matmul(Builder *builder, const Operator *op) {
    Array left = tensor_array(builder, op->inputs.items[0]), right = right_operand(builder, op);
    Array output = tensor_array(builder, op->outputs.items[0]);
    int64_t columns = output.dims[output.rank - 1];
    Part model;
    if (!weighted_part(builder, op, columns, &model))
        return false;
    if (array_elements(&right) == right.dims[right.rank - 2] * right.dims[right.rank - 1] && !op->options.adj_x) {
        // With one right matrix, the whole batch is one tall left matrix.
        left = as_matrix(left, left.dims[left.rank - 1]);
        while (right.rank > 2)
            right = array_drop_axis(right, 0);
        output = as_matrix(output, columns);
    }
    return add_products(builder, op, &model, align_operand(left, &output, op->options.adj_x),
                        align_operand(right, &output, !op->options.adj_y), output);
}
