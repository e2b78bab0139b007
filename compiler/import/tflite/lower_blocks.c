// The operators that cut space into blocks, and move each position of a block to channels or a batch of its own.
#include "common/base/integers.h"
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/legalise/pointwise.h"

bool lower_depth_blocks(Builder *builder, const Operator *op) {
    static const int exchange[] = {0, 1, 3, 2, 4, 5};
    int64_t block = op->options.block_size;
    Array from = tensor_array(builder, op->inputs.items[0]);
    if (op->code == OP_SPACE_TO_DEPTH)
        from = array_split_axis(array_split_axis(from, 2, block), 1, block);
    else
        from = array_split_axis(array_split_axis(from, 3, from.dims[3] / block), 4, from.dims[3] / block / block);
    add_move(builder, array_permute(from, exchange), op->outputs.items[0]);
    return true;
}

// Narrows both arrays to what they share on one axis, where index i of `batched` is index i * block + shift of
// `spatial`. With `pads`, the rest of `batched` is filled. False if they share nothing.
static bool match_axis(Builder *builder, Array *spatial, Array *batched, int axis, int64_t block, int64_t shift,
                       bool pads) {
    int64_t length = batched->dims[axis];
    int64_t first = min64(divide_up(max64(-shift, 0), block), length);
    int64_t end = clamp64(divide_up(max64(spatial->dims[axis] - shift, 0), block), first, length);
    if (pads) {
        add_fill(builder, array_slice(*batched, axis, 0, first, 1), batched->zero_point);
        add_fill(builder, array_slice(*batched, axis, end, length - end, 1), batched->zero_point);
    }
    *batched = array_slice(*batched, axis, first, end - first, 1);
    *spatial = array_slice(*spatial, axis, first * block + shift, end - first, block);
    return end > first;
}

bool lower_batch_blocks(Builder *builder, const Operator *op) {
    if (!require_constant(builder, op, 1, "block shape is") || !require_constant(builder, op, 2, "margins are"))
        return false;
    bool to_batch = op->code == OP_SPACE_TO_BATCH_ND;
    if (!to_batch && fold_dilation(builder, op))
        return true;
    Array input = tensor_array(builder, op->inputs.items[0]), output = tensor_array(builder, op->outputs.items[0]);
    output.zero_point = tensor_zero_point(operator_output(graph_of(builder), op, 0));
    const Array *all_spatial = to_batch ? &input : &output, *all_batched = to_batch ? &output : &input;
    int axes = (int)shape_elements(&operator_input(graph_of(builder), op, 1)->shape);
    int64_t batches = all_spatial->dims[0];
    for (int64_t position = 0; position < all_batched->dims[0] / batches; position++) {
        Array spatial = *all_spatial, batched = array_slice(*all_batched, 0, position * batches, batches, 1);
        bool overlap = true;
        int64_t rest = position;
        for (int axis = axes; overlap && axis >= 1; axis--) {
            int64_t block = constant_at(builder, op, 1, axis - 1), margin = constant_at(builder, op, 2, 2 * axis - 2);
            overlap = match_axis(builder, &spatial, &batched, axis, block, rest % block - margin, to_batch);
            rest /= block;
        }
        if (overlap)
            add_copy(builder, to_batch ? spatial : batched, to_batch ? batched : spatial);
    }
    return true;
}
