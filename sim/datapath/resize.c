// Resizes with vector kernels: a batch of pixels at a time, and for each brick one pass for each of their taps.
#include "common/isa/jobs.h"
#include "sim/datapath/results.h"

static ResizePosition row_position(const Operation *operation, int32_t y) {
    return resize_position(operation->arithmetic.resize_y, y, operation->ifm.extent.height);
}

static ResizePosition column_position(const Operation *operation, int32_t x) {
    return resize_position(operation->arithmetic.resize_x, x, operation->ifm.extent.width);
}

static inline int taps_between(const Operation *operation, ResizePosition row, ResizePosition column,
                               ResizeTap taps[RESIZE_TAPS]) {
    const ResizeRatio down = operation->arithmetic.resize_y, across = operation->arithmetic.resize_x;
    if (operation->kind != OPERATION_RESIZE_BILINEAR) {
        bool rounds = operation->kind == OPERATION_RESIZE_NEAREST;
        taps[0] = (ResizeTap){rounds && 2 * row.fraction >= down.numerator ? row.after : row.before,
                              rounds && 2 * column.fraction >= across.numerator ? column.after : column.before, 1};
        return 1;
    }
    UNROLLED for (int i = 0; i < RESIZE_TAPS; i++) {
        bool is_lower = i & 2, is_right = i & 1;
        taps[i] = (ResizeTap){is_lower ? row.after : row.before, is_right ? column.after : column.before,
                              (is_lower ? row.fraction : down.numerator - row.fraction) *
                                  (is_right ? column.fraction : across.numerator - column.fraction)};
    }
    return RESIZE_TAPS;
}

int resize_taps(const Operation *operation, int32_t y, int32_t x, ResizeTap taps[RESIZE_TAPS]) {
    return taps_between(operation, row_position(operation, y), column_position(operation, x), taps);
}

static int64_t sum_bound(const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    bool blends = operation->kind == OPERATION_RESIZE_BILINEAR;
    return largest_input(&operation->ifm) *
           (blends ? arithmetic->resize_y.numerator * arithmetic->resize_x.numerator : 1);
}

bool can_run_resize(const Operation *operation) {
    return is_resize(operation->kind) && operation->ifm.element_bytes < 4 && sum_bound(operation) <= INT32_MAX;
}

typedef struct {
    int count, taps;
    uint8_t *inputs[RESIZE_TAPS][BATCH_CELLS];
    int32_t weights[RESIZE_TAPS][BATCH_CELLS];
} ResizeBatch;

static void run_brick(const Task *task, const ResizeBatch *pixels, const BrickScale *scale, int32_t channel) {
    const FeatureMap *ifm = &task->operation->ifm;
    const Kernels *kernels = task->datapath->kernels;
    Batch *batch = task->datapath->batch;
    Source source = {batch->inputs[0], region_end(task->regions, ifm), ifm->element_bytes,
                     ifm->is_signed,   .zero_point = ifm->zero_point,  .factor = 1};
    Cell *sums = batch->sums[0], *loaded = batch->sums[1];
    kernels->fill(0, pixels->count, sums);
    for (int tap = 0; tap < pixels->taps; tap++) {
        for (int i = 0; i < pixels->count; i++)
            batch->inputs[0][i] = pixels->inputs[tap][i] + channel / LANES * brick_pitch(ifm);
        kernels->load(&source, pixels->count, loaded);
        kernels->add_weighted(sums, loaded, pixels->weights[tap], pixels->count);
    }
    store_sums(task, scale, sums, pixels->count,
               &(Destination){batch->outputs, channel / LANES * brick_pitch(&task->operation->ofm),
                              (int)min64(LANES, task->box.c + task->box.extent.depth - channel)});
}

static void run_batch(const Task *task, ResizeBatch *pixels, const BrickScale *scale) {
    for (int32_t channel = task->box.c; channel < task->box.c + task->box.extent.depth; channel += LANES)
        run_brick(task, pixels, scale, channel);
    pixels->count = 0;
}

// Every row of up to BATCH_CELLS columns, whose positions are worked out once.
static void run_columns(const Task *task, int32_t first, int count, ResizeBatch *pixels, const BrickScale *scale) {
    const Operation *operation = task->operation;
    ResizePosition columns[BATCH_CELLS];
    for (int i = 0; i < count; i++)
        columns[i] = column_position(operation, first + i);
    for (int32_t y = task->box.y; y < task->box.y + task->box.extent.height; y++) {
        ResizePosition row = row_position(operation, y);
        for (int i = 0; i < count; i++) {
            ResizeTap taps[RESIZE_TAPS];
            pixels->taps = taps_between(operation, row, columns[i], taps);
            for (int tap = 0; tap < pixels->taps; tap++) {
                pixels->inputs[tap][pixels->count] =
                    element_address(task->regions, &operation->ifm, taps[tap].y, taps[tap].x, 0);
                pixels->weights[tap][pixels->count] = taps[tap].weight;
            }
            task->datapath->batch->outputs[pixels->count++] =
                element_address(task->regions, &operation->ofm, y, first + i, 0);
            if (pixels->count == BATCH_CELLS)
                run_batch(task, pixels, scale);
        }
    }
}

bool run_resize(Task *task, Error *error) {
    (void)error;
    const Operation *operation = task->operation;
    BrickScale scale;
    plan_brick_scale(&(LanePlan){.bound = sum_bound(operation), .channel.scale = global_scale_of(operation)}, 1,
                     operation->arithmetic.rounding, TIER_NARROW, &scale);
    ResizeBatch pixels = {0};
    for (int32_t x = task->box.x, end = x + task->box.extent.width; x < end; x += BATCH_CELLS)
        run_columns(task, x, (int)min64(BATCH_CELLS, end - x), &pixels, &scale);
    if (pixels.count)
        run_batch(task, &pixels, &scale);
    return true;
}
