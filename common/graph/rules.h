// What each kind of operator takes and what shape it gives. Validation and the JSON networks both go by these rules.
#pragma once

#include "common/graph/graph.h"

typedef enum {
    ROLE_NONE,    // past the last operand
    ROLE_DATA,    // what the operator works on
    ROLE_INDEX,   // int32 or int64: a shape, axes, amounts or positions
    ROLE_WEIGHTS, // any other operand that must be there
    ROLE_BIAS,
    ROLE_OTHER, // any other operand that may be left out
} OperandRole;

enum {
    RULE_KEEPS_TYPE = 1, // the data operands and the outputs have one type
    RULE_RESCALES = 2,   // 8- and 16-bit data, weights and outputs must be quantised
    RULE_MANY_INPUTS = 4,
    RULE_MANY_OUTPUTS = 8,
    RULE_NO_OUTPUT = 16,
};

// The shapes of all of an operator's outputs. Read them with output_shape.
typedef struct {
    bool known; // false if they depend on values that are computed as the network runs
    Shape shape;
    const Tensor *sizes; // SPLIT_V: each output's extent along `axis`, where -1 stands for `rest`
    int axis;
    int32_t rest;
} OutputShapes;

typedef struct ShapeInference ShapeInference;
enum { MOST_NAMED_OPERANDS = 4 };

typedef struct {
    bool (*infer)(ShapeInference *inference);
    int flags;
    int required; // how many operands must be there
    struct {
        const char *name;
        OperandRole role;
    } operands[MOST_NAMED_OPERANDS]; // with RULE_MANY_INPUTS, the last stands for all that follow
} OperatorRule;

// NULL for the kinds that npusim only carries along, of which nothing is checked but indices and order.
const OperatorRule *operator_rule(OpCode code);
OperandRole operand_role(const OperatorRule *rule, int position);

// Which input is the one that the operator works on: 0 for most, but not for SPLIT or TRANSPOSE_CONV.
int operator_data_position(OpCode code);

// Checks the operands and options, whose tensors must be valid, and works out the shapes. Outputs are only counted.
bool operator_infer(const Graph *graph, const Operator *op, OutputShapes *shapes, Error *error);
Shape output_shape(const OutputShapes *shapes, int position);

// The steps of graph_validate, for readers that build a graph piece by piece. Their messages name nothing.
bool graph_validate_size(int64_t tensors, int64_t operators, Error *error);
bool tensor_validate(const Tensor *tensor, Error *error);
bool operator_validate_indices(const Graph *graph, const Operator *op, Error *error);
bool operator_validate(const Graph *graph, const Operator *op, Error *error);

// A UNIDIRECTIONAL_SEQUENCE_LSTM's operands. Those of the gates come in the order input, forget, cell, output.
enum {
    LSTM_OPERAND_WEIGHTS = 1,
    LSTM_OPERAND_RECURRENT = 5,
    LSTM_OPERAND_PEEPHOLES = 9,
    LSTM_OPERAND_BIASES = 12,
    LSTM_OPERAND_PROJECTION = 16,
    LSTM_OPERAND_PROJECTION_BIAS = 17,
    LSTM_OPERAND_HIDDEN = 18,
    LSTM_OPERAND_CELL = 19,
    LSTM_OPERAND_NORMS = 20,
    LSTM_OPERAND_COUNT = 24,
};

// An SVDF's operands after its input: the weights of features and of ages, the bias and the state.
enum { SVDF_OPERAND_FEATURES = 1, SVDF_OPERAND_AGES, SVDF_OPERAND_BIAS, SVDF_OPERAND_HISTORY };
