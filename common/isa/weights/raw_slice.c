#include "common/isa/weights/raw_slice.h"

#include "common/isa/weights/slice_writer.h"

enum { RAW_BITS = 8, RAW_OFFSET = 1 };

static SliceHeader uncompressed_header(int32_t count) {
    return (SliceHeader){count, ZDIV_NO_RUNS, WDIV_UNCOMPRESSED, .new_codebook = true};
}

uint8_t raw_byte_of_weight(int weight) {
    return (uint8_t)(weight ? code_of_weight((int16_t)weight) - RAW_OFFSET : 0);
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
