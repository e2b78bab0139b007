// Turns samples on which two terms differ into what a user is told.
#pragma once

#include "compiler/prove/samples.h"
#include "compiler/prove/sides.h"

// Fills in all but `what` and `largest`. The sampler has values for both terms of the pair. `first` is the source's
// operator whose inputs are the leaves.
void describe_witness(Arena *arena, const Sides *sides, Sampler *sampler, TermPair pair, int sample, int first,
                      OperatorDifference *difference);

// The elements of each of the network's inputs on one sample.
const void **sampled_inputs(Arena *arena, const Sides *sides, Sampler *sampler, int sample);

// The sample on which they differ most, or -1, and by how much.
int worst_sample(const int64_t *a, const int64_t *b, int count, int64_t *largest);

// A real number is compared as the integer that it was made from.
TermPair without_dequantising(const Sides *sides, TermPair pair);
