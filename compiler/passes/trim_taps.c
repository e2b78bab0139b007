// trim-taps: drops the outer rows and columns of a filter that are zero in every channel. Exporters add them to turn
// uneven padding into SAME, and pruning leaves them.
#include "compiler/ir/filters.h"
#include "compiler/ir/rewriting.h"
#include "compiler/legalise/window.h"
#include "compiler/passes/optimisations.h"

static bool line_is_zero(const Filter *filter, Axis axis, int32_t line) {
    for (int32_t output = 0; output < filter->outputs; output++) {
        for (int32_t across = 0; across < (axis == AXIS_Y ? filter->width : filter->height); across++) {
            const int16_t *tap = filter->weights + (axis == AXIS_Y ? filter_index(filter, output, line, across)
                                                                   : filter_index(filter, output, across, line));
            for (int32_t i = 0; i < filter->inputs; i++)
                if (tap[i])
                    return false;
        }
    }
    return true;
}

static bool trim_part(Builder *builder, const Part *original, const void *context) {
    (void)context;
    if (!original->filter || original->arithmetic.upscale != UPSCALE_NONE)
        return false;
    Part part = *original;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        Window *window = part_window(&part, axis);
        int32_t first = 0, end = window->taps;
        while (first + 1 < end && line_is_zero(part.filter, axis, first))
            first++;
        while (first + 1 < end && line_is_zero(part.filter, axis, end - 1))
            end--;
        part.filter = filter_along(builder->arena, part.filter, axis, (Run){first, end - first, 1});
        window->taps = end - first;
        window->pad_before -= first * window->dilation;
    }
    return part.filter != original->filter && add_window(builder, &part);
}

bool trim_taps(Builder *builder) {
    return rewrite_parts(builder, trim_part, NULL);
}
