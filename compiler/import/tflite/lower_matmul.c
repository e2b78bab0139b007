// lower-matmul: FULLY_CONNECTED and BATCH_MATMUL. With constant weights, each row is a pixel of a 1x1 convolution.
#include "common/base/integers.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/weighted.h"
#include "compiler/ir/filters.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/window.h"

static View rows_view(const Array *matrix, int32_t width) {
    return (View){.buffer = matrix->buffer,
                  .offset = matrix->offset,
                  .stride_y = matrix->strides[0] * width,
                  .stride_x = matrix->strides[0],
                  .extent = {(int32_t)(matrix->dims[0] / width), width, (int32_t)matrix->dims[1]},
                  .type = matrix->type,
                  .zero_point = matrix->zero_point};
}

// A row deeper than the hardware allows becomes a window over several shallower pixels.
static bool add_deep_rows(Builder *builder, Part part) {
    int32_t depth = part.input.extent.depth, taps = (int32_t)divide_up(depth, target_limits(builder)->extent);
    while (depth % taps)
        taps++;
    Filter filter = {part.filter->outputs, 1, taps, depth / taps, part.filter->weights};
    part.filter = arena_copy(builder->arena, &filter, sizeof filter);
    part.input = view_swapped(part.input);
    part.output = view_swapped(part.output);
    part.input.extent = (Extent){part.input.extent.height, taps, filter.inputs};
    part.input.stride_x = (int64_t)filter.inputs * type_bytes(part.input.type);
    part.arithmetic.x.taps = taps;
    return add_window(builder, &part);
}

typedef struct {
    Part part;
    Array rows, output;
    int32_t own_width; // of the feature map that the rows came as
} RowsJob;

// The weights are read again for every block, and blocks have a largest width, so many rows do better as a rectangle.
static bool rows_route(Builder *builder, const void *job, int variant) {
    const RowsJob *rows = job;
    int32_t count = (int32_t)rows->rows.dims[0], width = rows->own_width;
    if (variant > 0) {
        width = target_limits(builder)->block.width >> (variant - 1);
        while (count % width)
            width--;
    }
    Part part = rows->part;
    part.input = rows_view(&rows->rows, width);
    part.output = rows_view(&rows->output, width);
    return add_window(builder, &part);
}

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
    RowsJob job = {*model, rows, output, own.depth == rows.dims[1] && count % own.width == 0 ? own.width : count};
    weights = array_insert_axis(array_insert_axis(weights, 1, 1), 1, 1);
    if (!part_load_filter(builder, op, &weights, &job.part))
        return false;
    if (rows.dims[1] > target_limits(builder)->extent) {
        job.part.input = rows_view(&rows, count);
        job.part.output = rows_view(&output, count);
        return add_deep_rows(builder, job.part);
    }
    return count == 1 ? rows_route(builder, &job, 0) : add_cheapest(builder, rows_route, &job, 4);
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
    for (int64_t i = 0; i < output.dims[0]; i++)
        if (!add_products(builder, op, model, array_drop_axis(array_slice(left, 0, i, 1, 1), 0),
                          array_drop_axis(array_slice(right, 0, i, 1, 1), 0),
                          array_drop_axis(array_slice(output, 0, i, 1, 1), 0)))
            return false;
    return true;
}

bool lower_batch_matmul(Builder *builder, const Operator *op) {
    Array left = tensor_array(builder, op->inputs.items[0]), right = weights_array(builder, op);
    Array output = tensor_array(builder, op->outputs.items[0]);
    int64_t columns = output.dims[output.rank - 1];
    Part model;
    if (!weighted_part(builder, op, columns, &model))
        return false;
    if (array_elements(&right) == right.dims[right.rank - 2] * right.dims[right.rank - 1] && !op->options.adj_x) {
        // With one right matrix, the whole batch is one tall left matrix.
        left = as_matrix(left, left.dims[left.rank - 1]);
        right = as_matrix(right, right.dims[right.rank - 1]);
        output = as_matrix(output, columns);
    }
    return add_products(builder, op, &model, align_operand(left, &output, op->options.adj_x),
                        align_operand(right, &output, !op->options.adj_y), output);
}
