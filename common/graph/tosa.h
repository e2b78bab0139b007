// A TOSA 1.0 graph is a Graph with `is_tosa` set. Its tensors have no scales, and its operators have TOSA's codes,
// operands and attributes. It differs from its file in these ways:
// - CONST and CONST_SHAPE are no operators: their tensors hold the data.
// - COND_IF and WHILE_LOOP are OP_IF and OP_WHILE, which mean the same, and each block is a subgraph. The reader
//   flattens most branches: see flatten_branches.h.
// - Variables are in the first block alone, and start at zero. One VARIABLE_READ reads each, and at most one
//   VARIABLE_WRITE, after all other work, writes it.
// - int48 values and shapes are int64, and int4 is int8.
// - A tensor of rank 0 has the shape [1], unless it is an output of the network that a RESHAPE gives that rank.
// - An int8 input of the network that is read only as unsigned is uint8.
#pragma once

#include "common/graph/graph.h"

enum { TOSA_MAX_RANK = 6, TOSA_TABLE_16_ENTRIES = 513, TOSA_MAX_RESIZE_SCALE = 2048 };

// The attributes of every kind of operator side by side. Each kind reads the few that are its own.
typedef struct TosaAttributes {
    int32_t axis;
    int32_t kernel[2], stride[3], dilation[3]; // height and width; CONV3D has depth first
    int32_t pad[6];                            // before and after, for each of those axes
    int32_t perms[TOSA_MAX_RANK];
    int32_t min, max;                                                         // CLAMP
    bool round;                                                               // ARITHMETIC_RIGHT_SHIFT
    bool is_bilinear;                                                         // RESIZE
    bool scale32, double_round, per_channel, input_unsigned, output_unsigned; // RESCALE
} TosaAttributes;

// The positions of operands.
enum { CONV_WEIGHTS = 1, CONV_BIAS, CONV_INPUT_ZERO, CONV_WEIGHT_ZERO };
enum { RESCALE_MULTIPLIER = 1, RESCALE_SHIFT, RESCALE_INPUT_ZERO, RESCALE_OUTPUT_ZERO };
enum { RESIZE_SCALE = 1, RESIZE_OFFSET, RESIZE_BORDER };

// How many of the first operands are combined element by element: 0 for an operator of another sort.
int tosa_elementwise_operands(OpCode code);

// The type in which RESCALE reads or writes a tensor's bits.
static inline DataType tosa_rescaled_type(DataType stored, bool is_unsigned) {
    return !is_unsigned ? stored : type_bytes(stored) == 1 ? TYPE_UINT8 : TYPE_UINT16;
}

// Checks types, shapes, attributes and the limits on size and work, so that later layers can trust them. Operators must
// already stand in the order in which they run. The message names the operator.
bool tosa_validate(const Model *model, Error *error);
