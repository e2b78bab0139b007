// The optimisations that any operator's parts may gain from. Each is in the file of its name.
#pragma once

#include "compiler/ir/builder.h"

void remove_dead_parts(Builder *builder);
void remove_identity(Builder *builder);
void shuffle_channels(Builder *builder);
void read_in_place(Builder *builder);
void write_in_place(Builder *builder);
void fuse_activations(Builder *builder);
void simplify_tables(Builder *builder);
void reorder_parts(Builder *builder);
void split_convolutions(Builder *builder);
void fold_constant_channels(Builder *builder);
void drop_dead_channels(Builder *builder);
void order_channels(Builder *builder);
void trim_taps(Builder *builder);
void fold_strides(Builder *builder);
void pack_pixels(Builder *builder);
void swap_axes(Builder *builder);
void share_filters(Builder *builder);
