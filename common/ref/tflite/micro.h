// Where TFLite Micro, with its reference kernels, does not compute what the reference interpreter does.
#pragma once

#include "common/graph/graph.h"

// In the order of how bad it is.
typedef enum { MICRO_AGREES, MICRO_MAY_DIFFER, MICRO_DIFFERS, MICRO_REFUSES } MicroOutcome;

typedef struct {
    MicroOutcome outcome;
    const char *reason; // a constant string; NULL if it agrees
} MicroVerdict;

// For an operator of a valid graph. Custom and newer operators are the firmware's to bring, and are not judged.
MicroVerdict micro_verdict(const Graph *graph, const Operator *op);

// The operators of one kind that share a verdict.
typedef struct {
    OpCode code;
    MicroVerdict verdict;
    const char *first_name; // of the first one's output
    int count;
    int left_to_runtime; // how many of them are still in the model that firmware runs
} MicroDifference;

typedef LIST(MicroDifference) MicroDifferences;

// `compiled` is what became of `source`. Either may be NULL.
MicroDifferences micro_differences(Arena *arena, const Model *source, const Model *compiled);
