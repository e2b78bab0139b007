// Argmax along one axis with vector kernels. Its windows seldom overlap, so they are read where they lie.
#include "sim/datapath/inside.h"
#include "sim/datapath/results.h"

static const Window *searched_axis(const Operation *operation) {
    return operation->kind == OPERATION_ARGMAX_Y ? &operation->arithmetic.y : &operation->arithmetic.x;
}

bool can_run_argmax(const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    const FeatureMap *ifm = &operation->ifm;
    if (operation->kind != OPERATION_ARGMAX_X && operation->kind != OPERATION_ARGMAX_Y)
        return false;
    int32_t taps = searched_axis(operation)->taps;
    return !ifm->is_absent && ifm->element_bytes < 4 && ifm->width0 >= ifm->extent.width &&
           ifm->height0 >= ifm->extent.height && arithmetic->upscale == UPSCALE_NONE && !is_padded(arithmetic) &&
           taps == arithmetic->y.taps * arithmetic->x.taps && taps <= UINT16_MAX + 1;
}

// An argmax holds the tap's number above the 16 bits of its value.
static void put_out(Task *task, Winner winner, int32_t y, int32_t x, int32_t c) {
    int64_t sum = (int64_t)winner.tap << 16 | ((winner.element - task->operation->ifm.zero_point) & UINT16_MAX);
    if (task->accumulators)
        *accumulators_at(task, y, x, c) = sum;
    else
        store_result(task, y, x, c, window_result(task, sum, task_channel_scale(task, c), y, x));
}

bool run_argmax(Task *task, Error *error) {
    (void)error;
    const Operation *operation = task->operation;
    const FeatureMap *ifm = &operation->ifm;
    const Box box = task->box;
    const Window *axis = searched_axis(operation);
    TapLine line = {.pitch =
                        axis->dilation * (operation->kind == OPERATION_ARGMAX_Y ? ifm->stride_y : pixel_pitch(ifm)),
                    .taps = axis->taps,
                    .element_bytes = ifm->element_bytes,
                    .is_signed = ifm->is_signed};
    Winner winners[LANES];
    for (int32_t y = box.y; y < box.y + box.extent.height; y++)
        for (int32_t x = box.x; x < box.x + box.extent.width; x++)
            for (int32_t c = box.c; c < box.c + box.extent.depth; c += LANES) {
                int lanes = (int)min64(LANES, box.c + box.extent.depth - c);
                line.from = element_address(task->regions, ifm, y * operation->arithmetic.y.stride,
                                            x * operation->arithmetic.x.stride, c);
                task->datapath->kernels->find_largest(&line, lanes, winners);
                for (int lane = 0; lane < lanes; lane++)
                    put_out(task, winners[lane], y, x, c + lane);
            }
    return true;
}
