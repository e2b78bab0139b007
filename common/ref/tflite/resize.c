// Image resizing. The output's shape gives the new size.
#include "common/ref/tflite/rearrange.h"
#include "common/ref/tflite/scalars.h"

#include <math.h>

// One axis. The input is `from / to` times as long as the output, between their corner pixels if those are aligned.
typedef struct {
    int64_t size, from, to;
} ResizeAxis;

static ResizeAxis resize_axis(const Call *call, int axis) {
    int64_t from = dimension(call->inputs[0], axis), to = dimension(call->outputs[0], axis);
    int corners = call->op->options.align_corners && to > 1;
    return (ResizeAxis){from, from - corners, to - corners};
}

static bool has_image_shapes(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    if (input.tensor->shape.rank != 4 || output.tensor->shape.rank != 4 || element_count(input) == 0 ||
        dimension(input, 0) != dimension(output, 0) || dimension(input, 3) != dimension(output, 3))
        return FAIL(call->error, "its input and output must be images with the same batches and channels");
    return true;
}

bool run_resize_nearest(const Call *call) {
    const Options *options = &call->op->options;
    Operand input = call->inputs[0], output = call->outputs[0];
    Rearrangement plan = {0};
    if (!has_image_shapes(call) || !add_stepped_axis(call, &plan, input, 0, 0, 1, dimension(input, 0)))
        return false;
    for (int axis = 1; axis <= 2; axis++) {
        ResizeAxis resized = resize_axis(call, axis);
        int64_t *offsets = add_axis(call, &plan, dimension(output, axis));
        if (!offsets)
            return false;
        for (int i = 0; i < dimension(output, axis); i++) {
            float at =
                ((float)i + (options->half_pixel_centers ? 0.5F : 0)) * ((float)resized.from / (float)resized.to);
            int64_t index = (int64_t)(options->align_corners ? roundf(at) : floorf(at));
            offsets[i] = min64(index, resized.size - 1) * axis_stride(input, axis);
        }
    }
    return add_stepped_axis(call, &plan, input, 3, 0, 1, dimension(input, 3)) &&
           rearrange(call, &plan, input, output, NULL);
}

static Neighbours neighbours(const Call *call, ResizeAxis resized, int64_t index, bool in_floats) {
    bool centred = call->op->options.half_pixel_centers;
    Neighbours result;
    if (in_floats) {
        float step = (float)resized.from / (float)resized.to;
        float at = centred ? ((float)index + 0.5F) * step - 0.5F : (float)index * step;
        result = (Neighbours){.first = max64((int64_t)floorf(at), 0), .second = (int64_t)ceilf(at)};
        result.real_weight = at - (float)result.first;
    } else {
        int64_t step = (RESIZE_UNIT * resized.from + resized.to / 2) / resized.to;
        int64_t at = index * step + (centred ? step / 2 - RESIZE_UNIT / 2 : 0);
        result = (Neighbours){.first = max64(at / RESIZE_UNIT, 0), .second = (at + RESIZE_UNIT - 1) / RESIZE_UNIT};
        result.weight = at - RESIZE_UNIT * result.first;
    }
    // The rounded step can carry a long axis past its end.
    result.first = min64(result.first, resized.size - 1);
    result.second = min64(result.second, resized.size - 1);
    return result;
}

Neighbours bilinear_neighbours(const Call *call, int axis, int64_t index) {
    return neighbours(call, resize_axis(call, axis), index, call->outputs[0].tensor->type == TYPE_UINT8);
}

// The corners are in the order top left, bottom left, top right, bottom right.
static float real_blend(const float corners[4], float down, float right) {
    return corners[0] * (1 - down) * (1 - right) + corners[1] * down * (1 - right) + corners[2] * (1 - down) * right +
           corners[3] * down * right;
}

static void blend_pixel(const Call *call, int64_t batch, Neighbours y, Neighbours x, int64_t at) {
    Operand input = call->inputs[0], output = call->outputs[0];
    int64_t height = dimension(input, 1), width = dimension(input, 2), depth = dimension(input, 3), starts[4];
    for (int n = 0; n < 4; n++)
        starts[n] = ((batch * height + (n % 2 ? y.second : y.first)) * width + (n / 2 ? x.second : x.first)) * depth;
    for (int64_t c = 0; c < depth; c++) {
        float reals[4];
        int64_t sum = 0;
        for (int n = 0; n < 4; n++) {
            int64_t value = is_real(input) ? 0 : integer_at(input, starts[n] + c);
            reals[n] = is_real(input) ? ((const float *)input.data)[starts[n] + c] : (float)value;
            sum += value * (n % 2 ? y.weight : RESIZE_UNIT - y.weight) * (n / 2 ? x.weight : RESIZE_UNIT - x.weight);
        }
        if (is_real(input))
            ((float *)output.data)[at + c] = real_blend(reals, y.real_weight, x.real_weight);
        else if (input.tensor->type == TYPE_UINT8)
            ((uint8_t *)output.data)[at + c] = (uint8_t)(int)(real_blend(reals, y.real_weight, x.real_weight) + 0.5F);
        else
            integer_store(output.data, output.tensor->type, at + c,
                          rounded_quotient(sum, (int64_t)RESIZE_UNIT * RESIZE_UNIT));
    }
}

bool run_resize_bilinear(const Call *call) {
    if (!has_image_shapes(call))
        return false;
    Operand output = call->outputs[0];
    bool in_floats = is_real(output) || output.tensor->type == TYPE_UINT8;
    ResizeAxis down = resize_axis(call, 1), across = resize_axis(call, 2);
    int64_t at = 0;
    for (int batch = 0; batch < dimension(output, 0); batch++)
        for (int y = 0; y < dimension(output, 1); y++) {
            Neighbours rows = neighbours(call, down, y, in_floats);
            for (int x = 0; x < dimension(output, 2); x++, at += dimension(output, 3))
                blend_pixel(call, batch, rows, neighbours(call, across, x, in_floats), at);
        }
    return true;
}
