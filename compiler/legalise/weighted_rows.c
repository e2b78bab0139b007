// A product with a constant matrix: each row is a pixel of a 1x1 convolution.
#include "common/base/integers.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/window.h"

static View rows_view(const Array *matrix, int32_t width) {
    return (View){.buffer = matrix->buffer,
                  .offset = matrix->offset,
                  .stride_y = matrix->strides[0] * width,
                  .stride_x = matrix->strides[0],
                  .extent = {(int32_t)(matrix->dims[0] / width), width, (int32_t)matrix->dims[1]},
                  .type = matrix->type,
                  .zero_point = matrix->zero_point};
}

// A row deeper than the hardware allows becomes a window over several shallower pixels.
static bool add_deep_rows(Builder *builder, Part part) {
    int32_t depth = part.input.extent.depth, taps = (int32_t)divide_up(depth, target_limits(builder)->extent);
    while (depth % taps)
        taps++;
    Filter filter = {part.filter->outputs, 1, taps, depth / taps, part.filter->weights};
    part.filter = arena_copy(builder->arena, &filter, sizeof filter);
    part.input = view_swapped(part.input);
    part.output = view_swapped(part.output);
    part.input.extent = (Extent){part.input.extent.height, taps, filter.inputs};
    part.input.stride_x = (int64_t)filter.inputs * type_bytes(part.input.type);
    part.arithmetic.x.taps = taps;
    return add_window(builder, &part);
}

typedef struct {
    Part part;
    Array rows, output;
    int32_t own_width; // of the feature map that the rows came as
} RowsJob;

// The weights are read again for every block, and blocks have a largest width, so many rows do better as a rectangle.
static bool rows_route(Builder *builder, const void *job, int variant) {
    const RowsJob *rows = job;
    int32_t count = (int32_t)rows->rows.dims[0], width = rows->own_width;
    if (variant > 0) {
        width = target_limits(builder)->block.width >> (variant - 1);
        while (count % width)
            width--;
    }
    Part part = rows->part;
    part.input = rows_view(&rows->rows, width);
    part.output = rows_view(&rows->output, width);
    return add_window(builder, &part);
}

bool add_weighted_rows(Builder *builder, const Part *model, Array rows, Array output, int32_t own_width) {
    int32_t count = (int32_t)rows.dims[0];
    RowsJob job = {*model, rows, output, own_width};
    if (rows.dims[1] > target_limits(builder)->extent) {
        job.part.input = rows_view(&rows, count);
        job.part.output = rows_view(&output, count);
        return add_deep_rows(builder, job.part);
    }
    return count == 1 ? rows_route(builder, &job, 0) : add_cheapest(builder, rows_route, &job, 4);
}
