// The route for windows that addressing alone serves badly or not at all: copy each window's taps side by side.
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/window.h"

Array gather_taps(Builder *builder, const Part *part) {
    Part padded = *part;
    part_store_padding(builder, &padded, (Margins){0}, (Margins){0});
    const View *input = &padded.input;
    const Window *y = &part->arithmetic.y, *x = &part->arithmetic.x;
    Array taps = {
        .buffer = input->buffer,
        .offset = input->offset,
        .type = input->type,
        .zero_point = input->zero_point,
        .rank = 5,
        .dims = {part->output.extent.height, part->output.extent.width, y->taps, x->taps, input->extent.depth},
        .strides = {input->stride_y * y->stride, input->stride_x * x->stride, input->stride_y * y->dilation,
                    input->stride_x * x->dilation, type_bytes(input->type)}};
    Array gathered = temporary_array(builder, &taps, taps.type, taps.zero_point);
    add_copy(builder, taps, gathered);
    return gathered;
}

// A convolution's taps become input channels.
static bool add_gathered_convolution(Builder *builder, Part part, Array taps) {
    int64_t depth = taps.dims[2] * taps.dims[3] * taps.dims[4];
    Array pixels = array_reshape(taps, 3, (int64_t[]){taps.dims[0], taps.dims[1], depth});
    Filter filter = {part.filter->outputs, 1, 1, (int32_t)depth, part.filter->weights};
    part.input = first_image(&pixels);
    part.filter = arena_copy(builder->arena, &filter, sizeof filter);
    return add_split_window(builder, &part);
}

// The other kinds see a column of taps for each output pixel.
static bool add_gathered_columns(Builder *builder, Part part, Array taps) {
    int32_t count = (int32_t)(taps.dims[2] * taps.dims[3]);
    View output = part.output;
    if (output.stride_y == output.stride_x * output.extent.width)
        output.extent = (Extent){1, output.extent.height * output.extent.width, output.extent.depth};
    Array rows = array_reshape(taps, 4, (int64_t[]){output.extent.height, output.extent.width, count, taps.dims[4]});
    part.arithmetic.y.taps = count;
    if (part.filter) {
        Filter filter = {part.filter->outputs, count, 1, 1, part.filter->weights};
        part.filter = arena_copy(builder->arena, &filter, sizeof filter);
    }
    for (int32_t row = 0; row < output.extent.height; row++) {
        part.input = view_swapped(first_image(&rows));
        part.input.offset += row * rows.strides[0];
        part.output = view_along(output, AXIS_Y, (Run){row, 1, 1});
        if (!add_split_window(builder, &part))
            return false;
    }
    return true;
}

bool can_gather_taps(const Part *part) {
    Extent outputs = part->output.extent;
    double taps = (double)part->arithmetic.y.taps * part->arithmetic.x.taps;
    return taps * outputs.height * outputs.width * part->input.extent.depth * type_bytes(part->input.type) <= INT32_MAX;
}

bool add_gathered_window(Builder *builder, const Part *part) {
    if (!can_gather_taps(part))
        return false;
    Array gathered = gather_taps(builder, part);
    Part plain = *part;
    plain.arithmetic.y = plain.arithmetic.x = ONE_TAP;
    return part->kind == OPERATION_CONV ? add_gathered_convolution(builder, plain, gathered)
                                        : add_gathered_columns(builder, plain, gathered);
}
