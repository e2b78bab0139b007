// The reference interpreter for TOSA, after the specification's pseudocode.
//
// Where the specification calls a result unpredictable, this one still defines it, so that any input can be compared:
// sums saturate, shift amounts wrap, an index out of range gathers 0 and scatters nothing, and x / 0 is 0.
#pragma once

#include "common/graph/tosa.h"
#include "common/ref/reference.h"

// The model must be valid, and outlive the result.
Reference *tosa_reference(Arena *arena, const Model *model, Error *error);

// One operator, other than a call, with the values of its inputs as their `data`.
typedef struct {
    OpCode code;
    const TosaAttributes *attributes;
    const Tensor *inputs;
    int input_count;
    const Tensor *output;
    void *result;
} TosaCall;

void tosa_evaluate(const TosaCall *call);
