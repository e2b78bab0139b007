#include "common/isa/weights/raw_slice.h"

#include "common/isa/weights/slice_writer.h"

enum { RAW_BITS = 8, RAW_OFFSET = 1 };

static SliceHeader uncompressed_header(int32_t count) {
    return (SliceHeader){count, ZDIV_NO_RUNS, WDIV_UNCOMPRESSED, .new_codebook = true};
}

uint8_t raw_byte_of_weight(int weight) {
    return (uint8_t)(weight ? code_of_weight((int16_t)weight) - RAW_OFFSET : 0);
}

int weight_of_raw_byte(uint8_t byte) {
    int code = byte + RAW_OFFSET;
    return code & 1 ? -(code >> 1) : code >> 1;
}

typedef struct {
    Bytes stream;
    const bool *is_marked;
    int64_t bit;
    bool is_lost; // it met a marked byte, or the end
} MarkedReader;

// Of a long field, the first 31 bits.
static int32_t take_unmarked(MarkedReader *reader, int64_t bits) {
    int32_t value = 0;
    for (int64_t i = 0; i < bits && !reader->is_lost; i++, reader->bit++) {
        size_t byte = (size_t)reader->bit / 8;
        reader->is_lost = byte >= reader->stream.size || reader->is_marked[byte];
        if (!reader->is_lost && i < 31)
            value |= (reader->stream.data[byte] >> reader->bit % 8 & 1) << i;
    }
    return value;
}

static Codebook take_codebook(MarkedReader *reader) {
    Codebook codebook = {.direct_offset = take_unmarked(reader, DIROFS_BITS)};
    int last_entry = take_unmarked(reader, PALSIZE_BITS);
    codebook.size = last_entry ? last_entry + 1 : 0;
    codebook.bits = take_unmarked(reader, PALBITS_BITS) + MIN_PALETTE_BITS;
    take_unmarked(reader, (int64_t)codebook.size * codebook.bits);
    return codebook;
}

bool are_raw_weights(Bytes stream, const bool *is_marked) {
    MarkedReader reader = {stream, is_marked, .bit = 0};
    for (int zdiv; stream.size && (zdiv = take_unmarked(&reader, ZDIV_BITS)) != ZDIV_END;) {
        int64_t count = take_unmarked(&reader, SLICELEN_BITS) + 1;
        int wdiv = take_unmarked(&reader, WDIV_BITS), truncated = take_unmarked(&reader, 1);
        if (zdiv != ZDIV_NO_RUNS || wdiv != WDIV_UNCOMPRESSED || truncated || !take_unmarked(&reader, 1))
            return false;
        Codebook codebook = take_codebook(&reader);
        if (!codebook.size && codebook.direct_offset == RAW_OFFSET && codebook.bits == RAW_BITS && reader.bit % 8 == 0)
            reader.bit += count * RAW_BITS;
        else
            take_unmarked(&reader, count * uncompressed_bits(&codebook));
    }
    take_unmarked(&reader, (int64_t)stream.size * 8 - reader.bit);
    return !reader.is_lost;
}

// One bit for each weight. A header has four and a half bytes, so the width of the two entries decides the alignment.
static void write_two_values(Arena *arena, BitWriter *writer, const bool *has_value, int32_t count, int value,
                             int entry_bits) {
    uint16_t *indices = NEW_ARRAY(arena, uint16_t, count + CHUNK_SLOTS);
    for (int32_t i = 0; value && i < count; i++)
        indices[i] = has_value[i];
    SliceHeader header = uncompressed_header(count);
    Codebook codebook = {.size = 2, .bits = entry_bits, .palette = {0, code_of_weight((int16_t)(value ? value : 1))}};
    write_slice(arena, writer, &header, &codebook, indices, NULL);
}

Bytes raw_slice_opening(Arena *arena, const bool *has_value, int32_t count, int value, int32_t raw_count) {
    BitWriter writer = {0};
    write_two_values(arena, &writer, has_value, count, value, RAW_BITS);
    SliceHeader header = uncompressed_header(raw_count);
    write_slice_header(arena, &writer, &header, &(Codebook){.direct_offset = RAW_OFFSET, .bits = RAW_BITS});
    return (Bytes){writer.data, writer.size};
}

Bytes zero_slice(Arena *arena, int32_t count) {
    BitWriter writer = {0};
    write_two_values(arena, &writer, NULL, count, 0, MIN_PALETTE_BITS);
    return (Bytes){writer.data, writer.size};
}
