// Arithmetic modulo the prime 2^61 - 1, in which terms are fingerprinted.
#pragma once

#include "common/base/random.h"

typedef uint64_t Residue; // always below the prime
__extension__ typedef __int128 WideSum;

#define FIELD_PRIME ((UINT64_C(1) << 61) - 1)

// `value` is at most the prime, and `addend` lies within 2^60 of zero.
static inline Residue field_add_small(uint64_t value, int64_t addend) {
    int64_t sum = (int64_t)value + addend;
    sum += (sum >> 63) & (int64_t)FIELD_PRIME;
    return (Residue)sum >= FIELD_PRIME ? (Residue)sum - FIELD_PRIME : (Residue)sum;
}

// `value` must lie within 2^123 of zero.
static inline Residue field_reduce(WideSum value) {
    int64_t folded = (int64_t)(value >> 61) + (int64_t)((uint64_t)value & FIELD_PRIME);
    return field_add_small((uint64_t)folded & FIELD_PRIME, folded >> 61);
}

static inline Residue field_product(Residue a, Residue b) {
    WideSum product = (WideSum)a * b;
    uint64_t folded = (uint64_t)(product >> 61) + ((uint64_t)product & FIELD_PRIME);
    return folded >= FIELD_PRIME ? folded - FIELD_PRIME : folded;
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
