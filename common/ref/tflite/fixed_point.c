#include "common/ref/tflite/fixed_point.h"

#include <math.h>

// Constants as Q0, each the real value rounded to nearest.
enum {
    ONE_THIRD = 715827883,
    EXP_MINUS_EIGHTH = 1895147668,
    LOG_2 = 1488522236,
    ROOT_HALF = 1518500250,
    FOURTH_ROOT_HALF = 1805811301,
};

Multiplier multiplier_of(double real) {
    if (!isfinite(real))
        return (Multiplier){0};
    int exponent;
    double scaled = frexp(real, &exponent) * 0x1p31;
    int64_t mantissa = (int64_t)(scaled + copysign(0.5, scaled));
    if (mantissa > INT32_MAX) {
        mantissa /= 2;
        exponent++;
    }
    return exponent < -31 ? (Multiplier){0} : (Multiplier){(int32_t)mantissa, exponent};
}

int32_t saturate_real(double whole) {
    if (isnan(whole))
        return 0;
    return whole >= INT32_MAX ? INT32_MAX : whole <= INT32_MIN ? INT32_MIN : (int32_t)whole;
}

bool is_power_of_two(float scale, int *exponent) {
    float logarithm = logf(scale) * (1 / logf(2));
    *exponent = (int)clamp64(saturate_real(roundf(logarithm)), -256, 256);
    return fabsf(logarithm - (float)*exponent) < 1e-3F;
}

static int32_t saturating_shift(int32_t value, int bits) {
    return (int32_t)clamp64(value * (INT64_C(1) << bits), INT32_MIN, INT32_MAX);
}

// Both are at least 0.
static int32_t midpoint(int32_t a, int32_t b) {
    return (int32_t)(((int64_t)a + b + 1) / 2);
}

// Four terms of the Taylor series about -1/8, for a Q0 in [-1/4, 0).
static int32_t exp_of_small(int32_t x) {
    int32_t d = x + (1 << 28);
    int32_t d2 = high_product(d, d), d3 = high_product(d2, d), d4 = high_product(d2, d2);
    int32_t higher_terms = rounding_shift(high_product(rounding_shift(d4, 2) + d3, ONE_THIRD) + d2, 1);
    return wrap32((int64_t)EXP_MINUS_EIGHTH + high_product(EXP_MINUS_EIGHTH, d + higher_terms));
}

int32_t fixed_exp(int32_t x) {
    // exp(-1/4), exp(-1/2), ... exp(-16): one factor for each bit of the whole quarters in x.
    static const int32_t factors[] = {1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242};
    enum { QUARTER = 1 << 24 };
    if (x >= 0)
        return INT32_MAX;
    int32_t small = (x & (QUARTER - 1)) - QUARTER;
    int32_t result = exp_of_small(small * 32);
    for (int64_t quarters = ((int64_t)small - x) / QUARTER, bit = 0; quarters; quarters /= 2, bit++)
        if (quarters % 2)
            result = high_product(result, factors[bit]);
    return result;
}

// 1 / (1 + x) for a Q0 in [0, 1): three Newton steps in Q2 from the line 48/17 - 32/17 d, with d = (1 + x) / 2.
static int32_t reciprocal_of_one_plus(int32_t x) {
    int32_t d = midpoint(x, INT32_MAX);
    int32_t estimate = 1515870810 + high_product(d, -1010580540);
    for (int step = 0; step < 3; step++)
        estimate += saturating_shift(high_product(estimate, (1 << 29) - high_product(d, estimate)), 2);
    return saturating_shift(estimate, 1);
}

Multiplier fixed_reciprocal(uint32_t x, int fraction_bits) {
    int leading_zeros = __builtin_clz(x);
    int32_t fraction = (int32_t)((x << leading_zeros) & INT32_MAX);
    return (Multiplier){reciprocal_of_one_plus(fraction), leading_zeros + fraction_bits - 31};
}

// The logarithm of r / 2^(-1/4) as Q0, for an r within a factor 2^(1/4) of that, as the quotient of two polynomials.
// It gives the numerator as Q6 and the reciprocal of the denominator.
static int32_t log_of_mantissa(int32_t r) {
    enum { CUBIC = 117049297, SQUARE = 127690142, CONSTANT = 1057819769, LINEAR = 638450708 };
    int32_t p = midpoint(r, FOURTH_ROOT_HALF), q = 2 * (r - FOURTH_ROOT_HALF), q2 = high_product(q, q);
    int32_t numerator = high_product(q, r) + high_product(high_product(q, q2), CUBIC);
    int32_t denominator = high_product(p, CONSTANT + q + high_product(SQUARE, q2)) + high_product(LINEAR, q);
    return high_product(rounding_shift(numerator, 6), reciprocal_of_one_plus(denominator));
}

int32_t fixed_log(int32_t x) {
    // x is split into a power of two and a mantissa in two ways, half an octave apart, and the closer one counts.
    enum { ONE = 1 << 25, QUARTER = ONE / 4 }; // as Q6
    int spare = __builtin_clz((uint32_t)x) - 1;
    int spare_below = __builtin_clz((uint32_t)high_product(x, ROOT_HALF)) - 1;
    int32_t mantissa = (int32_t)min64(saturating_shift(high_product(saturating_shift(x, spare), ROOT_HALF), 1),
                                      saturating_shift(x, spare_below));
    int32_t octaves = (int32_t)max64((11 - spare) * ONE + QUARTER, (12 - spare_below) * ONE - QUARTER);
    return saturating_shift(high_product(octaves, LOG_2) + log_of_mantissa(mantissa), 1);
}

Multiplier fixed_inverse_sqrt(int32_t x) {
    if (x <= 1)
        return (Multiplier){INT32_MAX, 0};
    int exponent = -11;
    for (; x >= 1 << 29; x /= 4)
        exponent--;
    for (; x < 1 << 27; x *= 4)
        exponent++;
    // Five Newton steps in Q3, from 1.
    int32_t half_x = rounding_shift(x / 2, 1), estimate = 1 << 28;
    for (int step = 0; step < 5; step++) {
        int32_t cube = saturating_shift(high_product(high_product(estimate, estimate), estimate), 6);
        estimate = saturating_shift(high_product(3 << 27, estimate) - high_product(half_x, cube), 3);
    }
    estimate = high_product(estimate, ROOT_HALF);
    return exponent > 0 ? (Multiplier){saturating_shift(estimate, exponent), 0} : (Multiplier){estimate, exponent};
}
