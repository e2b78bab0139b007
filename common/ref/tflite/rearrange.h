// The one loop behind every operator that only moves elements. Each axis of the output has a list of offsets into the
// input, and an output element comes from the sum of its coordinates' offsets.
#pragma once

#include "common/ref/tflite/kernel.h"

enum { OUTSIDE = -1 }; // as an offset: these elements are padding

typedef struct {
    int rank;
    int64_t counts[MAX_RANK];
    int64_t *offsets[MAX_RANK]; // in elements
} Rearrangement;

// Adds an axis and returns its offsets for the caller to fill in. NULL, with an error, if the output is smaller.
int64_t *add_axis(const Call *call, Rearrangement *plan, int64_t count);

// Adds an axis that takes `count` indices of an input axis, from `first` in steps of `step`.
bool add_stepped_axis(const Call *call, Rearrangement *plan, Operand input, int axis, int64_t first, int64_t step,
                      int64_t count);

// How many elements apart the neighbours along an axis are.
int64_t axis_stride(Operand operand, int axis);

// Writes all of `output`, or fails if the plan gives another number of elements. `padding` is one element, or NULL.
bool rearrange(const Call *call, const Rearrangement *plan, Operand input, Operand output, const void *padding);

// `input` stretched to the shape of the call's first output: itself, or a copy in scratch memory.
bool broadcast(const Call *call, Operand input, Operand *stretched);
