// The vector operations for AVX-512 with VNNI, where a cell is one register.
#include "sim/datapath/kernels/kernels.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL static __attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,avx512cd,avx512vnni,bmi2")))
#define INLINE KERNEL inline __attribute__((always_inline))

enum { TILE_PIXELS = 8, BYTE_TILE_PIXELS = 8, TILE_BRICKS = 3, DEPTHWISE_PIXELS = 8 };
enum { WEIGHT_LAYOUT = WEIGHTS_IN_LANES_OF_BYTES };

// Not __m512i, whose 64-bit lanes make GCC copy every sum on its way to and from the 32-bit instructions.
typedef int32_t Vector __attribute__((vector_size(64)));

#define BINARY(name, intrinsic)                           \
    INLINE Vector name(Vector a, Vector b) {              \
        return (Vector)intrinsic((__m512i)a, (__m512i)b); \
    }

BINARY(add, _mm512_add_epi32)
BINARY(subtract, _mm512_sub_epi32)
BINARY(multiply, _mm512_mullo_epi32)
BINARY(minimum, _mm512_min_epi32)
BINARY(maximum, _mm512_max_epi32)
BINARY(shift_left, _mm512_sllv_epi32)
BINARY(shift_right, _mm512_srav_epi32)
BINARY(bitwise_and, _mm512_and_si512)

// -1 where it is, and 0 elsewhere.
INLINE Vector less_than(Vector a, Vector b) {
    return a < b;
}

INLINE Vector splat(int32_t value) {
    return (Vector)_mm512_set1_epi32(value);
}

INLINE Vector load_cell(const Cell *cell) {
    return (Vector)_mm512_load_si512(cell);
}

INLINE void store_cell(Cell *cell, Vector vector) {
    _mm512_store_si512(cell, (__m512i)vector);
}

// At least the low half, and zeros for what is left out. Here that would save nothing.
INLINE Vector low_half(Vector vector) {
    return vector;
}

INLINE Vector load_elements(const uint8_t *from, int bytes, bool is_signed) {
    if (bytes == 1) {
        __m128i elements = _mm_loadu_si128((const void *)from);
        return (Vector)(is_signed ? _mm512_cvtepi8_epi32(elements) : _mm512_cvtepu8_epi32(elements));
    }
    if (bytes == 2) {
        __m256i elements = _mm256_loadu_si256((const void *)from);
        return (Vector)(is_signed ? _mm512_cvtepi16_epi32(elements) : _mm512_cvtepu16_epi32(elements));
    }
    return (Vector)_mm512_loadu_si512(from);
}

// The low `bytes` of each of the first lanes.
INLINE void store_elements(uint8_t *to, Vector vector, int bytes, int lanes) {
    __mmask16 mask = (__mmask16)((1 << lanes) - 1);
    if (bytes == 1)
        _mm_mask_storeu_epi8(to, mask, _mm512_cvtepi32_epi8((__m512i)vector));
    else if (bytes == 2)
        _mm256_mask_storeu_epi16(to, mask, _mm512_cvtepi32_epi16((__m512i)vector));
    else
        _mm512_mask_storeu_epi32(to, mask, (__m512i)vector);
}

// 16 unsigned bytes to 16 bits each.
INLINE void widen_bytes(const uint8_t *from, uint8_t *to) {
    _mm256_storeu_si256((void *)to, _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from)));
}

// Adds the products of each lane's two signed halves, or of its four bytes, of which the inputs' are unsigned.
INLINE Vector add_products(Vector sums, Vector inputs, Vector weights, int element_bytes) {
    return (Vector)(element_bytes == 1 ? _mm512_dpbusd_epi32((__m512i)sums, (__m512i)inputs, (__m512i)weights)
                                       : _mm512_dpwssd_epi32((__m512i)sums, (__m512i)inputs, (__m512i)weights));
}

// Between the usual order of lanes and that of add_pair_products, either way.
INLINE Vector swap_pair_order(Vector vector) {
    return vector;
}

// Adds the products of two taps' 16-bit elements and the halves of each lane of the weights.
INLINE Vector add_pair_products(Vector sums, const uint8_t *first, const uint8_t *second, Vector weights) {
    const Vector lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    __m512i both = _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu_si256((const void *)first)),
                                      _mm256_loadu_si256((const void *)second), 1);
    return add_products(sums, (Vector)_mm512_permutexvar_epi16((__m512i)(lanes | (lanes + LANES) << 16), both), weights,
                        2);
}

// The multiplier takes the even lanes and the odd ones separately, as 64 bits each.
typedef struct {
    __m512i even, odd, even_addend, odd_addend;
} Factor;

INLINE Factor prepare_factor(Vector multiplier, Vector addend_low, Vector addend_high) {
    return (Factor){(__m512i)multiplier, _mm512_srli_epi64((__m512i)multiplier, 32),
                    _mm512_mask_blend_epi32(0xAAAA, (__m512i)addend_low, _mm512_slli_epi64((__m512i)addend_high, 32)),
                    _mm512_mask_blend_epi32(0xAAAA, _mm512_srli_epi64((__m512i)addend_low, 32), (__m512i)addend_high)};
}

// Between the usual order of lanes and that of multiply_high, either way.
INLINE Vector swap_product_order(Vector vector) {
    return vector;
}

// (cell * multiplier + addend) >> shift, which is 31 or 32.
INLINE Vector multiply_high(const Cell *cell, const Factor *factor, int shift) {
    __m512i lanes = (__m512i)load_cell(cell);
    __m512i odd_lanes = (__m512i)_mm512_movehdup_ps(_mm512_load_ps(cell)); // which the load itself can do
    __m512i even = _mm512_add_epi64(_mm512_mul_epi32(lanes, factor->even), factor->even_addend);
    __m512i odd = _mm512_add_epi64(_mm512_mul_epi32(odd_lanes, factor->odd), factor->odd_addend);
    if (shift == 32)
        return (Vector)_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_CDAB);
    return (Vector)_mm512_mask_blend_epi32(0xAAAA, _mm512_srli_epi64(even, 31), _mm512_add_epi64(odd, odd));
}

typedef struct {
    Vector low, high, offset;
    __m512i low_halves, span_bytes, start_bytes; // for store_four_clamped
} Clamp;

// Both bounds fit 16 bits.
INLINE Clamp prepare_clamp(int32_t low, int32_t high, int32_t offset) {
    return (Clamp){splat(low),
                   splat(high),
                   splat(offset),
                   _mm512_set1_epi16((int16_t)low),
                   _mm512_set1_epi8((char)(high - low)),
                   _mm512_set1_epi8((char)((uint32_t)low + (uint32_t)offset))};
}

// Clamps, adds the offset, and stores 1 or 2 bytes of each of the first lanes. They may be in the order of a product.
INLINE void store_clamped(uint8_t *to, Vector vector, const Clamp *clamp, bool is_product, int bytes, int lanes) {
    (void)is_product;
    store_elements(to, add(minimum(maximum(vector, clamp->low), clamp->high), clamp->offset), bytes, lanes);
}

// The same for four whole cells of bytes, whose clamp spans at most 256 values. Their bytes share one register.
#define STORES_FOUR_CELLS
INLINE void store_four_clamped(uint8_t *const *addresses, int64_t offset, const Vector cells[4], const Clamp *clamp) {
    __m512i first = _mm512_subs_epi16(_mm512_packs_epi32((__m512i)cells[0], (__m512i)cells[1]), clamp->low_halves);
    __m512i second = _mm512_subs_epi16(_mm512_packs_epi32((__m512i)cells[2], (__m512i)cells[3]), clamp->low_halves);
    __m512i bytes =
        _mm512_add_epi8(_mm512_min_epu8(_mm512_packus_epi16(first, second), clamp->span_bytes), clamp->start_bytes);
    bytes = _mm512_permutexvar_epi32(_mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), bytes);
    uint8_t *to[] = {addresses[0] + offset, addresses[1] + offset, addresses[2] + offset, addresses[3] + offset};
    _mm_storeu_si128((void *)to[0], _mm512_castsi512_si128(bytes));
    _mm_storeu_si128((void *)to[1], _mm512_extracti32x4_epi32(bytes, 1));
    _mm_storeu_si128((void *)to[2], _mm512_extracti32x4_epi32(bytes, 2));
    _mm_storeu_si128((void *)to[3], _mm512_extracti32x4_epi32(bytes, 3));
}

typedef struct {
    __m512i quarters[4];
} ByteTable;

INLINE ByteTable prepare_table(const uint8_t *entries) {
    return (ByteTable){{_mm512_loadu_si512(entries), _mm512_loadu_si512(entries + 64),
                        _mm512_loadu_si512(entries + 128), _mm512_loadu_si512(entries + 192)}};
}

// Picks the word that holds each entry, and rotates the entry to its low byte, which is all that counts.
INLINE Vector look_up_bytes(const ByteTable *table, Vector indices) {
    __m512i words = (__m512i)(indices >> 2);
    __m512i lower = _mm512_permutex2var_epi32(table->quarters[0], words, table->quarters[1]);
    __m512i upper = _mm512_permutex2var_epi32(table->quarters[2], words, table->quarters[3]);
    __mmask16 in_upper = _mm512_test_epi32_mask((__m512i)indices, (__m512i)splat(128));
    return (Vector)_mm512_rorv_epi32(_mm512_mask_blend_epi32(in_upper, lower, upper), (__m512i)(indices << 3));
}

// The table's entries for the first `lanes` of 16 indices.
INLINE void store_entries(uint8_t *to, const ByteTable *table, const uint8_t *indices, int lanes) {
    store_elements(to, look_up_bytes(table, load_elements(indices, 1, false)), 1, lanes);
}

#include "sim/datapath/kernels/vector.inc"

#include "sim/datapath/kernels/shared.inc"

const Kernels *avx512_kernels(void) {
    // Every processor with VNNI and byte instructions has the other extensions too.
    return __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") ? &kernels : NULL;
}
#else
const Kernels *avx512_kernels(void) {
    return NULL;
}
#endif
