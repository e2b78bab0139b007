// The operators that run other subgraphs: CALL_ONCE, IF and WHILE.
#pragma once

#include "common/graph/graph.h"

typedef struct {
    int count;
    int graphs[2]; // IF: then and else. WHILE: the condition and the body
} Callees;

// None for any other operator.
Callees operator_callees(const Operator *op);

// The inputs that it hands to them: all but IF's condition. The list is a view of the operator's own.
IntList operator_arguments(const Operator *op);

typedef bool TensorComparison(const Tensor *a, const Tensor *b);

// Whether each tensor that it hands to a subgraph or takes back is like its counterpart there, and a WHILE's results
// like its arguments. Their counts must agree.
bool call_hands_over_alike(const Model *model, const Graph *caller, const Operator *op, TensorComparison *alike);

// For each subgraph: whether it is the first or a signature's, or is called from one of those.
bool *graphs_in_use(Arena *arena, const Model *model);

// A step of model_validate: callees exist, take and give what their callers do, and nest no deeper than the limit.
bool model_validate_calls(const Model *model, Error *error);
