// fold-pad: a window reads the input of the PAD before it and leaves the borders to the hardware. Each reader decides
// for itself, and a PAD that nobody reads any more is dropped. Borders past the hardware's limit, or on channels
// or the batch, are still stored, and the rest folds. It sees through the reshape that makes an image of a sequence.
//
// It does not fold a MIRROR_PAD, an int16 border other than 0, a PADV2 of another value before a convolution that pads
// too, or a border so wide that some window of a max pool holds nothing else.
#include "compiler/import/tflite/pad.h"
#include "compiler/legalise/pointwise.h"

enum { BATCH, HEIGHT, WIDTH, CHANNELS, IMAGE_RANK };

static bool is_empty(const Borders *borders) {
    for (int axis = 0; axis < IMAGE_RANK; axis++)
        if (borders->before[axis] || borders->after[axis])
            return false;
    return true;
}

bool is_reshape(const Operator *op) {
    return op->code == OP_RESHAPE || op->code == OP_EXPAND_DIMS || op->code == OP_SQUEEZE;
}

bool has_unit_axis(const Shape *images, const Shape *sequences, int axis) {
    return images->rank == IMAGE_RANK && sequences->rank == IMAGE_RANK - 1 && images->dims[axis] == 1 &&
           images->dims[BATCH] == sequences->dims[0] && images->dims[CHANNELS] == sequences->dims[2];
}

int added_unit_axis(const Builder *builder, const Operator *op) {
    for (int axis = HEIGHT; axis <= WIDTH && is_reshape(op); axis++)
        if (has_unit_axis(&operator_output(graph_of(builder), op, 0)->shape,
                          &operator_input(graph_of(builder), op, 0)->shape, axis))
            return axis;
    return NO_UNIT_AXIS;
}

Array as_images(Array dense, int unit_axis) {
    if (unit_axis == NO_UNIT_AXIS)
        return dense;
    Array images = array_insert_axis(dense, unit_axis, 1);
    return array_reshape(dense, IMAGE_RANK, images.dims);
}

typedef struct {
    int tensor, unit_axis;
    Borders borders;
    bool has_value; // that any further borders must have
} PadWalk;

// Adds the borders of the PAD that makes the walk's tensor, and moves on to its input.
static bool step_past_pad(const Builder *builder, PadWalk *walk) {
    const Operator *pad = tensor_producer(builder, walk->tensor);
    int unit_axis = walk->unit_axis;
    if (pad && unit_axis == NO_UNIT_AXIS && (unit_axis = added_unit_axis(builder, pad)) != NO_UNIT_AXIS)
        pad = tensor_producer(builder, pad->inputs.items[0]);
    Borders borders;
    if (!pad || (pad->code != OP_PAD && pad->code != OP_PADV2) || !pad_borders(builder, pad, &borders))
        return false;
    const Tensor *input = operator_input(graph_of(builder), pad, 0);
    if (input->is_variable || shape_elements(&input->shape) == 0)
        return false;
    if (!is_empty(&borders)) {
        // The border's value becomes a zero point, and 16-bit data is only known to work with one of 0.
        if ((walk->has_value && borders.value != walk->borders.value) ||
            (input->type == TYPE_INT16 && borders.value != 0))
            return false;
        walk->borders.value = borders.value;
        walk->has_value = true;
    }
    for (int axis = 0; axis < input->shape.rank; axis++) {
        int image_axis = axis + (unit_axis != NO_UNIT_AXIS && axis >= unit_axis);
        walk->borders.before[image_axis] += borders.before[axis];
        walk->borders.after[image_axis] += borders.after[axis];
    }
    walk->tensor = pad->inputs.items[0];
    walk->unit_axis = unit_axis;
    return true;
}

static PaddedImages walk_past_pads(Builder *builder, PadWalk walk) {
    PaddedImages whole = {.images = as_images(tensor_array(builder, walk.tensor), walk.unit_axis)};
    if (!is_enabled(builder->options, SWITCH_FOLD_PAD) || !is_enabled(builder->options, SWITCH_LOWER_PAD))
        return whole;
    while (step_past_pad(builder, &walk))
        ;
    Borders borders = walk.borders;
    PaddedImages padded = {.images = as_images(tensor_array(builder, walk.tensor), walk.unit_axis),
                           .before = {(int32_t)borders.before[HEIGHT], (int32_t)borders.before[WIDTH]},
                           .after = {(int32_t)borders.after[HEIGHT], (int32_t)borders.after[WIDTH]},
                           .value = (int32_t)borders.value};
    if (!has_borders(&padded))
        return whole;
    padded.images.zero_point = whole.images.zero_point;

    Array size = padded.images;
    size.dims[BATCH] = whole.images.dims[BATCH];
    size.dims[CHANNELS] = whole.images.dims[CHANNELS];
    if (array_elements(&size) > array_elements(&padded.images)) {
        Array larger = temporary_array(builder, &size, size.type, size.zero_point);
        const int64_t before[IMAGE_RANK] = {borders.before[BATCH], 0, 0, borders.before[CHANNELS]};
        add_bordered_copy(builder, padded.images, larger, before, borders.value);
        padded.images = larger;
    }
    return padded;
}

PaddedImages read_past_pads(Builder *builder, int tensor) {
    return walk_past_pads(builder, (PadWalk){.tensor = tensor});
}

PaddedImages read_past_pads_of_value(Builder *builder, int tensor, int unit_axis, int32_t value) {
    return walk_past_pads(builder, (PadWalk){tensor, unit_axis, {.value = value}, true});
}
