// The encoder's two searches: a codebook for a histogram, and slices for a list of codes.
#pragma once

#include "common/base/list.h"
#include "common/isa/weights/stream.h"

// How often each code occurs.
typedef struct {
    int32_t counts[CODE_COUNT];
} Histogram;

// The codebook that should make these codes shortest, its own size included. `*bits` gets that length, with one
// Golomb-Rice setting for all.
Codebook choose_codebook(const Histogram *histogram, int64_t *bits);

// Nearly the length that choose_codebook finds, less the codebook, in a tenth of the time.
int64_t estimate_code_bits(const Histogram *histogram);

static inline int codebook_bits(const Codebook *codebook) {
    return CODEBOOK_HEADER_BITS + codebook->size * codebook->bits;
}

// Only the entries of the codes that the codebook was chosen for mean anything.
void codebook_indices(const Codebook *codebook, uint16_t index_of[CODE_COUNT]);

// The bits that an index takes in such a slice, or more than any stream has if it cannot be coded there.
int64_t index_length(const SliceHeader *slice, const Codebook *codebook, int index);

// Slices start at multiples of this, which is also the group of weights that the NPU's order keeps together.
enum { GRANULE = 8, MAX_SEARCH_CODES = GRANULE << 15 };

typedef struct {
    int32_t start, end; // in the list of codes, zeros included
    SliceHeader header; // without a count
} WeightSlice;

typedef LIST(WeightSlice) SliceList;

// The cheapest way to cut up the codes, which are read up to a whole granule. Slices use `dense` if they
// code their zeros and `sparse` if they code runs; NULL rules that kind out.
SliceList choose_slices(Arena *arena, const uint16_t *codes, int32_t count, const Codebook *dense,
                        const Codebook *sparse);
