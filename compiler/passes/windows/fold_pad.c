// fold-pad: a window reads the input of the PAD before it and leaves the borders to the hardware. Each reader decides
// for itself, and a PAD that nobody reads any more is dropped.
#include "compiler/passes/windows/pad.h"

enum { BATCH, HEIGHT, WIDTH, CHANNELS, IMAGE_RANK };

static bool is_empty(const Borders *borders) {
    for (int axis = 0; axis < IMAGE_RANK; axis++)
        if (borders->before[axis] || borders->after[axis])
            return false;
    return true;
}

// Adds the borders of the PAD that makes `*tensor` to `total`, and moves on to its input.
static bool step_past_pad(const Builder *builder, int *tensor, Borders *total) {
    const Operator *pad = tensor_producer(builder, *tensor);
    Borders borders;
    if (!pad || (pad->code != OP_PAD && pad->code != OP_PADV2) || !pad_borders(builder, pad, &borders))
        return false;
    const Tensor *input = operator_input(builder->graph, pad, 0);
    if (input->is_variable || shape_elements(&input->shape) == 0)
        return false;
    if (!is_empty(&borders)) {
        // The border's value becomes a zero point, and 16-bit data is only known to work with one of 0.
        if ((!is_empty(total) && borders.value != total->value) || (input->type == TYPE_INT16 && borders.value != 0))
            return false;
        total->value = borders.value;
    }
    for (int axis = 0; axis < IMAGE_RANK; axis++) {
        total->before[axis] += borders.before[axis];
        total->after[axis] += borders.after[axis];
    }
    *tensor = pad->inputs.items[0];
    return true;
}

PaddedImages read_past_pads(Builder *builder, int tensor) {
    PaddedImages whole = {.images = tensor_array(builder, tensor)};
    if (!pass_enabled(builder->options, "fold-pad") || !pass_enabled(builder->options, "lower-pad"))
        return whole;
    Borders borders = {0};
    int source = tensor;
    while (step_past_pad(builder, &source, &borders))
        ;
    PaddedImages padded = {.images = tensor_array(builder, source),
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
