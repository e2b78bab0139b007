// How far a compiled model's outputs are from the reference's, so that off by one and garbage can be told apart.
#pragma once

#include "common/graph/graph.h"

#define NOT_IN_STEPS INT64_MAX // real numbers that no DEQUANTIZE made, and so have no step

typedef struct {
    int64_t largest; // in steps of the output's quantisation
    int64_t differing, elements;
} ErrorSize;

// Adds the elements of one value of a tensor of the graph.
void error_size_add(ErrorSize *size, const Graph *graph, int tensor, const void *expected, const void *actual);
void error_size_join(ErrorSize *size, ErrorSize other);
