// The vector operations as loops over lanes, for any host. Arithmetic wraps around, as the instructions' does.
#include "sim/datapath/kernels/kernels.h"

#include <string.h>

#define KERNEL static
#define INLINE static inline __attribute__((always_inline))

enum { TILE_PIXELS = 2, TILE_BRICKS = 1, MULTIPLIES_BYTES = false };

typedef struct {
    int32_t lane[LANES];
} Vector;

#define LANEWISE(expression)                    \
    Vector result;                              \
    for (int i = 0; i < LANES; i++)             \
        result.lane[i] = (int32_t)(expression); \
    return result

// clang-format off
INLINE Vector splat(int32_t value) { LANEWISE(value); }
INLINE Vector load_cell(const Cell *cell) { LANEWISE(cell->lane[i]); }
INLINE Vector add(Vector a, Vector b) { LANEWISE((uint32_t)a.lane[i] + (uint32_t)b.lane[i]); }
INLINE Vector subtract(Vector a, Vector b) { LANEWISE((uint32_t)a.lane[i] - (uint32_t)b.lane[i]); }
INLINE Vector multiply(Vector a, Vector b) { LANEWISE((uint32_t)a.lane[i] * (uint32_t)b.lane[i]); }
INLINE Vector minimum(Vector a, Vector b) { LANEWISE(a.lane[i] < b.lane[i] ? a.lane[i] : b.lane[i]); }
INLINE Vector maximum(Vector a, Vector b) { LANEWISE(a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i]); }
INLINE Vector shift_left(Vector a, Vector b) { LANEWISE((uint32_t)a.lane[i] << b.lane[i]); }
INLINE Vector shift_right(Vector a, Vector b) { LANEWISE(a.lane[i] >> b.lane[i]); }
// By up to 32.
INLINE Vector shift_right_unsigned(Vector a, Vector b) { LANEWISE((uint64_t)(uint32_t)a.lane[i] >> b.lane[i]); }
// clang-format on

INLINE void store_cell(Cell *cell, Vector vector) {
    memcpy(cell, &vector, sizeof vector);
}

INLINE Vector load_elements(const uint8_t *from, int bytes, bool is_signed) {
    LANEWISE(load_element(from + i * bytes, bytes, is_signed));
}

// The low `bytes` of each of the first lanes.
INLINE void store_elements(uint8_t *to, Vector vector, int bytes, int lanes) {
    uint8_t narrow[LANES];
    uint16_t halves[LANES];
    for (int i = 0; i < LANES; i++)
        narrow[i] = (uint8_t)(halves[i] = (uint16_t)vector.lane[i]);
    const void *elements = bytes == 1 ? (void *)narrow : bytes == 2 ? (void *)halves : (void *)vector.lane;
    if (lanes == LANES)
        memcpy(to, elements, (size_t)LANES * bytes);
    else
        memcpy(to, elements, (size_t)lanes * bytes);
}

// 16 unsigned bytes to 16 bits each.
INLINE void widen_bytes(const uint8_t *from, uint8_t *to) {
    uint16_t halves[LANES];
    for (int i = 0; i < LANES; i++)
        halves[i] = from[i];
    memcpy(to, halves, sizeof halves);
}

// Adds the products of each lane's two signed halves or, with MULTIPLIES_BYTES, of its four bytes.
INLINE Vector add_products(Vector sums, Vector inputs, Vector weights, int element_bytes) {
    (void)element_bytes;
    LANEWISE((uint32_t)sums.lane[i] + (uint32_t)((int16_t)inputs.lane[i] * (int16_t)weights.lane[i] +
                                                 (int16_t)(inputs.lane[i] >> 16) * (int16_t)(weights.lane[i] >> 16)));
}

// The same where the weights' high halves are 0.
INLINE Vector add_low_products(Vector sums, Vector inputs, Vector weights) {
    LANEWISE((uint32_t)sums.lane[i] + (uint32_t)((int16_t)inputs.lane[i] * (int16_t)weights.lane[i]));
}

typedef struct {
    Vector multiplier, nudge;
} Factor;

INLINE Factor prepare_factor(Vector multiplier, Vector nudge) {
    return (Factor){multiplier, nudge};
}

INLINE Vector multiply_high(Vector a, const Factor *factor) {
    LANEWISE(((int64_t)a.lane[i] * factor->multiplier.lane[i] + factor->nudge.lane[i]) >> 31);
}

typedef struct {
    const uint8_t *entries;
} ByteTable;

INLINE ByteTable prepare_table(const uint8_t *entries) {
    return (ByteTable){entries};
}

// Only the low byte of each result counts.
INLINE Vector look_up_bytes(const ByteTable *table, Vector indices) {
    LANEWISE(table->entries[indices.lane[i]]);
}

#include "sim/datapath/kernels/all.inc"

const Kernels *portable_kernels(void) {
    return &kernels;
}
