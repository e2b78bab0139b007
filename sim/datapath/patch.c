#include "sim/datapath/patch.h"

#include "common/isa/jobs.h"

#include <string.h>

enum { PATCH_BYTES = 128 * 1024, OVERRUN_BYTES = 2 * sizeof(Cell) };
enum { MAX_PATCH_DEPTH = 512 }; // where channels are independent

static int64_t inputs_for(const Window *window, int64_t outputs) {
    return (outputs - 1) * window->stride + window_span(window);
}

static int32_t outputs_within(const Window *window, int64_t inputs, int32_t wanted) {
    return (int32_t)clamp64((inputs - window_span(window)) / window->stride + 1, 1, wanted);
}

static void plan_copy(const Task *task, const WindowPlan *plan, Patch *patch) {
    const Operation *operation = task->operation;
    const FeatureMap *ifm = &operation->ifm;
    patch->zero = plan->zero;
    patch->padding = operation->kind == OPERATION_MAX_POOL   ? (int32_t)patch_range(ifm).min
                     : operation->kind == OPERATION_MIN_POOL ? (int32_t)patch_range(ifm).max
                                                             : plan->zero;
    patch->copy = (PixelCopy){
        .region_end = region_end(task->regions, ifm),
        .row_pitch = ifm->stride_y,
        .pixel_pitch = pixel_pitch(ifm),
        .brick_pitch = brick_pitch(ifm),
        .to_row_pitch = patch->row_bytes,
        .to_pixel_pitch = patch->pixel_bytes,
        .from_bytes = ifm->element_bytes,
        .to_bytes = plan->patch_bytes,
        .flip = plan->flip,
        .doubles = operation->arithmetic.upscale != UPSCALE_NONE,
    };
}

bool patch_start(Task *task, const WindowPlan *plan, Patch *patch, Error *error) {
    const Operation *operation = task->operation;
    const Window *down = &operation->arithmetic.y, *across = &operation->arithmetic.x;
    bool convolves = reads_all_channels(operation->kind);
    Extent outputs = task->box.extent;
    outputs.depth = convolves ? outputs.depth : (int32_t)min64(outputs.depth, MAX_PATCH_DEPTH);
    // Where a cell is loaded whole, it should lie within a line of the host's cache.
    int64_t depth = convolves ? operation->ifm.extent.depth : outputs.depth;
    int64_t pixel = (convolves || depth < LANES ? depth : round_up(depth, LANES)) * plan->patch_bytes;
    if (inputs_for(down, outputs.height) * inputs_for(across, outputs.width) * pixel > PATCH_BYTES) {
        // Windows that overlap must share their inputs even if few of them fit, or copying would outweigh the sums.
        int64_t budget = max64(PATCH_BYTES, 4 * pixel * window_span(down) * window_span(across));
        outputs.width =
            outputs_within(across, budget / pixel / inputs_for(down, min64(outputs.height, 4)), outputs.width);
        outputs.height = outputs_within(down, budget / pixel / inputs_for(across, outputs.width), outputs.height);
    }
    patch->outputs = outputs;
    patch->pixel_bytes = pixel;
    patch->row_bytes = inputs_for(across, outputs.width) * pixel;
    plan_copy(task, plan, patch);
    size_t size = inputs_for(down, outputs.height) * patch->row_bytes + OVERRUN_BYTES;
    uint8_t *memory = scratch_reserve(task->datapath, &task->datapath->patch, size + sizeof(Cell), error);
    patch->data = memory ? memory + -(uintptr_t)memory % sizeof(Cell) : NULL;
    return memory;
}

static inline void fill(const Patch *patch, uint8_t *to, int64_t pixels, int32_t value) {
    typedef uint16_t Halves __attribute__((vector_size(16)));
    const Halves halves = (Halves){0} + (uint16_t)(patch->copy.to_bytes == 1 ? (uint8_t)value * 0x101 : value);
    const int64_t bytes = pixels * patch->pixel_bytes, step = sizeof halves;
    if (bytes < step) {
        uint64_t four = halves[0] * UINT64_C(0x0001000100010001);
        store_few_bytes(to, four, four, (int)bytes);
        return;
    }
    for (int64_t at = 0; at < bytes - step; at += step)
        memcpy(to + at, &halves, sizeof halves);
    memcpy(to + bytes - step, &halves, sizeof halves);
}

// Rows or columns [first, end), counted after upscaling.
typedef struct {
    int32_t first, end;
} PatchLines;

// Copies as many of the rows as are evenly spaced and can go at once, and returns how many that is.
static int32_t copy_rows(const Task *task, const Patch *patch, PatchLines rows, PatchLines columns, Range channels,
                         uint8_t *to) {
    const FeatureMap *ifm = &task->operation->ifm;
    int doubles = patch->copy.doubles;
    int32_t height = columns.first < ifm->width0 ? ifm->height0 : ifm->height1;
    int32_t count = (rows.first < height && height < rows.end ? height : rows.end) - rows.first;
    if (doubles || tile_end(ifm, columns.first, columns.end) < columns.end) // each copy runs over its end
        count = 1;
    for (int32_t x = columns.first, stop; x < columns.end; x = stop) {
        stop = (int32_t)min64(columns.end, tile_end(ifm, x >> doubles, ifm->extent.width) << doubles);
        task->datapath->kernels->copy_pixels(
            &patch->copy, element_address(task->regions, ifm, rows.first >> doubles, x >> doubles, channels.first),
            x & doubles, (Extent){count, stop - x, channels.count}, to + (x - columns.first) * patch->pixel_bytes);
    }
    return count;
}

// `to` is where the first of the rows and columns goes.
static void insert_zeros(const Patch *patch, PatchLines rows, PatchLines columns, uint8_t *to) {
    for (int32_t y = rows.first; y < rows.end; y++, to += patch->row_bytes)
        if (y % 2)
            fill(patch, to, columns.end - columns.first, patch->zero);
        else
            for (int32_t x = columns.first | 1; x < columns.end; x += 2)
                fill(patch, to + (x - columns.first) * patch->pixel_bytes, 1, patch->zero);
}

static PatchLines lines_read(const Window *window, int32_t first_output, int32_t outputs) {
    int32_t first = first_output * window->stride - window->pad_before;
    return (PatchLines){first, first + (int32_t)inputs_for(window, outputs)};
}

static PatchLines without_padding(PatchLines lines, const Window *window, int32_t all_outputs) {
    int32_t first = (int32_t)clamp64(0, lines.first, lines.end);
    return (PatchLines){first, (int32_t)clamp64(window_inputs(window, all_outputs), first, lines.end)};
}

void patch_fill(const Task *task, const Patch *patch, Box outputs) {
    const Operation *operation = task->operation;
    const Window *down = &operation->arithmetic.y, *across = &operation->arithmetic.x;
    const PatchLines all_rows = lines_read(down, outputs.y, outputs.extent.height),
                     all_columns = lines_read(across, outputs.x, outputs.extent.width);
    const PatchLines rows = without_padding(all_rows, down, operation->ofm.extent.height),
                     columns = without_padding(all_columns, across, operation->ofm.extent.width);
    const Range channels = reads_all_channels(operation->kind) ? (Range){0, operation->ifm.extent.depth}
                                                               : (Range){outputs.c, outputs.extent.depth};
    const int32_t left = columns.first - all_columns.first, right = all_columns.end - columns.end;
    uint8_t *inside = patch->data + (rows.first - all_rows.first) * patch->row_bytes + left * patch->pixel_bytes;
    for (int32_t y = rows.first; y < rows.end;)
        y += copy_rows(task, patch, (PatchLines){y, rows.end}, columns, channels,
                       inside + (y - rows.first) * patch->row_bytes);
    if (operation->arithmetic.upscale == UPSCALE_ZEROS)
        insert_zeros(patch, rows, columns, inside);
    if (!is_padded(&operation->arithmetic))
        return;
    uint8_t *row = patch->data;
    for (int32_t y = all_rows.first; y < all_rows.end; y++, row += patch->row_bytes) {
        if (y < rows.first || y >= rows.end) {
            fill(patch, row, all_columns.end - all_columns.first, patch->padding);
            continue;
        }
        if (left > 0)
            fill(patch, row, left, patch->padding);
        if (right > 0)
            fill(patch, row + (columns.end - all_columns.first) * patch->pixel_bytes, right, patch->padding);
    }
}
