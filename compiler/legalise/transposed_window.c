#include "common/base/integers.h"
#include "compiler/ir/filters.h"
#include "compiler/legalise/window.h"

// A transposed convolution adds input i times tap k to output i*stride + k - pad. So the outputs of one remainder
// modulo the stride meet only the taps of one remainder, and those, reversed, are an ordinary convolution's. Unlike
// inserting zeros between the inputs, this multiplies nothing by zero.
static void select_phase(Arena *arena, Part *part, Axis axis, Window forward, int32_t phase) {
    int32_t first_tap = ((phase + forward.pad_before) % forward.stride + forward.stride) % forward.stride;
    int32_t taps = (int32_t)divide_up(max64(0, forward.taps - first_tap), forward.stride);
    int32_t outputs = (int32_t)divide_up(view_length(&part->output, axis) - phase, forward.stride);
    part->output = view_along(part->output, axis, (Run){phase, outputs, forward.stride});
    Window *window = part_window(part, axis);
    if (taps == 0) {
        window->pad_before = outputs; // every window is padding, which leaves the bias
        return;
    }
    Run reversed = {first_tap + (taps - 1) * forward.stride, taps, -forward.stride};
    part->filter = filter_along(arena, part->filter, axis, reversed);
    window->taps = taps;
    window->pad_before = taps - 1 - (phase + forward.pad_before - first_tap) / forward.stride;
}

bool add_transposed_window(Builder *builder, const Part *whole, Window y, Window x) {
    for (int32_t row = 0; row < min64(y.stride, whole->output.extent.height); row++) {
        for (int32_t column = 0; column < min64(x.stride, whole->output.extent.width); column++) {
            Part part = *whole;
            select_phase(builder->arena, &part, AXIS_Y, y, row);
            select_phase(builder->arena, &part, AXIS_X, x, column);
            if (!add_window(builder, &part))
                return false;
        }
    }
    return true;
}
