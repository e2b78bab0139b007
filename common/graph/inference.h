// What the shape rules share. Only this folder includes it.
#pragma once

#include "common/graph/rules.h"

struct ShapeInference {
    const Graph *graph;
    const Operator *op;
    const Options *options;
    const Shape *in;      // of the operand that the operator works on
    Shape *out;           // starts as a copy of `in`
    OutputShapes *result; // holds `out`
    Arena *scratch;       // for messages
    Error *error;
};

#define REFUSE(inference, ...) FAIL((inference)->error, __VA_ARGS__)
#define SHAPE_TEXT(inference, shape) shape_text((inference)->scratch, shape)

static inline const Tensor *operand(const ShapeInference *inference, int position) {
    return operator_input(inference->graph, inference->op, position);
}

// An element of a constant index operand, kept within 33 bits so that sums of a few cannot overflow.
int64_t rule_index_at(const Tensor *indices, int64_t position);

// If the operand is computed, says that the shapes are not known and returns true.
bool rule_is_computed(ShapeInference *inference, int position);

bool rule_expect_rank(ShapeInference *inference, int position, int least, int most);
bool rule_expect_elements(ShapeInference *inference, int position, int64_t count);

// Turns an axis that may count from the end into one below `rank`.
bool rule_resolve_axis(ShapeInference *inference, int64_t given, int rank, int *axis);

// Both refuse an extent below 1 or past 32 bits.
bool rule_set_extent(ShapeInference *inference, int axis, int64_t extent);
bool rule_append_extent(ShapeInference *inference, int64_t extent);

// Broadcasts `other` into the output's shape.
bool rule_broadcast_with(ShapeInference *inference, const Shape *other);

typedef bool ShapeRule(ShapeInference *inference);

// weighted_rules.c
ShapeRule infer_conv, infer_depthwise, infer_transpose_conv, infer_pool, infer_fully_connected, infer_matmul,
    infer_lstm;

// layout_rules.c
ShapeRule infer_reshape, infer_squeeze, infer_expand_dims, infer_transpose, infer_reverse, infer_pad, infer_tile,
    infer_broadcast_to, infer_shape, infer_resize, infer_reduce, infer_arg_extreme, infer_space_to_depth,
    infer_depth_to_space, infer_space_to_batch, infer_batch_to_space;

// piece_rules.c
ShapeRule infer_concatenation, infer_pack, infer_unpack, infer_split, infer_split_v, infer_slice, infer_strided_slice,
    infer_gather, infer_gather_nd, infer_scatter_nd;

// sequence_rules.c
ShapeRule infer_svdf, infer_cumsum, infer_update_slice;
