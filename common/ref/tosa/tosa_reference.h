// The reference interpreter for TOSA, after the specification's pseudocode.
//
// A run fails where the specification calls a result unpredictable, since NPUs and other tools differ there.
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
    const char **unpredictable; // gets the cause, if some result is. That result is still some value of its type
} TosaCall;

void tosa_evaluate(const TosaCall *call);
