// Padding, as parts of its own or as part of the window that reads it.
#pragma once

#include "compiler/passes/windows/geometry.h"

// What a PAD or PADV2 does to its input.
typedef struct {
    int64_t before[MAX_RANK], after[MAX_RANK];
    int64_t value;
} Borders;

// False if the amounts or the value are not constant.
bool pad_borders(const Builder *builder, const Operator *pad, Borders *borders);

// Copies `from` to index `before` of `to`, and stores `value` in the rest.
void add_bordered_copy(Builder *builder, Array from, Array to, const int64_t *before, int64_t value);

// A batch of feature maps, seen as smaller ones with borders above, below, left and right.
typedef struct {
    Array images;
    int32_t before[SPATIAL_AXES], after[SPATIAL_AXES];
    int32_t value;
} PaddedImages;

static inline bool has_borders(const PaddedImages *padded) {
    return padded->before[AXIS_Y] || padded->after[AXIS_Y] || padded->before[AXIS_X] || padded->after[AXIS_X];
}

// fold-pad: looks past the PADs that make a tensor of rank 4. A pad of batch or channels is done here, on its own.
PaddedImages read_past_pads(Builder *builder, int tensor);
