// Puts slices into bits.
#pragma once

#include "common/isa/weights/stream.h"

// A zeroed one is empty. Copy one to be able to go back to that point.
typedef struct {
    uint8_t *data;
    size_t capacity, size;
    uint64_t pending; // the bits after `size` bytes
    int pending_count;
} BitWriter;

static inline int64_t bits_written(const BitWriter *writer) {
    return (int64_t)writer->size * 8 + writer->pending_count;
}

// `runs` has slice_runs() entries, and CHUNK_SLOTS more indices than the slice has can be read.
// The writer's buffer grows in `arena`.
void write_slice(Arena *arena, BitWriter *output, const SliceHeader *header, const Codebook *codebook,
                 const uint16_t *indices, const uint32_t *runs);

// The header alone, for a slice whose body comes from elsewhere.
void write_slice_header(Arena *arena, BitWriter *writer, const SliceHeader *slice, const Codebook *codebook);

// Adds the end marker and fills up to a multiple of 16 bytes.
Bytes finish_stream(BitWriter *writer);
