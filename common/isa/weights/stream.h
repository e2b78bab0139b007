// The compressed weight stream: its format, and the codec between it and a flat list of weights.
//
// A stream is a series of slices. A slice turns each weight into an index through a codebook and Golomb-Rice codes the
// indices; it may also leave out the zeros and code the lengths of their runs. Its body is cut into chunks, each with
// the next quotients in unary and then the remainders that belong to the chunk before.
#pragma once

#include "common/base/arena.h"

enum {
    // Widths of the header's fields, in their order
    ZDIV_BITS = 3,
    SLICELEN_BITS = 15,
    WDIV_BITS = 3,
    SLICE_HEADER_BITS = ZDIV_BITS + SLICELEN_BITS + WDIV_BITS + 2, // with WTRUNC and NEWPAL
    DIROFS_BITS = 5,
    PALSIZE_BITS = 5,
    PALBITS_BITS = 3,
    CODEBOOK_HEADER_BITS = DIROFS_BITS + PALSIZE_BITS + PALBITS_BITS,

    MAX_ZDIV = 3,
    ZDIV_NO_RUNS = 6,
    ZDIV_END = 7,
    MAX_WDIV = 5,
    WDIV_UNCOMPRESSED = 7,
    MAX_PALETTE = 32,
    MAX_DIRECT_OFFSET = 31,
    MIN_PALETTE_BITS = 2,
    CODE_COUNT = 512, // of codes, and of indices
    CHUNK_SLOTS = 12,
    MAX_WEIGHTS_PER_BIT = 1 << MAX_ZDIV,
};

// A code is a weight's magnitude with its sign in bit 0. Index i stands for palette[i] or, past the palette, for the
// code i - size + direct_offset.
typedef struct {
    int size, direct_offset;
    int bits; // of a palette entry or, without a palette, of an uncompressed index
    uint16_t palette[MAX_PALETTE];
    int largest; // the encoder's note of the largest code that it is for
} Codebook;

static inline uint16_t code_of_weight(int16_t weight) {
    return (uint16_t)(weight < 0 ? 1 - 2 * weight : 2 * weight);
}

// The bits that it takes to write `value`.
static inline int bit_length(uint32_t value) {
    return value ? 32 - __builtin_clz(value) : 0;
}

static inline int uncompressed_bits(const Codebook *codebook) {
    return codebook->size ? bit_length(codebook->size - 1) : codebook->bits;
}

typedef struct {
    int32_t count; // of coded weights
    int zdiv, wdiv;
    bool truncated; // no quotient is above 2
    bool new_codebook;
} SliceHeader;

// A slice with a new codebook opens with a run; after that, one follows each weight.
static inline int32_t slice_runs(const SliceHeader *slice) {
    return slice->zdiv == ZDIV_NO_RUNS ? 0 : slice->count + slice->new_codebook;
}

// What a chunk carries depends on how many quotients of each kind came before it, so that neither gets far ahead.
static inline bool chunk_has_weights(const SliceHeader *slice, int32_t weights, int32_t runs) {
    return weights < slice->count && (slice->zdiv == ZDIV_NO_RUNS || weights - runs < 8);
}

static inline bool chunk_has_runs(const SliceHeader *slice, int32_t weights, int32_t runs) {
    return runs < slice_runs(slice) && weights >= runs;
}

static inline int chunk_run_bits(const SliceHeader *slice) {
    return slice->zdiv == MAX_ZDIV ? 8 : CHUNK_SLOTS;
}

static inline int uncompressed_chunk_weights(int index_bits) {
    return index_bits > MAX_WDIV ? 8 : CHUNK_SLOTS;
}

// The stream must hold exactly `count` weights, or it is an ERROR_CHECK. `weights` must start out as zeros, and have
// room for STREAM_DECODE_SLACK more.
enum { STREAM_DECODE_SLACK = 16 };
bool stream_decode(Bytes stream, int16_t *weights, int64_t count, Error *error);

// `count` must be above 0.
Bytes stream_encode(Arena *arena, const int16_t *weights, int64_t count);
