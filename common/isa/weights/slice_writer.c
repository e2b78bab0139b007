#include "common/isa/weights/slice_writer.h"

#include "common/base/integers.h"

#include <string.h>

enum { ROOM = 128 }; // for a header, or a chunk, and the stream's end

// Up to 56 bits.
static inline void put(BitWriter *writer, uint64_t bits, int count) {
    writer->pending |= bits << writer->pending_count;
    writer->pending_count += count;
    memcpy(writer->data + writer->size, &writer->pending, sizeof writer->pending);
    writer->size += writer->pending_count / 8;
    writer->pending >>= writer->pending_count & ~7;
    writer->pending_count %= 8;
}

static void reserve(Arena *arena, BitWriter *writer, size_t more) {
    if (writer->size + more <= writer->capacity)
        return;
    writer->capacity = 2 * writer->size + more;
    uint8_t *grown = arena_alloc(arena, writer->capacity);
    writer->data = writer->size ? memcpy(grown, writer->data, writer->size) : grown;
}

void write_slice_header(Arena *arena, BitWriter *writer, const SliceHeader *slice, const Codebook *codebook) {
    reserve(arena, writer, ROOM);
    put(writer, slice->zdiv, ZDIV_BITS);
    put(writer, slice->count - 1, SLICELEN_BITS);
    put(writer, slice->wdiv, WDIV_BITS);
    put(writer, slice->truncated, 1);
    put(writer, slice->new_codebook, 1);
    if (!slice->new_codebook)
        return;
    put(writer, codebook->direct_offset, DIROFS_BITS);
    put(writer, codebook->size ? codebook->size - 1 : 0, PALSIZE_BITS);
    put(writer, codebook->bits - MIN_PALETTE_BITS, PALBITS_BITS);
    for (int i = 0; i < codebook->size; i++)
        put(writer, codebook->palette[i], codebook->bits);
}

static inline uint64_t low_bits(int count) {
    return (1ULL << count) - 1;
}

// Of twelve bits. Not every host has an instruction for it.
static inline int count_ones(uint32_t bits) {
    bits -= bits >> 1 & 0x555;
    bits = (bits & 0x333) + (bits >> 2 & 0x333);
    return (int)((bits * 0x111) >> 8 & 0xF);
}

// The weights' quotients, as the two strings of bits that chunks take their WUNARY0 and WUNARY1 from.
typedef struct {
    int32_t next; // index to add
    uint64_t first, second;
    int first_count, second_count;
} UnaryQuotients;

typedef struct {
    uint32_t first, second;
    int second_count, ended;
} WeightChunk;

static inline WeightChunk next_weight_chunk(UnaryQuotients *unary, const SliceHeader *slice, const uint16_t *indices) {
    while (unary->first_count < CHUNK_SLOTS && unary->next < slice->count) {
        // A slot adds up to two. Unless it is the truncated 2, the last slot adds less.
        int quotient = indices[unary->next++] >> slice->wdiv;
        int twos = quotient / 2, odd = quotient % 2;
        unary->first |= low_bits(twos + odd) << unary->first_count;
        unary->second |= low_bits(twos) << unary->second_count;
        unary->first_count += slice->truncated ? 1 : twos + 1;
        unary->second_count += twos + odd;
    }
    WeightChunk chunk = {.first = unary->first & low_bits(CHUNK_SLOTS)};
    chunk.second_count = count_ones(chunk.first);
    chunk.second = unary->second & low_bits(chunk.second_count);
    chunk.ended = CHUNK_SLOTS - (slice->truncated ? 0 : count_ones(chunk.second));
    unary->first >>= CHUNK_SLOTS;
    unary->first_count = (int)max64(0, unary->first_count - CHUNK_SLOTS); // the last chunk is filled up with zeros
    unary->second >>= chunk.second_count;
    unary->second_count -= chunk.second_count;
    return chunk;
}

typedef struct {
    int32_t ended;
    uint32_t ones_sent; // of the run that is under way
} RunUnary;

static inline uint32_t next_run_chunk(RunUnary *unary, const SliceHeader *slice, const uint32_t *runs) {
    uint32_t bits = chunk_run_bits(slice), chunk = low_bits(chunk_run_bits(slice));
    int32_t count = slice_runs(slice);
    for (uint32_t at = 0;; at++) {
        uint32_t ones = (unary->ended < count ? runs[unary->ended] >> slice->zdiv : 0) - unary->ones_sent;
        if (ones >= bits - at) {
            unary->ones_sent += bits - at;
            return chunk;
        }
        at += ones;
        chunk ^= 1U << at;
        unary->ones_sent = 0;
        unary->ended++;
    }
}

static inline void write_weight_remainders(BitWriter *writer, const uint16_t *indices, int count, int bits) {
    for (int first = 0; first < count; first += CHUNK_SLOTS / 2) {
        int length = (int)min64(count - first, CHUNK_SLOTS / 2) * bits;
        uint64_t remainders = 0;
#pragma GCC unroll 6
        for (int i = CHUNK_SLOTS / 2 - 1; i >= 0; i--)
            remainders = remainders << bits | (indices[first + i] & low_bits(bits));
        put(writer, remainders & low_bits(length), length);
    }
}

static inline void write_run_remainders(BitWriter *writer, const uint32_t *runs, int32_t first, int32_t end, int bits) {
    uint64_t remainders = 0;
    for (int32_t i = end - 1; bits && i >= first; i--)
        remainders = remainders << bits | (runs[i] & low_bits(bits));
    put(writer, remainders, (end - first) * bits);
}

void write_slice(Arena *arena, BitWriter *output, const SliceHeader *header, const Codebook *codebook,
                 const uint16_t *indices, const uint32_t *runs) {
    const SliceHeader slice = *header;
    const int32_t run_count = slice_runs(&slice);
    const bool compressed = slice.wdiv != WDIV_UNCOMPRESSED;
    const int index_bits = compressed ? slice.wdiv : uncompressed_bits(codebook);

    write_slice_header(arena, output, &slice, codebook);
    BitWriter writer = *output;
    UnaryQuotients weight_unary = {0};
    RunUnary run_unary = {0};
    int32_t weights_ended = 0, weights_done = 0, runs_done = 0;
    while (weights_done < slice.count || runs_done < run_count) {
        if (writer.size + ROOM > writer.capacity) {
            *output = writer;
            reserve(arena, output, slice.count + ROOM);
            writer = *output;
        }
        int32_t weights_due = (int32_t)min64(weights_ended, slice.count);
        int32_t runs_due = (int32_t)min64(run_unary.ended, run_count);
        bool has_runs = chunk_has_runs(&slice, weights_ended, run_unary.ended);
        WeightChunk chunk = {0};
        if (chunk_has_weights(&slice, weights_ended, run_unary.ended)) {
            chunk = compressed ? next_weight_chunk(&weight_unary, &slice, indices)
                               : (WeightChunk){.ended = uncompressed_chunk_weights(index_bits)};
            put(&writer, chunk.first, compressed ? CHUNK_SLOTS : 0);
        }
        if (has_runs)
            put(&writer, next_run_chunk(&run_unary, &slice, runs), chunk_run_bits(&slice));
        put(&writer, chunk.second, chunk.second_count);
        write_weight_remainders(&writer, indices + weights_done, weights_due - weights_done, index_bits);
        if (runs_due > runs_done)
            write_run_remainders(&writer, runs, runs_done, runs_due, slice.zdiv);
        weights_ended += chunk.ended;
        weights_done = weights_due;
        runs_done = runs_due;
    }
    *output = writer;
}

Bytes finish_stream(BitWriter *writer) {
    put(writer, ZDIV_END, ZDIV_BITS);
    while (bits_written(writer) % 128)
        put(writer, low_bits(8 - writer->pending_count), 8 - writer->pending_count);
    return (Bytes){writer->data, writer->size};
}
