// Filters and their rearrangements. A filter never changes once it is made, so a function may return its argument.
#pragma once

#include "compiler/ir/array.h"
#include "compiler/ir/geometry.h"

// The weights of one output channel.
static inline int64_t filter_row_size(const Filter *filter) {
    return (int64_t)filter->height * filter->width * filter->inputs;
}

static inline int64_t filter_index(const Filter *filter, int32_t output, int32_t y, int32_t x) {
    return (((int64_t)output * filter->height + y) * filter->width + x) * filter->inputs;
}

// A filter of zeros with the sizes of `shape`, for the caller to fill through `weights`.
const Filter *filter_new(Arena *arena, Filter shape, int16_t **weights);
const Filter *filter_of_value(Arena *arena, Filter shape, int16_t value);

// From constant bytes that are seen as outputs, height, width and inputs, less their zero point. The caller may still
// change them through `weights`.
const Filter *filter_of_array(Builder *builder, const Array *constant, int16_t **weights);

const Filter *filter_along(Arena *arena, const Filter *filter, Axis axis, Run taps);
const Filter *filter_outputs(Arena *arena, const Filter *filter, int32_t first, int32_t count);
const Filter *filter_swapped(Arena *arena, const Filter *filter);

// Puts `factor` - 1 taps of zero between neighbours.
const Filter *filter_spread(Arena *arena, const Filter *filter, Axis axis, int32_t factor);

// The ordinary filter that does the same as one in `groups` groups. A depthwise filter has a group for each channel.
const Filter *filter_ungrouped(Arena *arena, const Filter *filter, int32_t groups);

// The sums of one output channel's positive and negative weights.
typedef struct {
    int64_t positive, negative;
} WeightSums;

WeightSums filter_sums(const Filter *filter, int32_t output);

// `count` equal scale records.
const ChannelScale *uniform_scales(Arena *arena, int32_t count, ChannelScale record);

// Makes a depthwise convolution of a part that has a window and a global scale.
void part_set_depthwise(Arena *arena, Part *part, const Filter *filter, int64_t bias);

// Whether it is an average pool with a window that gives another 8-bit or 16-bit type than it reads. Regor's table of
// types forbids those, and allows a depthwise convolution in their place.
bool is_converting_pool(const Part *part);
