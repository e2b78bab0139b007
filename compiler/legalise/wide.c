#include "compiler/legalise/wide.h"

#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/portable_logic.h"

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

Array wide_scaled(Builder *builder, Array values, Array multipliers, int shift) {
    WideTerm terms[INT48_DIGITS];
    split_digits(builder, values, terms);
    for (int i = 0; i < INT48_DIGITS; i++)
        terms[i].values = int32_compute(builder, OPERATION_MUL, terms[i].values, multipliers, 0);
    Array product = temporary_array(builder, &values, TYPE_INT64, 0);
    add_wide_sum(builder, terms, COUNT_OF(terms), &(int64_t){(INT64_C(1) << shift) / 2}, 1, product);
    Array high = dense_piece(builder, product, TYPE_INT32, 1);
    if (shift >= 32)
        return shift == 32 ? high : int32_floor_shift(builder, high, shift - 32);
    Array low = dense_piece(builder, product, TYPE_INT32, 0);
    if (shift == 0)
        return low;
    low = bits_shifted(builder, SHIFT_RIGHT_UNSIGNED, low, int32_constant(builder, shift));
    return int32_add(builder, int32_shift_left(builder, high, 32 - shift), low);
}
