// Finds an operation's output among the reference's tensors, by its values.
#pragma once

#include "compiler/verify/matching.h"

// A tensor that the output may be a part of.
typedef struct {
    int index;
    const Tensor *tensor;
    const void *values;
    const uint8_t *taken; // for each element, whether an earlier operation was matched to it
} Candidate;

typedef LIST(Candidate) CandidateList;

typedef struct {
    Match match;
    // An exact match with enough variety that it is no accident.
    bool certain;
    int64_t wrong_element; // with MATCH_DIFFERS: the first, and what the operation made of it
    int32_t wrong_value;
} Sighting;

// The candidates come likeliest first. An exact place wins, then a close one, then the next free part of a tensor
// whose shape fits.
Sighting find_output(Arena *scratch, const FeatureMap *ofm, const Memory *memory, const CandidateList *candidates);
