// What the lowerings of this folder share. Each says where its output's elements lie in its input, as strides.
#pragma once

#include "compiler/import/tflite/importer.h"

// Prepares compose-moves, before any operator is lowered.
void find_composable_moves(Builder *builder);

// The elements of an operator's input, in its shape. If a move made it, they are read where that one found them.
Array moved_input(const Builder *builder, const Operator *op, int position);

// Writes all of `tensor` from an array whose elements are in the same order, in any shape.
void add_move(Builder *builder, Array from, int tensor);

// Gives up unless the input is a constant. `what` is as in "its axes are".
bool require_constant(Builder *builder, const Operator *op, int position, const char *what);

int64_t constant_at(const Builder *builder, const Operator *op, int position, int64_t index);

static inline int positive_axis(int64_t axis, int rank) {
    return (int)(axis < 0 ? axis + rank : axis);
}
