// A patch is a copy of the inputs that part of the OFM needs, dense, padded and upscaled. It lets the kernels ignore
// layouts, tiles, strides and edges, and it is small enough to stay in the host's cache.
#pragma once

#include "sim/datapath/window_plan.h"

typedef struct {
    uint8_t *data;
    Extent outputs; // the most that it serves at once
    int64_t pixel_bytes, row_bytes;
    PixelCopy copy;
    int32_t zero, padding; // as it holds them
} Patch;

// Chooses a size for the task's box, and finds the memory.
bool patch_start(Task *task, const WindowPlan *plan, Patch *patch, Error *error);

// `outputs` is a box of the OFM, no larger than the patch's.
void patch_fill(const Task *task, const Patch *patch, Box outputs);
