// The vector operations of avx512.c for AArch64, where a cell is four registers. Before including this, a file defines
// KERNEL and INLINE, and afterwards add_products().
#pragma once

#include "sim/datapath/kernels/kernels.h"

#include <arm_neon.h>
#include <string.h>

enum { TILE_PIXELS = 4, BYTE_TILE_PIXELS = 4, TILE_BRICKS = 1, DEPTHWISE_PIXELS = 4 };

typedef struct {
    int32x4_t quarter[4];
} Vector;

// The vector whose quarter `q` is the expression.
#define BY_QUARTERS(expression)                                             \
    __extension__({                                                         \
        Vector whole;                                                       \
        UNROLLED for (int q = 0; q < 4; q++) whole.quarter[q] = expression; \
        whole;                                                              \
    })

#define BINARY(name, type, expression)                                              \
    INLINE int32x4_t name##_quarter(type a, type b) {                               \
        return (int32x4_t)(expression);                                             \
    }                                                                               \
    INLINE Vector name(Vector a, Vector b) {                                        \
        return BY_QUARTERS(name##_quarter((type)a.quarter[q], (type)b.quarter[q])); \
    }

// Arithmetic is unsigned so that it may wrap. A shift goes right if its count is negative.
BINARY(add, uint32x4_t, vaddq_u32(a, b))
BINARY(subtract, uint32x4_t, vsubq_u32(a, b))
BINARY(multiply, uint32x4_t, vmulq_u32(a, b))
BINARY(minimum, int32x4_t, vminq_s32(a, b))
BINARY(maximum, int32x4_t, vmaxq_s32(a, b))
BINARY(shift_left, int32x4_t, vshlq_s32(a, b))
BINARY(shift_right, int32x4_t, vshlq_s32(a, vnegq_s32(b)))
BINARY(bitwise_and, int32x4_t, vandq_s32(a, b))
BINARY(less_than, int32x4_t, vcltq_s32(a, b))

INLINE Vector splat(int32_t value) {
    return BY_QUARTERS(vdupq_n_s32(value));
}

INLINE Vector load_cell(const Cell *cell) {
    return BY_QUARTERS(vld1q_s32(cell->lane + 4 * q));
}

INLINE void store_cell(Cell *cell, Vector vector) {
    UNROLLED for (int q = 0; q < 4; q++) vst1q_s32(cell->lane + 4 * q, vector.quarter[q]);
}

INLINE Vector low_half(Vector vector) {
    return (Vector){{vector.quarter[0], vector.quarter[1]}};
}

// Elements 0 to 7 if `half` is 0, and else 8 to 15, in 16 bits each.
INLINE int16x8_t load_eight(const uint8_t *from, int half, int bytes, bool is_signed) {
    if (bytes == 2)
        return (int16x8_t)vld1q_u8(from + 16 * half);
    uint8x16_t all = vld1q_u8(from);
    uint8x8_t eight = half ? vget_high_u8(all) : vget_low_u8(all);
    return is_signed ? vmovl_s8((int8x8_t)eight) : (int16x8_t)vmovl_u8(eight);
}

INLINE int16x4_t half_of(int16x8_t eight, int half) {
    return half ? vget_high_s16(eight) : vget_low_s16(eight);
}

INLINE int32x4_t load_quarter(const uint8_t *from, int q, int bytes, bool is_signed) {
    if (bytes == 4)
        return (int32x4_t)vld1q_u8(from + 16 * q);
    int16x4_t four = half_of(load_eight(from, q / 2, bytes, is_signed), q % 2);
    return is_signed ? vmovl_s16(four) : (int32x4_t)vmovl_u16((uint16x4_t)four);
}

INLINE Vector load_elements(const uint8_t *from, int bytes, bool is_signed) {
    return BY_QUARTERS(load_quarter(from, q, bytes, is_signed));
}

// The low 16 bits of lanes 0 to 7 if `half` is 0, and else of lanes 8 to 15.
INLINE int16x8_t low_bits(Vector vector, int half) {
    return vuzp1q_s16((int16x8_t)vector.quarter[2 * half], (int16x8_t)vector.quarter[2 * half + 1]);
}

INLINE int16x8_t high_bits(Vector vector, int half) {
    return vuzp2q_s16((int16x8_t)vector.quarter[2 * half], (int16x8_t)vector.quarter[2 * half + 1]);
}

INLINE void store_bytes(uint8_t *to, uint8x16_t bytes, int count) {
    if (count == 16)
        vst1q_u8(to, bytes);
    else
        store_few_bytes(to, vgetq_lane_u64((uint64x2_t)bytes, 0), vgetq_lane_u64((uint64x2_t)bytes, 1), count);
}

INLINE void store_elements(uint8_t *to, Vector vector, int bytes, int lanes) {
    if (bytes == 1) {
        store_bytes(to, vuzp1q_u8((uint8x16_t)low_bits(vector, 0), (uint8x16_t)low_bits(vector, 1)), lanes);
        return;
    }
    uint8_t spilled[sizeof(Cell)];
    uint8_t *whole = lanes == LANES ? to : spilled;
    UNROLLED for (int i = 0; i < bytes; i++)
        vst1q_u8(whole + 16 * i, bytes == 2 ? (uint8x16_t)low_bits(vector, i) : (uint8x16_t)vector.quarter[i]);
    if (lanes < LANES)
        memcpy(to, spilled, (size_t)lanes * bytes);
}

INLINE void widen_bytes(const uint8_t *from, uint8_t *to) {
    int16x8_t low = load_eight(from, 0, 1, false), high = load_eight(from, 1, 1, false);
    vst1q_u8(to, (uint8x16_t)low);
    vst1q_u8(to + 16, (uint8x16_t)high);
}

// Adds the products of the first four lanes if `half` is 0, and else of the last four.
INLINE int32x4_t add_four_products(int32x4_t sums, int16x8_t a, int16x8_t b, int half) {
    return half ? vmlal_high_s16(sums, a, b) : vmlal_s16(sums, vget_low_s16(a), vget_low_s16(b));
}

INLINE Vector swap_pair_order(Vector vector) {
    return vector;
}

INLINE Vector add_pair_products(Vector sums, const uint8_t *first, const uint8_t *second, Vector weights) {
    sums = BY_QUARTERS(
        add_four_products(sums.quarter[q], load_eight(first, q / 2, 2, true), low_bits(weights, q / 2), q % 2));
    return BY_QUARTERS(
        add_four_products(sums.quarter[q], load_eight(second, q / 2, 2, true), high_bits(weights, q / 2), q % 2));
}

// For the same four lanes, adds `a` times the first of `pair` and `b` times the second.
INLINE int32x4_t add_paired_products(int32x4_t sums, int16x8_t a, int16x8_t b, int16x8_t pair, int half) {
    if (half)
        return vmlal_high_laneq_s16(vmlal_high_laneq_s16(sums, a, pair, 0), b, pair, 1);
    return vmlal_laneq_s16(vmlal_laneq_s16(sums, vget_low_s16(a), pair, 0), vget_low_s16(b), pair, 1);
}

// Adds the products of each lane's two signed halves, where all lanes of `inputs` are alike. The compiler parts the
// weights' halves once for all the pixels of a tile.
INLINE Vector add_products_of_halves(Vector sums, Vector inputs, Vector weights) {
    return BY_QUARTERS(add_paired_products(sums.quarter[q], low_bits(weights, q / 2), high_bits(weights, q / 2),
                                           (int16x8_t)inputs.quarter[0], q % 2));
}

// Of each four lanes, the addends of the first two and those of the last two.
typedef struct {
    Vector multiplier, first_addends, last_addends;
} Factor;

INLINE Factor prepare_factor(Vector multiplier, Vector addend_low, Vector addend_high) {
    return (Factor){multiplier, BY_QUARTERS(vzip1q_s32(addend_low.quarter[q], addend_high.quarter[q])),
                    BY_QUARTERS(vzip2q_s32(addend_low.quarter[q], addend_high.quarter[q]))};
}

INLINE Vector swap_product_order(Vector vector) {
    return vector;
}

// SQRDMULH will not do: it saturates, and its addend is fixed.
INLINE int32x4_t multiply_quarter_high(int32x4_t a, const Factor *factor, int q, int shift) {
    int32x4_t multiplier = factor->multiplier.quarter[q];
    uint64x2_t low = vaddq_u64((uint64x2_t)factor->first_addends.quarter[q],
                               (uint64x2_t)vmull_s32(vget_low_s32(a), vget_low_s32(multiplier)));
    uint64x2_t high = vaddq_u64((uint64x2_t)factor->last_addends.quarter[q], (uint64x2_t)vmull_high_s32(a, multiplier));
    return shift == 32 ? vuzp2q_s32((int32x4_t)low, (int32x4_t)high)
                       : (int32x4_t)vshrn_high_n_u64(vshrn_n_u64(low, 31), high, 31);
}

INLINE Vector multiply_high(const Cell *cell, const Factor *factor, int shift) {
    return BY_QUARTERS(multiply_quarter_high(vld1q_s32(cell->lane + 4 * q), factor, q, shift));
}

typedef struct {
    int16x8_t low, high, offset;
} Clamp;

INLINE Clamp prepare_clamp(int32_t low, int32_t high, int32_t offset) {
    return (Clamp){vdupq_n_s16((int16_t)low), vdupq_n_s16((int16_t)high), vdupq_n_s16((int16_t)offset)};
}

INLINE uint8x16_t clamp_eight(Vector vector, int half, const Clamp *clamp) {
    int16x8_t eight = vqmovn_high_s32(vqmovn_s32(vector.quarter[2 * half]), vector.quarter[2 * half + 1]);
    eight = vminq_s16(vmaxq_s16(eight, clamp->low), clamp->high);
    return (uint8x16_t)vaddq_u16((uint16x8_t)eight, (uint16x8_t)clamp->offset);
}

INLINE void store_clamped(uint8_t *to, Vector vector, const Clamp *clamp, bool is_product, int bytes, int lanes) {
    (void)is_product;
    uint8x16_t low = clamp_eight(vector, 0, clamp), high = clamp_eight(vector, 1, clamp);
    store_bytes(to, bytes == 1 ? vuzp1q_u8(low, high) : low, (int)min64(16, bytes * lanes));
    if (bytes * lanes > 16)
        store_bytes(to + 16, high, bytes * lanes - 16);
}

typedef struct {
    uint8x16x4_t quarters[4];
} ByteTable;

INLINE ByteTable prepare_table(const uint8_t *entries) {
    return (ByteTable){
        {vld1q_u8_x4(entries), vld1q_u8_x4(entries + 64), vld1q_u8_x4(entries + 128), vld1q_u8_x4(entries + 192)}};
}

// A look-up takes 64 entries, and leaves alone the lanes whose index lies past them.
INLINE void store_entries(uint8_t *to, const ByteTable *table, const uint8_t *indices, int lanes) {
    uint8x16_t bytes = vld1q_u8(indices), found = vqtbl4q_u8(table->quarters[0], bytes);
    UNROLLED for (int q = 1; q < 4; q++) found = vqtbx4q_u8(found, table->quarters[q], bytes ^ vdupq_n_u8(64 * q));
    store_bytes(to, found, lanes);
}
