// Small helpers for sizes and indices.
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline int64_t min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t clamp64(int64_t value, int64_t low, int64_t high) {
    return min64(max64(value, low), high);
}

// `value` must not be negative.
static inline int64_t divide_up(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline int64_t round_up(int64_t value, int64_t multiple) {
    return divide_up(value, multiple) * multiple;
}

// Two more for divisors that are not constants but are nearly always powers of two, which need no division.
static inline int64_t round_up_to_unit(int64_t value, int64_t unit) {
    return unit & (unit - 1) ? round_up(value, unit) : (value + unit - 1) & -unit;
}

static inline bool is_multiple_of_unit(int64_t value, int64_t unit) {
    return (unit & (unit - 1) ? value % unit : value & (unit - 1)) == 0;
}

static inline int64_t greatest_common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static inline bool has_bit(int32_t mask, int bit) {
    return (uint32_t)mask >> bit & 1;
}

// Runs with `bit` at the position of each set bit of an unsigned mask, lowest first.
// NOLINTBEGIN(bugprone-macro-parentheses): `bit` is a name
#define FOR_EACH_BIT(bit, mask)                                                                    \
    for (unsigned bit##_rest = (mask), bit; bit##_rest && (bit = __builtin_ctz(bit##_rest), true); \
         bit##_rest &= bit##_rest - 1)
// NOLINTEND(bugprone-macro-parentheses)
