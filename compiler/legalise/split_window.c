// Any stride and dilation by addressing alone.
//
// Outputs r, r + q, r + 2q... of an axis form a phase, with q times the stride. Where that stride and the dilation
// share a factor g, the phase meets only every g-th input, so a view with g times the address stride divides both by g.
// Some q always works: at worst each phase is a single line, which has no stride at all.
#include "common/base/integers.h"
#include "compiler/ir/filters.h"
#include "compiler/legalise/window.h"

#include <string.h>

enum { MOST_PHASES = 4096 }; // beyond this the commands outweigh any copy that would spare them

static bool steps_fit(const Limits *limits, const Window *window) {
    return window->stride <= limits->stride && window->dilation <= limits->dilation;
}

static bool padding_fits(const Limits *limits, const Window *window) {
    return window->pad_before <= limits->pad_before && window->pad_after <= limits->pad_after;
}

static bool kernel_fits(const Limits *limits, OperationKind kind, const Window *y, const Window *x) {
    return kernel_is_within(limits, kind, window_span(y), window_span(x));
}

static bool length_fits(const Limits *limits, const Part *part, Axis axis) {
    return view_length(&part->input, axis) <= limits->extent && view_length(&part->output, axis) <= limits->extent;
}

bool part_fits_hardware(const Limits *limits, const Part *part) {
    const Window *y = &part->arithmetic.y, *x = &part->arithmetic.x;
    if (is_whole_part(part) || (part->kind == OPERATION_ARGMAX_X && y->taps > 1))
        return false; // no route may reshape those
    return steps_fit(limits, y) && steps_fit(limits, x) && padding_fits(limits, y) && padding_fits(limits, x) &&
           kernel_fits(limits, part->kind, y, x) && length_fits(limits, part, AXIS_Y) &&
           length_fits(limits, part, AXIS_X) && part->input.extent.depth <= limits->extent &&
           part->output.extent.depth <= limits->extent;
}

// The distance between the inputs that `outputs` windows can meet.
static int64_t input_step(int64_t stride, const Window *window, int64_t outputs) {
    return max64(1, greatest_common_divisor(outputs > 1 ? stride : 0, window->taps > 1 ? window->dilation : 0));
}

static int32_t phase_count(const Limits *limits, const Window *window, int32_t outputs) {
    if (steps_fit(limits, window))
        return 1;
    for (int32_t phases = 1; phases < outputs && phases <= window->dilation; phases++) {
        int64_t stride = (int64_t)window->stride * phases, step = input_step(stride, window, outputs);
        if (stride / step <= limits->stride && window->dilation / step <= limits->dilation)
            return phases;
    }
    return outputs;
}

static void skip_unmet_inputs(const Limits *limits, Arena *arena, Part *part, Axis axis) {
    Window *window = part_window(part, axis);
    if (steps_fit(limits, window))
        return;
    int32_t step = (int32_t)input_step(window->stride, window, view_length(&part->output, axis));
    int32_t first = (int32_t)round_up(window->pad_before, step) - window->pad_before;
    int32_t count = (int32_t)divide_up(max64(0, view_length(&part->input, axis) - first), step);
    part->input = view_along(part->input, axis, (Run){count ? first : 0, count, step});
    window->pad_before = (window->pad_before + first) / step;
    window->stride = (int32_t)max64(1, window->stride / step);
    window->dilation = (int32_t)max64(1, window->dilation / step);
    part_tighten(arena, part);
}

static bool add_piece(Builder *builder, Part part);

static bool add_halves(Builder *builder, const Part *part, Axis axis) {
    int32_t outputs = view_length(&part->output, axis), half = outputs / 2;
    return half > 0 && add_piece(builder, part_along(*part, axis, (Run){0, half, 1})) &&
           add_piece(builder, part_along(*part, axis, (Run){half, outputs - half, 1}));
}

static bool add_channel_pieces(Builder *builder, const Part *whole) {
    const Limits *limits = target_limits(builder);
    for (int32_t first = 0; first < whole->output.extent.depth; first += limits->extent) {
        int32_t count = (int32_t)min64(limits->extent, whole->output.extent.depth - first);
        Part part = *whole;
        part.output = view_channels(part.output, first, count);
        if (!reads_all_channels(part.kind))
            part.input = view_channels(part.input, first, count);
        if (part.filter) {
            part.filter = filter_outputs(builder->arena, part.filter, first, count);
            part.scales += first;
        }
        if (!add_piece(builder, part))
            return false;
    }
    return true;
}

// Deals with every limit but those on stride and dilation.
static bool add_piece(Builder *builder, Part part) {
    const Limits *limits = target_limits(builder);
    part_tighten(builder->arena, &part);
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++)
        skip_unmet_inputs(limits, builder->arena, &part, axis);
    if (!kernel_fits(limits, part.kind, &part.arithmetic.y, &part.arithmetic.x)) {
        if (!kernel_fits(limits, part.kind, &part.arithmetic.x, &part.arithmetic.y))
            return false;
        part = part_swapped(builder->arena, part);
    }
    if (!padding_fits(limits, &part.arithmetic.y) || !padding_fits(limits, &part.arithmetic.x)) {
        const Margins limit = {limits->pad_before, limits->pad_after};
        part_store_padding(builder, &part, limit, limit);
    }
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++)
        if (!length_fits(limits, &part, axis))
            return add_halves(builder, &part, axis);
    if (part.output.extent.depth > limits->extent)
        return add_channel_pieces(builder, &part);
    if (!part_fits_hardware(limits, &part))
        return false;
    add_part(builder, &part);
    return true;
}

static Part phase_of(Part part, Axis axis, int32_t phase, int32_t phases) {
    int32_t count = (int32_t)divide_up(view_length(&part.output, axis) - phase, phases);
    return part_along(part, axis, (Run){phase, count, phases});
}

static bool same_but_for_offset(const View *a, const View *b, Axis free_axis) {
    View first = view_along(*a, free_axis, (Run){0, 1, 1});
    int64_t across = free_axis == AXIS_Y ? a->stride_x - b->stride_x : a->stride_y - b->stride_y;
    return a->buffer == b->buffer && across == 0 && memcmp(&first.extent, &b->extent, sizeof(Extent)) == 0;
}

// Makes `next` one more line of `view`, if it lies where that would be.
static bool append_line(const Limits *limits, View *view, const View *next, Axis axis) {
    int64_t *stride = axis == AXIS_Y ? &view->stride_y : &view->stride_x, distance = next->offset - view->offset;
    int32_t *length = extent_along(&view->extent, axis);
    if (!same_but_for_offset(view, next, axis) || *length == limits->extent ||
        (*length > 1 && distance != *length * *stride))
        return false;
    *stride = distance / (*length)++;
    return true;
}

// A sequence leaves one axis free. Phases with the same windows stack along it, into one part.
static bool stack_phase(const Limits *limits, Part *stack, Part *phase) {
    if (stack->kind != phase->kind || stack->filter != phase->filter || stack->scales != phase->scales ||
        memcmp(&stack->arithmetic.y, &phase->arithmetic.y, sizeof(Window)) != 0 ||
        memcmp(&stack->arithmetic.x, &phase->arithmetic.x, sizeof(Window)) != 0)
        return false;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        Part taller = *stack;
        if (part_window(phase, axis)->taps == 1 && append_line(limits, &taller.input, &phase->input, axis) &&
            append_line(limits, &taller.output, &phase->output, axis)) {
            *stack = taller;
            return true;
        }
    }
    return false;
}

bool add_split_window(Builder *builder, const Part *part) {
    const Limits *limits = target_limits(builder);
    int32_t rows = phase_count(limits, &part->arithmetic.y, part->output.extent.height);
    int32_t columns = phase_count(limits, &part->arithmetic.x, part->output.extent.width);
    bool may_stack = (rows == 1 || columns == 1) && (part->arithmetic.y.taps == 1 || part->arithmetic.x.taps == 1);
    if ((int64_t)rows * columns > MOST_PHASES && !may_stack)
        return false;
    __auto_type parts = &builder->program->parts;
    int start = parts->count;
    for (int32_t row = 0; row < rows; row++) {
        for (int32_t column = 0; column < columns; column++) {
            int last = parts->count - 1;
            if (!add_piece(builder, phase_of(phase_of(*part, AXIS_Y, row, rows), AXIS_X, column, columns)))
                return false;
            if (last >= start && parts->count == last + 2 &&
                stack_phase(limits, &parts->items[last], &parts->items[last + 1]))
                parts->count--;
        }
    }
    return true;
}
