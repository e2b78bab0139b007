// AVX2 multiplies bytes in fewer instructions than 16-bit values, but adds each two products in 16 bits, and saturates.
// That is exact while the two weights are small. So large ones are cut down, and what is left of them goes into extra
// terms on the same inputs. This pays if few terms need that.
#pragma once

#include "sim/datapath/cache.h"
#include "sim/datapath/kernels/kernels.h"

// Weights as OHWI, where each channel's are `segments` stretches of `length`.
typedef struct {
    const int16_t *weights;
    int32_t outputs, segments;
    int64_t length;
} SegmentedFilter;

typedef struct {
    int64_t count;    // in all
    uint8_t *by_term; // one brick after another
} ExtraTermCounts;

// How many extra terms the filter needs. False if they are too many, or if the host has no memory left.
bool count_extra_terms(Cache *cache, const SegmentedFilter *filter, ExtraTermCounts *counts);

// `cells` has the low byte of each weight, four to a lane. This mends the terms that are too large, and returns the
// extra ones of each brick. NULL if the host has no memory left.
const ExtraTerms *split_large_terms(Cache *cache, const SegmentedFilter *filter, ExtraTermCounts counts, Cell *cells);
