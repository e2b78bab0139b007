#include "compiler/legalise/wide.h"

#include "common/base/integers.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/portable_logic.h"

#include <limits.h>

enum { DIGIT_BITS = 16, DIGITS = 4 };

// One of the narrower elements that each element consists of.
static Array piece_of(Array values, DataType type, int index) {
    values.type = type;
    values.offset += (int64_t)index * type_bytes(type);
    return values;
}

static Array dense_piece(Builder *builder, Array values, DataType type, int index) {
    return low_bits(builder, piece_of(values, type, index), type);
}

void split_bytes(Builder *builder, Array values, WideTerm bytes[2]) {
    bytes[0] = (WideTerm){dense_piece(builder, values, TYPE_UINT8, 0), 0};
    bytes[1] = (WideTerm){dense_piece(builder, values, TYPE_INT8, 1), 8};
}

void add_wide_sum(Builder *builder, const WideTerm *terms, int count, const int64_t *biases, int64_t bias_count,
                  Array output) {
    Array digits[DIGITS];
    for (int digit = 0; digit < DIGITS; digit++) {
        int32_t *values = NEW_ARRAY(builder->arena, int32_t, bias_count);
        for (int64_t i = 0; i < bias_count; i++)
            values[i] = (uint16_t)(biases[i] >> digit * DIGIT_BITS);
        digits[digit] = int32_vector(builder, values, bias_count);
    }
    for (const WideTerm *term = terms; term < terms + count; term++) {
        int digit = term->shift / DIGIT_BITS, lift = term->shift % DIGIT_BITS;
        Limbs limbs = int32_split(builder, term->values, DIGIT_BITS - lift);
        digits[digit] =
            int32_add(builder, lift ? int32_shift_left(builder, limbs.low, lift) : limbs.low, digits[digit]);
        digits[digit + 1] = int32_add(builder, limbs.high, digits[digit + 1]);
    }
    for (int digit = 0; digit < DIGITS; digit++) {
        if (digit > 0)
            digits[digit] =
                int32_add(builder, int32_floor_shift(builder, digits[digit - 1], DIGIT_BITS), digits[digit]);
        add_copy(builder, digits[digit], piece_of(output, TYPE_INT16, digit));
    }
}

void split_digits(Builder *builder, Array values, WideTerm digits[INT48_DIGITS]) {
    for (int i = 0; i < INT48_DIGITS; i++) {
        Array digit = dense_piece(builder, values, TYPE_INT16, i);
        digit = i + 1 < INT48_DIGITS ? zero_extended(builder, digit) : widened(builder, digit, TYPE_INT32);
        digits[i] = (WideTerm){digit, i * DIGIT_BITS};
    }
}

// One for each scale: `offset` + `sign` * its shift, kept from 0 to `most`.
static Array shift_amounts(Builder *builder, const Scale *scales, int64_t count, int offset, int sign, int most) {
    int32_t *amounts = NEW_ARRAY(builder->arena, int32_t, count);
    for (int64_t i = 0; i < count; i++)
        amounts[i] = (int32_t)clamp64(offset + sign * scales[i].shift, 0, most);
    return int32_vector(builder, amounts, count);
}

// The 32 bits of int64 values from each scale's shift on. No one step can shift by 32, so those that might take two.
static Array shifted_window(Builder *builder, Array values, const Scale *scales, int64_t count) {
    int least = INT_MAX, most = 0;
    for (int64_t i = 0; i < count; i++) {
        least = (int)min64(least, scales[i].shift);
        most = (int)max64(most, scales[i].shift);
    }
    Array high = dense_piece(builder, values, TYPE_INT32, 1);
    if (most > 32)
        high = least == most
                   ? int32_floor_shift(builder, high, most - 32)
                   : bits_shifted(builder, SHIFT_RIGHT, high, shift_amounts(builder, scales, count, -32, 1, 31));
    if (least >= 32)
        return high;
    Array low = dense_piece(builder, values, TYPE_INT32, 0);
    low = bits_shifted(builder, SHIFT_RIGHT_UNSIGNED, low, shift_amounts(builder, scales, count, 0, 1, 31));
    if (most >= 32)
        low = bits_shifted(builder, SHIFT_RIGHT_UNSIGNED, low, shift_amounts(builder, scales, count, -31, 1, 1));
    high = bits_shifted(builder, SHIFT_LEFT, high, shift_amounts(builder, scales, count, 32, -1, 31));
    if (least == 0)
        high = bits_shifted(builder, SHIFT_LEFT, high, shift_amounts(builder, scales, count, 1, -1, 1));
    return int32_add(builder, high, low);
}

Array wide_scaled(Builder *builder, Array values, const Scale *scales, int64_t count) {
    int32_t *multipliers = NEW_ARRAY(builder->arena, int32_t, count);
    int64_t *halves = NEW_ARRAY(builder->scratch, int64_t, count);
    for (int64_t i = 0; i < count; i++) {
        multipliers[i] = (int32_t)scales[i].multiplier;
        halves[i] = (INT64_C(1) << scales[i].shift) / 2;
    }
    WideTerm terms[INT48_DIGITS];
    Array factors = int32_vector(builder, multipliers, count);
    split_digits(builder, values, terms);
    for (int i = 0; i < INT48_DIGITS; i++)
        terms[i].values = int32_compute(builder, OPERATION_MUL, terms[i].values, factors, 0);
    Array product = temporary_array(builder, &values, TYPE_INT64, 0);
    add_wide_sum(builder, terms, COUNT_OF(terms), halves, count, product);
    return shifted_window(builder, product, scales, count);
}
