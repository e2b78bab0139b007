// fold-dilation: with an open batch, a dilated convolution is exported as SPACE_TO_BATCH_ND, a plain convolution and
// BATCH_TO_SPACE_ND. The last of them is lowered as the dilated convolution, and the others die.
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/pad.h"

typedef struct {
    const Operator *to_batch, *convolution, *to_space;
    int unit_axis; // that a sequence gains for the convolution, or NO_UNIT_AXIS
} Sandwich;

// NULL if others read the tensor too, since its producer would then run anyway.
static const Operator *private_producer(const Builder *builder, int tensor) {
    return importer_of(builder)->readers[tensor] == 1 ? tensor_producer(builder, tensor) : NULL;
}

static bool is_plain_convolution(const Operator *op) {
    const Options *options = &op->options;
    return (op->code == OP_CONV_2D || op->code == OP_DEPTHWISE_CONV_2D) && options->padding == PADDING_VALID &&
           options->stride_h == 1 && options->stride_w == 1 && options->dilation_h == 1 && options->dilation_w == 1;
}

static bool find_sandwich(const Builder *builder, const Operator *to_space, Sandwich *sandwich) {
    const Graph *graph = graph_of(builder);
    const Operator *op = private_producer(builder, to_space->inputs.items[0]);
    const Shape *sequence = &operator_input(graph, to_space, 0)->shape;
    *sandwich = (Sandwich){.to_space = to_space, .unit_axis = NO_UNIT_AXIS};
    bool is_sequence = sequence->rank == 3;
    if (is_sequence)
        op = op && is_reshape(op) ? private_producer(builder, op->inputs.items[0]) : NULL;
    if (!op || !is_plain_convolution(op))
        return false;
    sandwich->convolution = op;
    op = private_producer(builder, op->inputs.items[0]);
    if (is_sequence) {
        int axis = sandwich->unit_axis = op ? added_unit_axis(builder, op) : NO_UNIT_AXIS;
        if (axis == NO_UNIT_AXIS ||
            !has_unit_axis(&operator_output(graph, sandwich->convolution, 0)->shape, sequence, axis))
            return false;
        op = private_producer(builder, op->inputs.items[0]);
    }
    sandwich->to_batch = op;
    return op && op->code == OP_SPACE_TO_BATCH_ND && !operator_input(graph, op, 0)->is_variable;
}

static bool is_on_npu(const Builder *builder, const Sandwich *sandwich) {
    const Part *parts = builder->program->parts.items;
    for (int i = builder->program->parts.count - 1; i >= 0 && parts[i].source >= sandwich->to_batch->source; i--)
        if (parts[i].is_opaque)
            return false;
    return true;
}

static bool read_blocks(const Builder *builder, const Sandwich *sandwich, Dilation *dilation) {
    int axes = sandwich->unit_axis == NO_UNIT_AXIS ? SPATIAL_AXES : 1;
    if (shape_elements(&operator_input(graph_of(builder), sandwich->to_batch, 1)->shape) != axes ||
        shape_elements(&operator_input(graph_of(builder), sandwich->to_space, 1)->shape) != axes)
        return false;
    *dilation = (Dilation){.factors = {1, 1}};
    for (int i = 0; i < axes; i++) {
        int axis = sandwich->unit_axis == 1 ? AXIS_X : i;
        int64_t block = constant_at(builder, sandwich->to_batch, 1, i);
        const Tensor *weights = operator_input(graph_of(builder), sandwich->convolution, 1);
        if (block != constant_at(builder, sandwich->to_space, 1, i) ||
            block * weights->shape.dims[1 + axis] > target_limits(builder)->extent)
            return false;
        dilation->factors[axis] = (int32_t)block;
        dilation->pad_before[axis] = (int32_t)(constant_at(builder, sandwich->to_batch, 2, 2 * i) -
                                               constant_at(builder, sandwich->to_space, 2, 2 * i));
    }
    return true;
}

bool fold_dilation(Builder *builder, const Operator *to_space) {
    Sandwich sandwich;
    Dilation dilation;
    if (!is_enabled(builder->options, SWITCH_FOLD_DILATION) || !find_sandwich(builder, to_space, &sandwich) ||
        !is_on_npu(builder, &sandwich) || !read_blocks(builder, &sandwich, &dilation))
        return false;
    const Graph *graph = graph_of(builder);
    const Operator *convolution = sandwich.convolution;
    int32_t zero_point = tensor_zero_point(operator_input(graph, convolution, 0));
    if (tensor_zero_point(operator_output(graph, sandwich.to_batch, 0)) != zero_point ||
        !operator_input(graph, convolution, 1)->data)
        return false;

    Checkpoint start = builder_checkpoint(builder);
    builder->source = convolution->source;
    dilation.input =
        read_past_pads_of_value(builder, sandwich.to_batch->inputs.items[0], sandwich.unit_axis, zero_point);
    dilation.input.images.zero_point = zero_point;
    dilation.outputs = as_images(tensor_array(builder, to_space->outputs.items[0]), sandwich.unit_axis);
    dilation.outputs.zero_point = tensor_zero_point(operator_output(graph, convolution, 0));
    bool done = add_dilated_convolution(builder, convolution, &dilation);
    builder->source = to_space->source;
    if (!done)
        builder_roll_back(builder, start);
    return done;
}
