// The vector operations of avx512.c for AVX2, where a cell is two registers.
#include "sim/datapath/kernels/kernels.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL static __attribute__((target("avx2")))
#define INLINE KERNEL inline __attribute__((always_inline))

enum { TILE_PIXELS = 5, TILE_BRICKS = 1 };

// The multiplication of bytes saturates, so it is no use.
enum { WEIGHT_LAYOUT = WEIGHTS_IN_LANES };

// Not __m256i, whose 64-bit lanes make GCC copy every sum on its way to and from the 32-bit instructions.
typedef int32_t Half __attribute__((vector_size(32)));

typedef struct {
    Half low, high;
} Vector;

INLINE Vector join(__m256i low, __m256i high) {
    return (Vector){(Half)low, (Half)high};
}

#define BINARY(name, intrinsic)                                                                              \
    INLINE Vector name(Vector a, Vector b) {                                                                 \
        return join(intrinsic((__m256i)a.low, (__m256i)b.low), intrinsic((__m256i)a.high, (__m256i)b.high)); \
    }

BINARY(add, _mm256_add_epi32)
BINARY(subtract, _mm256_sub_epi32)
BINARY(multiply, _mm256_mullo_epi32)
BINARY(multiply_halves, _mm256_madd_epi16)
BINARY(minimum, _mm256_min_epi32)
BINARY(maximum, _mm256_max_epi32)
BINARY(shift_left, _mm256_sllv_epi32)
BINARY(shift_right, _mm256_srav_epi32)
BINARY(shift_right_unsigned, _mm256_srlv_epi32)

INLINE Vector splat(int32_t value) {
    return join(_mm256_set1_epi32(value), _mm256_set1_epi32(value));
}

INLINE Vector load_cell(const Cell *cell) {
    return join(_mm256_load_si256((const void *)cell->lane), _mm256_load_si256((const void *)(cell->lane + 8)));
}

INLINE void store_cell(Cell *cell, Vector vector) {
    _mm256_store_si256((void *)cell->lane, (__m256i)vector.low);
    _mm256_store_si256((void *)(cell->lane + 8), (__m256i)vector.high);
}

INLINE Vector low_half(Vector vector) {
    return (Vector){.low = vector.low};
}

INLINE __m256i load_eight(const uint8_t *from, int bytes, bool is_signed) {
    if (bytes == 1) {
        __m128i elements = _mm_loadu_si64(from);
        return is_signed ? _mm256_cvtepi8_epi32(elements) : _mm256_cvtepu8_epi32(elements);
    }
    if (bytes == 2) {
        __m128i elements = _mm_loadu_si128((const void *)from);
        return is_signed ? _mm256_cvtepi16_epi32(elements) : _mm256_cvtepu16_epi32(elements);
    }
    return _mm256_loadu_si256((const void *)from);
}

INLINE Vector load_elements(const uint8_t *from, int bytes, bool is_signed) {
    return join(load_eight(from, bytes, is_signed), load_eight(from + 8 * bytes, bytes, is_signed));
}

// The first `count` of 16 bytes.
INLINE void store_bytes(uint8_t *to, __m128i bytes, int count) {
    if (count == 16)
        _mm_storeu_si128((void *)to, bytes);
    else
        store_few_bytes(to, (uint64_t)_mm_cvtsi128_si64(bytes), (uint64_t)_mm_extract_epi64(bytes, 1), count);
}

INLINE void store_elements(uint8_t *to, Vector vector, int bytes, int lanes) {
    __m256i packed[2] = {(__m256i)vector.low, (__m256i)vector.high};
    if (bytes < 4) {
        // Packing saturates, and works within each half of a register.
        int32_t mask = (1 << 8 * bytes) - 1;
        packed[0] = _mm256_packus_epi32((__m256i)(vector.low & mask), (__m256i)(vector.high & mask));
        packed[0] = bytes == 2 ? _mm256_permute4x64_epi64(packed[0], 0xD8)
                               : _mm256_permutevar8x32_epi32(_mm256_packus_epi16(packed[0], packed[0]),
                                                             _mm256_setr_epi32(0, 4, 1, 5, 0, 4, 1, 5));
    }
    if (bytes == 1) {
        store_bytes(to, _mm256_castsi256_si128(packed[0]), lanes);
    } else if (lanes < LANES) {
        __m256i spilled[2] = {packed[0], packed[1]};
        memcpy(to, spilled, (size_t)lanes * bytes);
    } else
        for (int i = 0; i < bytes / 2; i++)
            _mm256_storeu_si256((void *)(to + i * sizeof packed[0]), packed[i]);
}

INLINE void widen_bytes(const uint8_t *from, uint8_t *to) {
    _mm256_storeu_si256((void *)to, _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from)));
}

INLINE Vector add_products(Vector sums, Vector inputs, Vector weights, int element_bytes) {
    (void)element_bytes;
    return add(sums, multiply_halves(inputs, weights));
}

INLINE Vector add_low_products(Vector sums, const uint8_t *from, Vector weights, int element_bytes) {
    return add_products(sums, load_elements(from, element_bytes, element_bytes == 2), weights, 2);
}

// The multiplier takes the even lanes and the odd ones separately, as 64 bits each.
typedef struct {
    __m256i even, odd, even_nudge, odd_nudge;
} HalfFactor;

typedef struct {
    HalfFactor low, high;
} Factor;

INLINE HalfFactor prepare_half(Half multiplier, Half nudge) {
    return (HalfFactor){(__m256i)multiplier, _mm256_srli_epi64((__m256i)multiplier, 32), (__m256i)nudge & UINT32_MAX,
                        _mm256_srli_epi64((__m256i)nudge, 32)};
}

INLINE Factor prepare_factor(Vector multiplier, Vector nudge) {
    return (Factor){prepare_half(multiplier.low, nudge.low), prepare_half(multiplier.high, nudge.high)};
}

INLINE __m256i multiply_half_high(Half a, const HalfFactor *factor) {
    __m256i even = _mm256_add_epi64(_mm256_mul_epi32((__m256i)a, factor->even), factor->even_nudge);
    __m256i odd = _mm256_add_epi64(_mm256_mul_epi32(_mm256_srli_epi64((__m256i)a, 32), factor->odd), factor->odd_nudge);
    return _mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_add_epi64(odd, odd), 0xAA);
}

INLINE Vector multiply_high(Vector a, const Factor *factor) {
    return join(multiply_half_high(a.low, &factor->low), multiply_half_high(a.high, &factor->high));
}

// Gathers are slow on many processors, so a table is looked up with shuffles, which take 16 entries at a time. A
// register has a row from each half of the table, as its difference from the row before.
enum { TABLE_ROWS = 8 };
typedef struct {
    __m256i rows[TABLE_ROWS];
} ByteTable;

INLINE ByteTable prepare_table(const uint8_t *entries) {
    ByteTable table;
    __m256i before = _mm256_setzero_si256();
    UNROLLED for (int64_t i = 0; i < TABLE_ROWS; i++) {
        __m256i row = _mm256_loadu2_m128i((const void *)(entries + 128 + 16 * i), (const void *)(entries + 16 * i));
        table.rows[i] = row ^ before;
        before = row;
    }
    return table;
}

// A shuffle gives 0 for a negative index, so each index sums the differences up to its own row, in its own half.
INLINE void store_entries(uint8_t *to, const ByteTable *table, const uint8_t *indices, int lanes) {
    __m256i bytes = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)indices));
    bytes ^= _mm256_setr_m128i(_mm_setzero_si128(), _mm_set1_epi8(INT8_MIN));
    __m256i found = _mm256_setzero_si256();
    UNROLLED for (int i = 0; i < TABLE_ROWS; i++) {
        found ^= _mm256_shuffle_epi8(table->rows[i], bytes);
        bytes = _mm256_subs_epi8(bytes, _mm256_set1_epi8(16));
    }
    store_bytes(to, _mm256_castsi256_si128(found) | _mm256_extracti128_si256(found, 1), lanes);
}

#include "sim/datapath/kernels/vector.inc"

#include "sim/datapath/kernels/shared.inc"

const Kernels *avx2_kernels(void) {
    return __builtin_cpu_supports("avx2") ? &kernels : NULL;
}
#else
const Kernels *avx2_kernels(void) {
    return NULL;
}
#endif
