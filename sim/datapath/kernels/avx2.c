// The vector operations of avx512.c for AVX2, where a cell is two registers.
#include "sim/datapath/kernels/kernels.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL static __attribute__((target("avx2")))
#define INLINE KERNEL inline __attribute__((always_inline))

enum { TILE_PIXELS = 6, BYTE_TILE_PIXELS = 4, TILE_BRICKS = 1, DEPTHWISE_PIXELS = 4 };

enum { WEIGHT_LAYOUT = WEIGHTS_IN_LANES_OF_BYTE_PAIRS };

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
BINARY(multiply_bytes, _mm256_maddubs_epi16)
BINARY(minimum, _mm256_min_epi32)
BINARY(maximum, _mm256_max_epi32)
BINARY(shift_left, _mm256_sllv_epi32)
BINARY(shift_right, _mm256_srav_epi32)
BINARY(bitwise_and, _mm256_and_si256)

INLINE Vector less_than(Vector a, Vector b) {
    return (Vector){a.low < b.low, a.high < b.high};
}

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
    return add(sums, element_bytes == 1 ? multiply_halves(multiply_bytes(inputs, weights), splat(0x10001))
                                        : multiply_halves(inputs, weights));
}

// Interleaving works within each half of a register, so the middle quarters change places.
INLINE Vector swap_pair_order(Vector vector) {
    return join(_mm256_permute2x128_si256((__m256i)vector.low, (__m256i)vector.high, 0x20),
                _mm256_permute2x128_si256((__m256i)vector.low, (__m256i)vector.high, 0x31));
}

INLINE Vector add_pair_products(Vector sums, const uint8_t *first, const uint8_t *second, Vector weights) {
    __m256i a = _mm256_loadu_si256((const void *)first), b = _mm256_loadu_si256((const void *)second);
    return add_products(sums, join(_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)), weights, 2);
}

// The multiplier takes the even lanes and the odd ones separately, as 64 bits each.
typedef struct {
    __m256i even, odd, even_addend, odd_addend;
} HalfFactor;

typedef struct {
    HalfFactor low, high;
} Factor;

INLINE HalfFactor prepare_half(Half multiplier, Half addend_low, Half addend_high) {
    return (HalfFactor){(__m256i)multiplier, _mm256_srli_epi64((__m256i)multiplier, 32),
                        _mm256_blend_epi32((__m256i)addend_low, _mm256_slli_epi64((__m256i)addend_high, 32), 0xAA),
                        _mm256_blend_epi32(_mm256_srli_epi64((__m256i)addend_low, 32), (__m256i)addend_high, 0xAA)};
}

INLINE Factor prepare_factor(Vector multiplier, Vector addend_low, Vector addend_high) {
    return (Factor){prepare_half(multiplier.low, addend_low.low, addend_high.low),
                    prepare_half(multiplier.high, addend_low.high, addend_high.high)};
}

// One shuffle can gather the high words, if the middle two of every four lanes may change places.
INLINE Vector swap_product_order(Vector vector) {
    return join(_mm256_shuffle_epi32((__m256i)vector.low, 0xD8), _mm256_shuffle_epi32((__m256i)vector.high, 0xD8));
}

INLINE __m256i multiply_half_high(const __m256i *lanes, const HalfFactor *factor, int shift) {
    __m256i odd; // straight from memory this takes no vector unit, but compilers would shuffle a register
    __asm__("vmovshdup %1, %0" : "=x"(odd) : "m"(*lanes));
    __m256i even = _mm256_add_epi64(_mm256_mul_epi32(*lanes, factor->even), factor->even_addend);
    odd = _mm256_add_epi64(_mm256_mul_epi32(odd, factor->odd), factor->odd_addend);
    if (shift == 31) {
        even = _mm256_add_epi64(even, even);
        odd = _mm256_add_epi64(odd, odd);
    }
    return (__m256i)_mm256_shuffle_ps((__m256)even, (__m256)odd, 0xDD);
}

INLINE Vector multiply_high(const Cell *cell, const Factor *factor, int shift) {
    return join(multiply_half_high((const void *)cell->lane, &factor->low, shift),
                multiply_half_high((const void *)(cell->lane + 8), &factor->high, shift));
}

// In 16 bits, a cell is one register.
typedef struct {
    __m256i low, high, offset;
} Clamp;

INLINE Clamp prepare_clamp(int32_t low, int32_t high, int32_t offset) {
    return (Clamp){_mm256_set1_epi16((int16_t)low), _mm256_set1_epi16((int16_t)high),
                   _mm256_set1_epi16((int16_t)offset)};
}

INLINE void store_clamped(uint8_t *to, Vector vector, const Clamp *clamp, bool is_product, int bytes, int lanes) {
    __m256i halves = _mm256_packs_epi32((__m256i)vector.low, (__m256i)vector.high);
    halves = _mm256_add_epi16(_mm256_min_epi16(_mm256_max_epi16(halves, clamp->low), clamp->high), clamp->offset);
    if (bytes == 1) {
        halves = _mm256_shuffle_epi8(halves, _mm256_set1_epi64x(is_product ? 0x0E0A0C0806020400 : 0x0E0C0A0806040200));
        store_bytes(to, _mm_unpacklo_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)), lanes);
        return;
    }
    if (is_product)
        halves = _mm256_shufflehi_epi16(_mm256_shufflelo_epi16(halves, 0xD8), 0xD8);
    __m128i low = _mm256_castsi256_si128(halves), high = _mm256_extracti128_si256(halves, 1);
    store_bytes(to, _mm_unpacklo_epi64(low, high), (int)min64(16, 2 * lanes));
    if (lanes > LANES / 2)
        store_bytes(to + 16, _mm_unpackhi_epi64(low, high), 2 * lanes - 16);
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
