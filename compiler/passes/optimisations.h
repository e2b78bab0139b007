// The optimisations that any operator's parts may gain from. Each is in the file of its name.
#pragma once

#include "compiler/ir/builder.h"

// While operators are lowered. True if that has dealt with `op`.
bool fold_constants(Builder *builder, const Operator *op);
bool merge_functions(Builder *builder, const Operator *op);
bool tabulate_floats(Builder *builder, const Operator *op);

// On the finished list of parts; these are in rewrites/.
void remove_dead_parts(Builder *builder);
void remove_identity(Builder *builder);
void shuffle_channels(Builder *builder);
void read_in_place(Builder *builder);
void write_in_place(Builder *builder);
void fuse_activations(Builder *builder);
void simplify_tables(Builder *builder);
void reorder_parts(Builder *builder);
void split_convolutions(Builder *builder);
