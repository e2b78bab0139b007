// Resizes with vector kernels: a batch of pixels at a time, and for each brick one pass for each of their taps.
#include "common/isa/jobs.h"
#include "sim/datapath/results.h"

int resize_taps(const Operation *operation, int32_t y, int32_t x, ResizeTap taps[RESIZE_TAPS]) {
    const ResizeRatio down = operation->arithmetic.resize_y, across = operation->arithmetic.resize_x;
    ResizePosition row = resize_position(down, y, operation->ifm.extent.height);
    ResizePosition column = resize_position(across, x, operation->ifm.extent.width);
    if (operation->kind != OPERATION_RESIZE_BILINEAR) {
        bool rounds = operation->kind == OPERATION_RESIZE_NEAREST;
        taps[0] = (ResizeTap){rounds && 2 * row.fraction >= down.numerator ? row.after : row.before,
                              rounds && 2 * column.fraction >= across.numerator ? column.after : column.before, 1};
        return 1;
    }
    for (int i = 0; i < RESIZE_TAPS; i++) {
        bool is_lower = i & 2, is_right = i & 1;
        taps[i] = (ResizeTap){is_lower ? row.after : row.before, is_right ? column.after : column.before,
                              (is_lower ? row.fraction : down.numerator - row.fraction) *
                                  (is_right ? column.fraction : across.numerator - column.fraction)};
    }
    return RESIZE_TAPS;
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

void run_resize(Task *task) {
    const Operation *operation = task->operation;
    const Box box = task->box;
    BrickScale scale;
    plan_brick_scale(&(LanePlan){.bound = sum_bound(operation), .channel.scale = global_scale_of(operation)}, 1,
                     operation->arithmetic.rounding, TIER_NARROW, &scale);
    ResizeBatch pixels = {0};
    for (int64_t pixel = 0, count = (int64_t)box.extent.height * box.extent.width; pixel < count; pixel++) {
        int32_t y = box.y + (int32_t)(pixel / box.extent.width), x = box.x + (int32_t)(pixel % box.extent.width);
        ResizeTap taps[RESIZE_TAPS];
        pixels.taps = resize_taps(operation, y, x, taps);
        for (int tap = 0; tap < pixels.taps; tap++) {
            pixels.inputs[tap][pixels.count] =
                element_address(task->regions, &operation->ifm, taps[tap].y, taps[tap].x, 0);
            pixels.weights[tap][pixels.count] = taps[tap].weight;
        }
        task->datapath->batch->outputs[pixels.count++] = element_address(task->regions, &operation->ofm, y, x, 0);
        if (pixels.count < BATCH_CELLS && pixel + 1 < count)
            continue;
        for (int32_t channel = box.c; channel < box.c + box.extent.depth; channel += LANES)
            run_brick(task, &pixels, &scale, channel);
        pixels.count = 0;
    }
}
