#include "common/isa/u85/fast_weights.h"

#include "common/base/integers.h"
#include "common/base/list.h"
#include "common/isa/weights/stream.h"

#include <inttypes.h>

enum { FLAG_RAW = 1, FLAG_SMALL_PALETTE = 2, ADJUST_AT = 13, PALETTE_AT = 14, ENTRY_BITS = 9 };
enum { RAW_BITS = 8, LARGEST_WEIGHT = 255 };

static int code_bits(int values, bool may_use_palette) {
    return !may_use_palette || values > FAST_PALETTE_SIZE ? RAW_BITS : values > 4 ? 4 : 2;
}

int64_t fast_bytes(int64_t count, int values, bool may_use_palette) {
    return FAST_HEADER_BYTES + round_up(divide_up(count, 8 / code_bits(values, may_use_palette)), FAST_HEADER_BYTES);
}

static void write_entry(uint8_t *header, int index, int16_t weight) {
    unsigned bits = (unsigned)code_of_weight(weight) << index * ENTRY_BITS % 8;
    header[PALETTE_AT + index * ENTRY_BITS / 8] |= (uint8_t)bits;
    header[PALETTE_AT + index * ENTRY_BITS / 8 + 1] |= (uint8_t)(bits >> 8);
}

static int16_t read_entry(const uint8_t *header, int index) {
    const uint8_t *at = header + PALETTE_AT + index * ENTRY_BITS / 8;
    int code = (at[0] | at[1] << 8) >> index * ENTRY_BITS % 8 & (CODE_COUNT - 1);
    return (int16_t)(code & 1 ? -(code >> 1) : code >> 1);
}

Bytes fast_encode(Arena *arena, const int16_t *weights, int64_t count, bool may_use_palette) {
    bool occurs[2 * LARGEST_WEIGHT + 1] = {0};
    for (int64_t i = 0; i < count; i++)
        occurs[weights[i] + LARGEST_WEIGHT] = true;
    uint8_t codes[2 * LARGEST_WEIGHT + 1];
    int16_t values[2 * LARGEST_WEIGHT + 1] = {0};
    int different = 0;
    for (int i = 0; i < COUNT_OF(occurs); i++)
        if (occurs[i]) {
            codes[i] = (uint8_t)different;
            values[different++] = (int16_t)(i - LARGEST_WEIGHT);
        }

    size_t size = (size_t)fast_bytes(count, different, may_use_palette);
    uint8_t *header = arena_alloc(arena, size), *body = header + FAST_HEADER_BYTES;
    int bits = code_bits(different, may_use_palette);
    if (bits == RAW_BITS) {
        int adjust = (int)clamp64(0, INT8_MIN - values[0], INT8_MAX - values[different - 1]);
        header[0] = FLAG_RAW;
        header[ADJUST_AT] = (uint8_t)adjust;
        for (int64_t i = 0; i < count; i++)
            body[i] = (uint8_t)(weights[i] + adjust);
    } else {
        header[0] = bits == 2 ? FLAG_SMALL_PALETTE : 0;
        for (int i = 0; i < different; i++)
            write_entry(header, i, values[i]);
        for (int64_t i = 0; i < count; i++)
            body[i * bits / 8] |= (uint8_t)(codes[weights[i] + LARGEST_WEIGHT] << i * bits % 8);
    }
    return (Bytes){header, size};
}

bool fast_decode(Bytes stream, int16_t *weights, int64_t count, Error *error) {
    const uint8_t *header = stream.data;
    int bits = !stream.size || header[0] & FLAG_RAW ? RAW_BITS : header[0] & FLAG_SMALL_PALETTE ? 2 : 4;
    if ((int64_t)stream.size < FAST_HEADER_BYTES + divide_up(count, 8 / bits))
        return FAIL_CHECK(error,
                          "the fast weight stream is too short: %zu bytes cannot hold %" PRId64
                          " weights of %d bits, so the NPU would wait for ever",
                          stream.size, count, bits);
    const uint8_t *body = header + FAST_HEADER_BYTES;
    if (bits == RAW_BITS) {
        for (int64_t i = 0; i < count; i++)
            weights[i] = (int16_t)((int8_t)body[i] - (int8_t)header[ADJUST_AT]);
        return true;
    }
    int16_t palette[FAST_PALETTE_SIZE];
    for (int i = 0; i < FAST_PALETTE_SIZE; i++)
        palette[i] = read_entry(header, i);
    for (int64_t i = 0; i < count; i++)
        weights[i] = palette[body[i * bits / 8] >> i * bits % 8 & ((1 << bits) - 1)];
    return true;
}
