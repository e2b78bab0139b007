#include "compiler/ir/geometry.h"

#include "common/base/integers.h"
#include "compiler/ir/filters.h"

int32_t view_length(const View *view, Axis axis) {
    return lines_of(view->extent, axis);
}

View view_along(View view, Axis axis, Run run) {
    int64_t *stride = axis == AXIS_Y ? &view.stride_y : &view.stride_x;
    view.offset += run.first * *stride;
    if (run.count > 1)
        *stride *= run.step;
    *extent_along(&view.extent, axis) = run.count;
    return view;
}

View view_channels(View view, int32_t first, int32_t count) {
    return view_box(view, (Box){.c = first, .extent = {view.extent.height, view.extent.width, count}});
}

View view_swapped(View view) {
    View swapped = view;
    swapped.stride_y = view.stride_x;
    swapped.stride_x = view.stride_y;
    swapped.extent = (Extent){view.extent.width, view.extent.height, view.extent.depth};
    return swapped;
}

View view_folded(View view, int32_t pixels, int32_t width) {
    view.extent = (Extent){view.extent.height, width, view.extent.depth * pixels};
    view.stride_x = (int64_t)view.extent.depth * type_bytes(view.type);
    return view;
}

bool view_rows_are_dense(const View *view) {
    return view->extent.width == 1 || view->stride_x == (int64_t)view->extent.depth * type_bytes(view->type);
}

View first_image(const Array *images) {
    const int64_t *dims = images->dims + images->rank - 3, *strides = images->strides + images->rank - 3;
    return (View){.buffer = images->buffer,
                  .offset = images->offset,
                  .stride_y = strides[0],
                  .stride_x = strides[1],
                  .extent = {(int32_t)dims[0], (int32_t)dims[1], (int32_t)dims[2]},
                  .type = images->type,
                  .zero_point = images->zero_point};
}

Window *part_window(Part *part, Axis axis) {
    return axis == AXIS_Y ? &part->arithmetic.y : &part->arithmetic.x;
}

Part part_along(Part part, Axis axis, Run outputs) {
    Window *window = part_window(&part, axis);
    window->pad_before -= outputs.first * window->stride;
    window->stride = outputs.count > 1 ? window->stride * outputs.step : 1;
    part.output = view_along(part.output, axis, outputs);
    return part;
}

Part part_swapped(Arena *arena, Part part) {
    Window y = part.arithmetic.y;
    part.arithmetic.y = part.arithmetic.x;
    part.arithmetic.x = y;
    part.input = view_swapped(part.input);
    part.input2 = view_swapped(part.input2);
    part.output = view_swapped(part.output);
    if (part.filter)
        part.filter = filter_swapped(arena, part.filter);
    return part;
}

// False if every tap of every window is padding.
static bool tighten_axis(Arena *arena, Part *part, Axis axis) {
    Window *window = part_window(part, axis);
    int32_t inputs = view_length(&part->input, axis), outputs = view_length(&part->output, axis);
    if (outputs == 1)
        window->stride = 1;
    int64_t last_start = (int64_t)(outputs - 1) * window->stride - window->pad_before;
    int64_t first_tap = divide_up(max64(0, -last_start), window->dilation);
    int64_t end_tap = min64(window->taps, divide_up(max64(0, inputs + window->pad_before), window->dilation));
    if (first_tap >= end_tap || inputs == 0)
        return false;
    if (part->filter)
        part->filter = filter_along(arena, part->filter, axis, (Run){first_tap, end_tap - first_tap, 1});
    window->taps = (int32_t)(end_tap - first_tap);
    window->pad_before -= (int32_t)first_tap * window->dilation;
    if (window->taps == 1)
        window->dilation = 1;

    int32_t skipped = (int32_t)max64(0, -window->pad_before);
    window->pad_before += skipped;
    window->pad_after = 0;
    int32_t covered = window_inputs(window, outputs), used = (int32_t)min64(covered, inputs - skipped);
    window->pad_after = covered - used;
    part->input = view_along(part->input, axis, (Run){skipped, used, 1});
    return true;
}

// Only the bias is left. The hardware still needs something to read, so every window gets the input's first pixel.
static void read_nothing(Arena *arena, Part *part) {
    Extent extent = part->output.extent;
    extent.depth = part->kind == OPERATION_CONV ? 1 : extent.depth;
    part->input.extent = extent;
    part->input.stride_y = part->input.stride_x = 0;
    part->arithmetic.y = part->arithmetic.x = ONE_TAP;
    part->filter = filter_of_value(arena, (Filter){part->output.extent.depth, 1, 1, 1, NULL}, 0);
}

void part_tighten(Arena *arena, Part *part) {
    if (!tighten_axis(arena, part, AXIS_Y) || !tighten_axis(arena, part, AXIS_X))
        read_nothing(arena, part);
}

bool part_is_padded(const Part *part) {
    const Window *y = &part->arithmetic.y, *x = &part->arithmetic.x;
    return y->pad_before > 0 || y->pad_after > 0 || x->pad_before > 0 || x->pad_after > 0;
}

void repeat_for_batch(Builder *builder, Checkpoint start, const Array *inputs, const Array *outputs) {
    repeat_for_pairs(builder, start, inputs, inputs, outputs);
}

bool can_repeat_for_pairs(const Builder *builder, const Array *inputs, const Array *weights) {
    return !builder->program->buffers.items[weights->buffer].constant &&
           (inputs->buffer != weights->buffer || inputs->strides[0] == weights->strides[0]);
}

void repeat_for_pairs(Builder *builder, Checkpoint start, const Array *inputs, const Array *weights,
                      const Array *outputs) {
    Program *program = builder->program;
    Checkpoint end = builder_checkpoint(builder);
    int *renamed = NEW_ARRAY(builder->arena, int, end.buffers - start.buffers);
    for (int64_t image = 1; image < outputs->dims[0]; image++) {
        for (int i = start.buffers; i < end.buffers; i++) {
            Buffer buffer = program->buffers.items[i];
            renamed[i - start.buffers] = buffer.constant ? i : add_buffer(builder, buffer.name, buffer.bytes);
        }
        for (int i = start.parts; i < end.parts; i++) {
            Part part = program->parts.items[i];
            for (PartOperand operand = 0; operand < PART_OPERANDS; operand++) {
                View *view = part_view(&part, operand);
                if (view->buffer >= start.buffers)
                    view->buffer = renamed[view->buffer - start.buffers];
                else if (view->buffer == inputs->buffer)
                    view->offset += image * inputs->strides[0];
                else if (view->buffer == weights->buffer)
                    view->offset += image * weights->strides[0];
                else if (view->buffer == outputs->buffer)
                    view->offset += image * outputs->strides[0];
            }
            add_part(builder, &part);
        }
    }
}
