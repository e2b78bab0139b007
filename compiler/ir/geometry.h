// Views and windows along either spatial axis, so that what holds for both is written once.
#pragma once

#include "compiler/ir/array.h"

enum { SPATIAL_AXES = AXIS_X + 1 };

static inline int32_t channel_group(const Builder *builder) {
    return generation_of(builder->options->target.npu)->mac.channel_group;
}

// Whether so few channels leave a large share of the MAC array's last group idle.
static inline bool is_thin(const Builder *builder, int32_t depth) {
    return depth % channel_group(builder) && depth < 2 * channel_group(builder);
}

// `count` positions, `step` apart.
typedef struct {
    int32_t first, count, step;
} Run;

int32_t view_length(const View *view, Axis axis);
View view_along(View view, Axis axis, Run run);
View view_channels(View view, int32_t first, int32_t count);
View view_swapped(View view);
View view_folded(View view, int32_t pixels, int32_t width); // dense rows, with that many pixels as one

// Whether each pixel of a row starts where the last one ends.
bool view_rows_are_dense(const View *view);

// The first image of a batch: the array's last three axes.
View first_image(const Array *images);

Window *part_window(Part *part, Axis axis);

// The same computation for only some of the outputs. pad_before may turn negative; add_window sees to that.
Part part_along(Part part, Axis axis, Run outputs);

// The same computation with height and width exchanged.
Part part_swapped(Arena *arena, Part part);

// Drops the taps that meet only padding and the inputs that no tap meets, and works out pad_after. A part that reads
// nothing at all becomes one of zero weights.
void part_tighten(Arena *arena, Part *part);

bool part_is_padded(const Part *part);

// The parts added since `start` compute one image. This adds the same for the others, with scratch buffers of their
// own.
void repeat_for_batch(Builder *builder, Checkpoint start, const Array *inputs, const Array *outputs);

// The same where each image has weights of its own, if they are computed and a view's buffer tells how far to move it.
bool can_repeat_for_pairs(const Builder *builder, const Array *inputs, const Array *weights);
void repeat_for_pairs(Builder *builder, Checkpoint start, const Array *inputs, const Array *weights,
                      const Array *outputs);
