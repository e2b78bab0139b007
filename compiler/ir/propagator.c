#include "compiler/ir/propagator.h"

static const Window *window_along(const Part *part, Axis axis) {
    return axis == AXIS_Y ? &part->arithmetic.y : &part->arithmetic.x;
}

// An output row lies between two input rows.
static Propagator resize_rows(const Part *part) {
    const ResizeRatio *ratio = &part->arithmetic.resize_y;
    return (Propagator){ratio->denominator, ratio->offset, 2, part->input.extent.height, .divisor = ratio->numerator};
}

// Of a part that cannot be reshaped. A resize's stripe must start within its input.
static bool can_cut_rows(const Part *part) {
    if (!is_resize(part->kind))
        return part->arrangement == STORE_HCW || part->arrangement == STORE_REVERSED_C;
    Propagator rows = resize_rows(part);
    return first_position(&rows, part->output.extent.height - 1) < rows.positions;
}

Propagator propagator_of(const Part *part, const View *input, Axis axis) {
    int32_t inputs = lines_of(input->extent, axis), outputs = lines_of(part->output.extent, axis);
    if (is_whole_part(part) && axis == AXIS_Y && can_cut_rows(part))
        return is_resize(part->kind) ? resize_rows(part) : (Propagator){.step = 1, .span = 1, .positions = inputs};
    if (is_whole_part(part) || (axis == AXIS_C && reads_all_channels(part->kind)))
        return (Propagator){.span = inputs, .positions = inputs};
    if (axis == AXIS_C || is_elementwise(part->kind))
        return (Propagator){.step = inputs >= outputs, .span = 1, .positions = inputs};
    const Window *window = window_along(part, axis);
    return (Propagator){window->stride, -window->pad_before, window_span(window), window_inputs(window, outputs),
                        .upscale = part->arithmetic.upscale};
}

int32_t stripe_granule(const Part *part, Axis axis) {
    if (part->is_opaque || is_whole_part(part))
        return !part->is_opaque && axis == AXIS_Y && can_cut_rows(part);
    if (axis == AXIS_C)
        return part->kind == OPERATION_REDUCE_SUM ? 0 : BRICK_DEPTH;
    if (is_elementwise(part->kind))
        return 1;
    // Each stripe has to read at least one stored line.
    const Window *window = window_along(part, axis);
    bool inserts_zeros = part->arithmetic.upscale == UPSCALE_ZEROS;
    int32_t reach = window_span(window) - inserts_zeros;
    if (window->pad_before >= reach || window->pad_after >= reach)
        return 0;
    if (part->arithmetic.upscale == UPSCALE_NEAREST)
        return window->pad_before % 2 ? 0 : 2;
    return 1;
}
