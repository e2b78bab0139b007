// A patch is a copy of the inputs that part of the OFM needs, dense, padded and upscaled. It lets the kernels ignore
// layouts, tiles, strides and edges, and it is small enough to stay in the host's cache.
#pragma once

#include "sim/datapath/window_plan.h"

typedef struct {
    uint8_t *data;
    Extent outputs; // the most that it serves at once
    int64_t pixel_bytes, row_bytes;
} Patch;

// Chooses a size for `depth` output channels of the task's box, and finds the memory.
bool patch_start(Task *task, const WindowPlan *plan, int32_t depth, Patch *patch, Error *error);

// `outputs` is a box of the OFM, as deep as the patch's and no larger.
void patch_fill(const Task *task, const WindowPlan *plan, const Patch *patch, Box outputs);
