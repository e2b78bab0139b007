// The passes. Each is in a file of about its name, and returns whether it changed the program.
#pragma once

#include "compiler/ir/builder.h"

bool remove_dead_parts(Builder *builder);
bool remove_identity(Builder *builder);
bool shuffle_channels(Builder *builder);
bool read_in_place(Builder *builder);
bool write_in_place(Builder *builder);
bool absorb_fills(Builder *builder);
bool fuse_activations(Builder *builder);
bool simplify_tables(Builder *builder);
bool reorder_parts(Builder *builder);
bool split_convolutions(Builder *builder);
bool fold_constant_channels(Builder *builder);
bool drop_dead_channels(Builder *builder);
bool order_channels(Builder *builder);
bool trim_taps(Builder *builder);
bool fold_strides(Builder *builder);
bool pack_pixels(Builder *builder);
bool swap_axes(Builder *builder);
bool share_filters(Builder *builder);
