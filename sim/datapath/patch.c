#include "sim/datapath/patch.h"

#include <string.h>

enum { PATCH_BYTES = 128 * 1024, OVERRUN_BYTES = 2 * sizeof(Cell) };

static int64_t inputs_for(const Window *window, int64_t outputs) {
    return (outputs - 1) * window->stride + window_span(window);
}

static int32_t outputs_within(const Window *window, int64_t inputs, int32_t wanted) {
    return (int32_t)clamp64((inputs - window_span(window)) / window->stride + 1, 1, wanted);
}

bool patch_start(Task *task, const WindowPlan *plan, int32_t depth, Patch *patch, Error *error) {
    const Operation *operation = task->operation;
    const Window *down = &operation->arithmetic.y, *across = &operation->arithmetic.x;
    Extent outputs = {task->box.extent.height, task->box.extent.width, depth};
    int64_t pixel =
        (int64_t)(reads_all_channels(operation->kind) ? operation->ifm.extent.depth : depth) * plan->patch_bytes;
    if (inputs_for(down, outputs.height) * inputs_for(across, outputs.width) * pixel > PATCH_BYTES) {
        // Windows that overlap must share their inputs even if few of them fit, or copying would outweigh the sums.
        int64_t budget = max64(PATCH_BYTES, 4 * pixel * window_span(down) * window_span(across));
        outputs.width =
            outputs_within(across, budget / pixel / inputs_for(down, min64(outputs.height, 4)), outputs.width);
        outputs.height = outputs_within(down, budget / pixel / inputs_for(across, outputs.width), outputs.height);
    }
    *patch = (Patch){.outputs = outputs, .pixel_bytes = pixel, .row_bytes = inputs_for(across, outputs.width) * pixel};
    size_t size = inputs_for(down, outputs.height) * patch->row_bytes + OVERRUN_BYTES;
    patch->data = scratch_reserve(&task->datapath->patch, size, error);
    return patch->data;
}

static void fill(uint8_t *to, int64_t bytes, int element_bytes, int32_t value) {
    uint16_t half = (uint16_t)value;
    if (element_bytes == 1 || half >> 8 == (half & 0xFF))
        memset(to, half & 0xFF, bytes);
    else
        for (int64_t at = 0; at < bytes; at += sizeof half)
            memcpy(to + at, &half, sizeof half);
}

// Copies columns [x, end) of a row, all counted after upscaling. `channel` is the first.
static void copy_columns(const Task *task, RowCopy *copy, int32_t y, int32_t x, int32_t end, int32_t channel,
                         uint8_t *to) {
    const FeatureMap *ifm = &task->operation->ifm;
    int doubles = copy->doubles;
    for (int32_t stop; x < end; x = stop) {
        stop = (int32_t)min64(end, tile_end(ifm, x >> doubles, ifm->extent.width) << doubles);
        copy->from = element_address(task->regions, ifm, y >> doubles, x >> doubles, channel);
        task->datapath->kernels->copy_row(copy, x & doubles, stop - x, to);
        to += (int64_t)(stop - x) * copy->depth * copy->to_bytes;
    }
}

void patch_fill(const Task *task, const WindowPlan *plan, const Patch *patch, Box outputs) {
    const Operation *operation = task->operation;
    const FeatureMap *ifm = &operation->ifm;
    const Window *down = &operation->arithmetic.y, *across = &operation->arithmetic.x;
    bool convolves = reads_all_channels(operation->kind),
         inserts_zeros = operation->arithmetic.upscale == UPSCALE_ZEROS;
    int32_t padding = operation->kind == OPERATION_MAX_POOL   ? (int32_t)patch_range(ifm).min
                      : operation->kind == OPERATION_MIN_POOL ? (int32_t)patch_range(ifm).max
                                                              : plan->zero;
    RowCopy copy = {
        .region_end = region_end(task->regions, ifm),
        .pixel_pitch = pixel_pitch(ifm),
        .brick_pitch = brick_pitch(ifm),
        .depth = convolves ? ifm->extent.depth : outputs.extent.depth,
        .from_bytes = ifm->element_bytes,
        .to_bytes = plan->patch_bytes,
        .flip = plan->flip,
        .doubles = operation->arithmetic.upscale != UPSCALE_NONE,
    };
    int64_t pixel = patch->pixel_bytes;
    int32_t top = outputs.y * down->stride - down->pad_before, left = outputs.x * across->stride - across->pad_before;
    int32_t bottom = top + (int32_t)inputs_for(down, outputs.extent.height);
    int32_t right = left + (int32_t)inputs_for(across, outputs.extent.width);
    int32_t rows = window_inputs(down, operation->ofm.extent.height);
    int32_t first = (int32_t)clamp64(0, left, right);
    int32_t end = (int32_t)clamp64(window_inputs(across, operation->ofm.extent.width), first, right);

    uint8_t *row = patch->data;
    for (int32_t y = top; y < bottom; y++, row += patch->row_bytes) {
        if (y < 0 || y >= rows) {
            fill(row, (right - left) * pixel, plan->patch_bytes, padding);
            continue;
        }
        uint8_t *inside = row + (first - left) * pixel;
        if (inserts_zeros && y % 2)
            fill(inside, (end - first) * pixel, plan->patch_bytes, plan->zero);
        else
            copy_columns(task, &copy, y, first, end, convolves ? 0 : outputs.c, inside);
        for (int32_t x = first | 1; inserts_zeros && y % 2 == 0 && x < end; x += 2)
            fill(row + (x - left) * pixel, pixel, plan->patch_bytes, plan->zero);
        if (first > left)
            fill(row, (first - left) * pixel, plan->patch_bytes, padding);
        if (right > end)
            fill(row + (end - left) * pixel, (right - end) * pixel, plan->patch_bytes, padding);
    }
}
