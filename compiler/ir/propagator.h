// From a stripe of a part's output to the stripe of an input that it needs.
//
// In general that is a matrix and an offset. Here the matrix is always diagonal, since a part that swaps axes does so
// in its views' strides, and a propagator holds the one row that belongs to the axis along which stripes advance.
#pragma once

#include "compiler/ir/flow.h"

typedef struct {
    int32_t begin, end;
} Lines;

// Output line n reads `span` positions from n*step + offset. A step of 0 reads the same lines for every output line.
typedef struct {
    int32_t step, offset, span;
    int32_t positions; // how many the input has after upscaling; any others are padding
    Upscale upscale;   // if so, two positions share a stored line
    int32_t divisor;   // of a resize, whose step and offset count in such fractions of a line; otherwise 0
} Propagator;

typedef struct {
    Lines lines; // of the view
    int32_t pad_before, pad_after;
} InputStripe;

Propagator propagator_of(const Part *part, const View *input, Axis axis);

static inline int32_t first_position(const Propagator *propagator, int32_t line) {
    int64_t position = (int64_t)line * propagator->step + propagator->offset, divisor = propagator->divisor;
    return (int32_t)(divisor ? (position + divisor) / divisor - 1 : position); // it is never below -1
}

static inline InputStripe propagate(const Propagator *propagator, Lines output) {
    int32_t begin = first_position(propagator, output.begin);
    int32_t end = first_position(propagator, output.end - 1) + propagator->span;
    InputStripe input = {{begin < 0 ? 0 : begin, end > propagator->positions ? propagator->positions : end}, 0, 0};
    // An inserted zero at the start is as good as padding, and the hardware can only start on a stored line.
    if (propagator->upscale == UPSCALE_ZEROS)
        input.lines.begin += input.lines.begin % 2;
    input.pad_before = input.lines.begin - begin;
    input.pad_after = end - input.lines.end;
    if (propagator->upscale != UPSCALE_NONE)
        input.lines = (Lines){input.lines.begin / 2, (input.lines.end + 1) / 2};
    return input;
}

// Stripes of the part's output along `axis` may start at multiples of this. 0 if it cannot be cut along that axis.
int32_t stripe_granule(const Part *part, Axis axis);
