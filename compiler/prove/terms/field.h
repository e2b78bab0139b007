// Arithmetic modulo the prime 2^61 - 1, in which terms are fingerprinted.
#pragma once

#include "common/base/random.h"

typedef uint64_t Residue; // always below the prime
__extension__ typedef __int128 WideSum;

#define FIELD_PRIME ((UINT64_C(1) << 61) - 1)

// `value` must lie within 2^123 of zero.
static inline Residue field_reduce(WideSum value) {
    value += (WideSum)FIELD_PRIME << 63;
    WideSum folded = (value >> 61) + (WideSum)((uint64_t)value & FIELD_PRIME);
    uint64_t rest = (uint64_t)(folded >> 61) + ((uint64_t)folded & FIELD_PRIME);
    return rest >= FIELD_PRIME ? rest - FIELD_PRIME : rest;
}

// `value` is at most the prime, and `addend` lies within 2^60 of zero.
static inline Residue field_add_small(uint64_t value, int64_t addend) {
    int64_t sum = (int64_t)value + addend;
    sum += sum < 0 ? (int64_t)FIELD_PRIME : 0;
    return (Residue)sum >= FIELD_PRIME ? (Residue)sum - FIELD_PRIME : (Residue)sum;
}

static inline Residue field_product(Residue a, Residue b) {
    return field_reduce((WideSum)a * b);
}

static inline Residue field_inverse(Residue value) {
    Residue result = 1;
    for (uint64_t exponent = FIELD_PRIME - 2; exponent; exponent /= 2, value = field_product(value, value))
        result = exponent % 2 ? field_product(result, value) : result;
    return result;
}

// A point of the field that is as good as random, for each point that is itself drawn at random.
static inline Residue field_scramble(Residue point) {
    uint64_t mixed = random_next(&(Random){point}) >> 3;
    return mixed == FIELD_PRIME ? 0 : mixed;
}

// A point of the field that is as good as random for each pair.
static inline Residue field_mix(uint64_t a, uint64_t b) {
    return field_scramble(random_next(&(Random){a}) ^ b);
}
