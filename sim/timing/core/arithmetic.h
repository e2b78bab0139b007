// Rates are real numbers and events fall on whole cycles. These are plain IEEE operations, alike on every host.
#pragma once

#include "common/base/integers.h"

// A fraction of a cycle this small is the error of floating point, and must not cost a whole cycle.
#define ROUNDING_NOISE 1e-4

// Counts of jobs, bytes or beats stop here, so that sums cannot overflow. Nothing that could ever finish gets near it.
#define LARGEST_COUNT ((int64_t)1 << 44)

// For the small steps of the event loop, which cost less than a call to them would.
#define EVENT_STEP static inline __attribute__((always_inline))

// Unlike fmin and fmax, these compile to one instruction.
static inline double smaller(double a, double b) {
    return a < b ? a : b;
}

static inline double larger(double a, double b) {
    return a > b ? a : b;
}

static inline int64_t whole_cycles(double cycles) {
    return (int64_t)(cycles + (1 - ROUNDING_NOISE));
}

static inline int64_t cycles_rounded_down(double cycles) {
    return (int64_t)(cycles + ROUNDING_NOISE);
}

// These two are for a `power` of two.
static inline int64_t pieces_of(int64_t value, int power) {
    return (value + power - 1) >> __builtin_ctz(power);
}

static inline int64_t whole_pieces(int64_t value, int power) {
    return (value + power - 1) & -(int64_t)power;
}
