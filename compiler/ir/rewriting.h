// What the passes on the finished list of parts share.
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/ir/uses.h"

// Passes each part in turn to `rewrite`, which either adds parts to take its place or returns false to keep it. The
// result says whether any part was replaced with something else.
typedef bool Rewrite(Builder *builder, const Part *part, const void *context);
bool rewrite_parts(Builder *builder, Rewrite *rewrite, const void *context);

// A removed part keeps its place, so that indices stay good, until sweep_parts.
void remove_part(Part *part);
bool is_removed(const Part *part);
bool sweep_parts(Program *program); // whether there were any

// Takes out the buffers that nothing touches, and renumbers the others.
void drop_unused_buffers(Builder *builder);

// Says that these buffers no longer hold their tensors' bytes. `changed` has a flag for each buffer.
void forget_tensors(Program *program, const bool *changed);

bool is_unscaled_pool(const Part *part); // with one tap, so all that it can do is shift, clamp or look up
bool is_copy(const Part *part);          // it moves elements unchanged
bool is_identity(const Program *program, const Part *part); // a copy of one whole buffer to another, in order

// Gives the buffers new numbers wherever they are named other than in a view.
void renumber_pinned_buffers(Program *program, const int *numbers);
