// What the layers of a random network are made with. C leaves the order of a call's arguments open, so each choice
// has a statement to itself, and a seed gives the same network with every compiler.
#pragma once

#include "common/base/integers.h"
#include "common/base/random.h"
#include "common/graph/graph.h"
#include "compiler/fuzz/recipe.h"

typedef struct {
    Arena *arena;
    Graph *graph;
    IntList values;        // the computed tensors that a layer may read
    int64_t most_elements; // in one tensor, which keeps a case to milliseconds
    Choices *choices;
    int used;
    bool failed; // the layer made something invalid or too large, and will be taken back
} Maker;

// Below `count`; 0 is the simplest.
int maker_choose(Maker *maker, int count);

static inline int between(Maker *maker, int least, int most) {
    return least + maker_choose(maker, most - least + 1);
}

// Never in the simplest case.
static inline bool one_in(Maker *maker, int count) {
    return maker_choose(maker, count) == count - 1;
}

#define ONE_OF(maker, ...) (((const int[]){__VA_ARGS__})[maker_choose(maker, COUNT_OF(((const int[]){__VA_ARGS__})))])

// Mostly small, and otherwise near the sizes of the hardware's blocks and bricks.
int maker_extent(Maker *maker);
int maker_depth(Maker *maker);
int maker_axis(Maker *maker, int rank); // from 0
FusedActivation maker_activation(Maker *maker);

// Valid until the next tensor is added.
static inline const Tensor *tensor_at(const Maker *maker, int index) {
    return &maker->graph->tensors.items[index];
}

// A type with its quantisation.
typedef struct {
    DataType type;
    float scale; // 0: none
    int32_t zero_point;
} Format;

Format maker_format_of(const Maker *maker, int tensor);

// With a scale near `scale`, or now and then far from it, and any zero point.
Format maker_format(Maker *maker, DataType type, double scale);

// For an operator that only moves values: nearly always the input's.
Format maker_moved_format(Maker *maker, int input);

// How far from its zero point a value of this type typically is.
double typical_steps(DataType type);

int maker_add_input(Maker *maker, Format format, Shape shape);
int maker_add_variable(Maker *maker, Format format, Shape shape);
int maker_add_integers(Maker *maker, Shape shape, const int32_t *values);
int maker_add_vector(Maker *maker, int count, const int32_t *values);
int maker_add_scalar(Maker *maker, int32_t value);

// Dense, sparse, extreme or with whole rows of zeros. Values are at most `most` from the zero point.
int maker_add_constant(Maker *maker, Format format, Shape shape, int64_t most);

// Weights to go with an input of type `input`, perhaps with a scale for each index of `axis` (-1: never).
int maker_add_weights(Maker *maker, DataType input, Shape shape, int axis);

// The same shape, or one that broadcasts with it in either direction.
Shape maker_broadcast_shape(Maker *maker, Shape shape);

// A constant, an input or an earlier tensor.
int maker_operand(Maker *maker, Format format, Shape shape);

// Adds an operator with `outputs` results, and returns the first; the others follow it.
int maker_add_operator(Maker *maker, OpCode code, Options options, const int *inputs, int input_count, Format format,
                       int outputs);

// The same with one result: ADD_OPERATOR(maker, OP_ADD, options, format, a, b).
#define ADD_OPERATOR(maker, code, options, format, ...)                                                          \
    maker_add_operator(maker, code, options, (const int[]){__VA_ARGS__}, COUNT_OF(((const int[]){__VA_ARGS__})), \
                       format, 1)

int maker_add_reshape(Maker *maker, int input, Shape shape);
// The tensor itself if it has this rank. Otherwise its first axes are merged, or new ones put before them.
int maker_with_rank(Maker *maker, int input, int rank);

// A layer adds one or a few operators of the kind `code` that read `input`.
typedef void LayerMaker(Maker *maker, OpCode code, int input);

LayerMaker random_convolution, random_transposed, random_pool, random_padded_window, random_resize; // window_layers.c
LayerMaker random_fully_connected, random_matmul, random_lstm;                                      // window_layers.c
LayerMaker random_binary, random_unary, random_softmax, random_conversion, random_reduction;        // value_layers.c
LayerMaker random_integers, random_float, random_twin, random_state;                                // value_layers.c
LayerMaker random_pad, random_reshape, random_transpose, random_slice, random_join, random_split;   // shape_layers.c
LayerMaker random_repeat, random_gather, random_block;                                              // shape_layers.c
LayerMaker random_logic, random_scatter;                                                            // logic_layers.c
