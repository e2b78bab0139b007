// Padding, as parts of its own or as part of the window that reads it.
#pragma once

#include "compiler/import/tflite/importer.h"
#include "compiler/ir/geometry.h"

// What a PAD or PADV2 does to its input.
typedef struct {
    int64_t before[MAX_RANK], after[MAX_RANK];
    int64_t value;
} Borders;

// False if the amounts or the value are not constant.
bool pad_borders(const Builder *builder, const Operator *pad, Borders *borders);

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

// A sequence has rank 3, and becomes an image by gaining a height (axis 1) or a width (axis 2) of 1.
enum { NO_UNIT_AXIS = 0 };
bool is_reshape(const Operator *op);
bool has_unit_axis(const Shape *images, const Shape *sequences, int axis);
int added_unit_axis(const Builder *builder, const Operator *op); // by a reshape
Array as_images(Array dense, int unit_axis);

// The same for a tensor that may be a sequence, and only for PADs that fill with `value`.
PaddedImages read_past_pads_of_value(Builder *builder, int tensor, int unit_axis, int32_t value);

// What fold-dilation has in place of a convolution's own input, output and options.
typedef struct {
    PaddedImages input;
    Array outputs;
    int32_t factors[SPATIAL_AXES], pad_before[SPATIAL_AXES];
} Dilation;

bool add_dilated_convolution(Builder *builder, const Operator *op, const Dilation *dilation);
