// Finds an operation's output among the reference's tensors, by its values.
#pragma once

#include "compiler/verify/matching.h"

#include <limits.h>

// A tensor that the output may be a part of.
typedef struct {
    int index;
    const Tensor *tensor;
    const void *values;
    bool ends_in_sum;     // a convolution or matrix product makes it, so it is never a look-up table's result
    int sums;             // how many of those lie between the operation's inputs and this
    bool likely;          // if not, it counts only as an exact match
    const uint8_t *taken; // a bit for each element: whether an earlier operation was matched to it
    int64_t first_free;
} TensorCandidate;

static inline bool is_taken(const TensorCandidate *candidate, int64_t element) {
    return candidate->taken[element / CHAR_BIT] >> element % CHAR_BIT & 1;
}

static inline void mark_taken(uint8_t *taken, int64_t element) {
    taken[element / CHAR_BIT] |= 1U << element % CHAR_BIT;
}

typedef LIST(TensorCandidate) TensorCandidates;

typedef struct {
    Match match;
    // An exact match with enough variety that it is no accident.
    bool certain;
    bool by_shape;
    int64_t wrong_element; // with MATCH_DIFFERS: the first, and what the operation made of it
    int32_t wrong_value;
} Sighting;

// The candidates come likeliest first. An exact place wins, then a close one, then the next free part of a tensor
// whose shape fits.
// The match's channels go in `arena`. The work is in step with the output's size, but for what it takes from
// `*spare_work`. All of a model's operations share that, since an LSTM has very many that are found nowhere.
Sighting find_output(Arena *arena, const Operation *operation, const Memory *memory, const TensorCandidates *candidates,
                     int64_t *spare_work);

// An operation's output, read from memory.
typedef struct {
    Extent extent;
    DataType type;
    const void *values; // dense
} Output;

// The places at which an output would be a box of a tensor, seen with the steps of a match: each multiple of `row`
// below `end`, plus each of `shifts` multiples of `pixel`.
typedef struct {
    int64_t row, pixel, shifts, end;
} Places;

Places places_for(Extent extent, const TensorCandidate *candidate, const Match *match);

// A copy may treat bytes as signed that the tensor has as unsigned, or the other way round.
static inline int32_t as_type(int32_t value, DataType type) {
    return type == TYPE_INT8    ? (int8_t)value
           : type == TYPE_UINT8 ? (uint8_t)value
           : type == TYPE_INT16 ? (int16_t)value
                                : value;
}

// shuffled.c

// Sets the match's `first` to the place at which a few channels of the output come closest to any of the tensor's.
// Returns how far off they are there, as a share of how much they vary, or `limit` if no place is closer than that.
double shuffled_place(const Output *output, const TensorCandidate *candidate, double limit, Match *match,
                      int64_t *work_left);

// Pairs each channel with an equal one of the tensor at the match's place, or failing that the nearest that is left.
const int32_t *shuffled_channels(Arena *arena, const Output *output, const TensorCandidate *candidate,
                                 const Match *match);
