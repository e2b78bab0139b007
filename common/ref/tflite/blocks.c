// The operators that trade blocks of pixels for channels or for batches.
#include "common/ref/tflite/rearrange.h"

static bool has_block_shapes(const Call *call, Operand coarse, Operand fine) {
    int64_t block = call->op->options.block_size;
    if (coarse.tensor->shape.rank != 4 || fine.tensor->shape.rank != 4 || block < 1 ||
        dimension(coarse, 1) * block != dimension(fine, 1) || dimension(coarse, 2) * block != dimension(fine, 2) ||
        dimension(coarse, 0) != dimension(fine, 0))
        return FAIL(call->error, "its shapes do not fit a block size of %d", (int)block);
    return require_elements(call, coarse, element_count(fine));
}

bool run_space_to_depth(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    int block = call->op->options.block_size;
    Rearrangement plan = {0};
    return has_block_shapes(call, output, input) &&
           add_stepped_axis(call, &plan, input, 0, 0, 1, dimension(input, 0)) &&
           add_stepped_axis(call, &plan, input, 1, 0, block, dimension(output, 1)) &&
           add_stepped_axis(call, &plan, input, 2, 0, block, dimension(output, 2)) &&
           add_stepped_axis(call, &plan, input, 1, 0, 1, block) &&
           add_stepped_axis(call, &plan, input, 2, 0, 1, block) &&
           add_stepped_axis(call, &plan, input, 3, 0, 1, dimension(input, 3)) &&
           rearrange(call, &plan, input, output, NULL);
}

bool run_depth_to_space(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    int64_t block = call->op->options.block_size, depth = last_dimension(output);
    Rearrangement plan = {0};
    return has_block_shapes(call, input, output) &&
           add_stepped_axis(call, &plan, input, 0, 0, 1, dimension(input, 0)) &&
           add_stepped_axis(call, &plan, input, 1, 0, 1, dimension(input, 1)) &&
           add_stepped_axis(call, &plan, input, 3, 0, block * depth, block) &&
           add_stepped_axis(call, &plan, input, 2, 0, 1, dimension(input, 2)) &&
           add_stepped_axis(call, &plan, input, 3, 0, 1, block * depth) && rearrange(call, &plan, input, output, NULL);
}

// Axis 0 is the batch, the next `axes` are cut into blocks, and the rest stay as they are. Batch b of position p in
// the block is batch p * batches + b of the tensor with more batches.
typedef struct {
    int axes;
    int64_t block[MAX_RANK], margin[MAX_RANK]; // by axis; the margin is the padding or the crop before
    int64_t positions;
} Blocking;

static bool read_blocking(const Call *call, Operand spatial, Operand batched, Blocking *blocking) {
    int rank = spatial.tensor->shape.rank;
    *blocking = (Blocking){.axes = (int)min64(element_count(call->inputs[1]), MAX_RANK), .positions = 1};
    bool fits = blocking->axes < rank && batched.tensor->shape.rank == rank &&
                element_count(call->inputs[2]) == 2 * blocking->axes;
    for (int axis = 1; fits && axis <= blocking->axes; axis++) {
        int64_t block = integer_at(call->inputs[1], axis - 1);
        int64_t before = integer_at(call->inputs[2], 2 * axis - 2), after = integer_at(call->inputs[2], 2 * axis - 1);
        fits = block >= 1 && block <= dimension(batched, 0) / blocking->positions && before >= 0 && after >= 0 &&
               before <= INT32_MAX && after <= INT32_MAX &&
               dimension(batched, axis) * block == dimension(spatial, axis) + before + after;
        blocking->block[axis] = block;
        blocking->margin[axis] = before;
        blocking->positions *= fits ? block : 1;
    }
    if (!fits || dimension(spatial, 0) * blocking->positions != dimension(batched, 0) ||
        axis_stride(spatial, blocking->axes) != axis_stride(batched, blocking->axes))
        return FAIL(call->error, "its block shape and margins do not fit the shapes of its input and output");
    return true;
}

static bool add_inner_axes(const Call *call, Rearrangement *plan, Operand input) {
    while (plan->rank < input.tensor->shape.rank)
        if (!add_stepped_axis(call, plan, input, plan->rank, 0, 1, dimension(input, plan->rank)))
            return false;
    return true;
}

// Writes the batches of one position in the block.
static bool gather_position(const Call *call, const Blocking *blocking, int64_t position, const void *padding) {
    Operand input = call->inputs[0], output = call->outputs[0];
    Tensor part = *output.tensor;
    part.shape.dims[0] = dimension(input, 0);
    Rearrangement plan = {0};
    if (!add_stepped_axis(call, &plan, input, 0, 0, 1, dimension(input, 0)))
        return false;
    int64_t later_positions = blocking->positions;
    for (int axis = 1; axis <= blocking->axes; axis++) {
        int64_t block = blocking->block[axis], *offsets = add_axis(call, &plan, dimension(output, axis));
        if (!offsets)
            return false;
        later_positions /= block;
        for (int64_t i = 0; i < dimension(output, axis); i++) {
            int64_t index = i * block + position / later_positions % block - blocking->margin[axis];
            offsets[i] = index < 0 || index >= dimension(input, axis) ? OUTSIDE : index * axis_stride(input, axis);
        }
    }
    Operand batches = {&part, (char *)output.data + position * tensor_bytes(&part)};
    return add_inner_axes(call, &plan, input) && rearrange(call, &plan, input, batches, padding);
}

bool run_space_to_batch(const Call *call) {
    Blocking blocking;
    if (!read_blocking(call, call->inputs[0], call->outputs[0], &blocking))
        return false;
    Tensor one = *call->outputs[0].tensor;
    one.shape.rank = 0;
    int64_t zero[2];
    fill_with_zero_point(&one, zero);
    for (int64_t position = 0; position < blocking.positions; position++)
        if (!gather_position(call, &blocking, position, zero))
            return false;
    return true;
}

bool run_batch_to_space(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    Blocking blocking;
    Rearrangement plan = {0};
    if (!read_blocking(call, output, input, &blocking) ||
        !add_stepped_axis(call, &plan, input, 0, 0, 1, dimension(output, 0)))
        return false;
    int64_t position_stride = element_count(input);
    for (int axis = 1; axis <= blocking.axes; axis++) {
        int64_t block = blocking.block[axis], *offsets = add_axis(call, &plan, dimension(output, axis));
        if (!offsets)
            return false;
        position_stride /= block;
        for (int64_t i = 0; i < dimension(output, axis); i++) {
            int64_t index = i + blocking.margin[axis];
            offsets[i] = index % block * position_stride + index / block * axis_stride(input, axis);
        }
    }
    return add_inner_axes(call, &plan, input) && rearrange(call, &plan, input, output, NULL);
}
