#include "compiler/ir/propagator.h"

static const Window *window_along(const Part *part, Axis axis) {
    return axis == AXIS_Y ? &part->arithmetic.y : &part->arithmetic.x;
}

Propagator propagator_of(const Part *part, const View *input, Axis axis) {
    int32_t inputs = lines_of(input->extent, axis), outputs = lines_of(part->output.extent, axis);
    if (is_whole_part(part) || (axis == AXIS_C && reads_all_channels(part->kind)))
        return (Propagator){.span = inputs, .positions = inputs};
    if (axis == AXIS_C || is_elementwise(part->kind))
        return (Propagator){.step = inputs >= outputs, .span = 1, .positions = inputs};
    const Window *window = window_along(part, axis);
    return (Propagator){window->stride, -window->pad_before, window_span(window), window_inputs(window, outputs),
                        part->arithmetic.upscale};
}

int32_t stripe_granule(const Part *part, Axis axis) {
    if (part->on_cpu || is_whole_part(part))
        return 0;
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
