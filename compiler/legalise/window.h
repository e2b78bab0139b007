// Convolutions and pools of any size, stride, dilation and padding, as parts within the hardware's limits.
//
// These take a part whose windows ignore the limits. Its input view is all the input there is: what lies outside is
// padding, whatever pad_after says. An average pool must stay inside it, and each window of a max pool must meet it.
#pragma once

#include "compiler/ir/geometry.h"

// Takes the cheapest of the routes below. False, with the reason set, if none applies.
bool add_window(Builder *builder, const Part *part);

// The same for a convolution whose filter's inputs are one of `groups` groups of channels.
bool add_grouped_window(Builder *builder, const Part *part, int32_t groups);

// The same for a max pool, perhaps one axis at a time.
bool add_maximum_window(Builder *builder, Part part);

// The transpose of the convolution that has these windows. The part has the views and filter, and one tap.
bool add_transposed_window(Builder *builder, const Part *whole, Window y, Window x);

// output[m][n] from rows[m][k], by a convolution with a 1x1 filter. The rows came as a feature map of that width.
bool add_weighted_rows(Builder *builder, const Part *model, Array rows, Array output, int32_t own_width);

bool part_fits_hardware(const Limits *limits, const Part *part);

// The routes take a tightened part.

// Splits the outputs into interleaved phases, down to single lines, and reaches their inputs with address strides.
bool add_split_window(Builder *builder, const Part *part);

// Copies out the taps of every window, so that no stride or dilation remains.
bool add_gathered_window(Builder *builder, const Part *part);

// That copy: a dense array of output rows, output columns, tap rows, tap columns and channels.
Array gather_taps(Builder *builder, const Part *part);
bool can_gather_taps(const Part *part); // it fits a buffer

// Moves width into channels. See fold_window.c. Some variants need a copy or a second part for the last columns.
enum { FOLD_VARIANTS = 17 };
bool add_folded_window(Builder *builder, const Part *part, int variant, bool may_add_parts);

// Copies the input into a buffer with real borders, until the hardware's padding is no more than the given amounts.
typedef struct {
    int32_t before, after;
} Margins;

void part_store_padding(Builder *builder, Part *part, Margins y, Margins x);
