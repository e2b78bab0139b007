// Rounding and the output stage, one value at a time. This is the definition that the vector kernels must equal.
#pragma once

#include "common/base/integers.h"
#include "common/isa/operation.h"

#include <string.h>

// A 40-bit sum times a 32-bit multiplier needs more than 64 bits.
__extension__ typedef __int128 Product128;

enum { DOUBLE_ROUNDING_SHIFT = 31 }; // past this shift, double rounding differs from natural rounding

static inline int32_t saturate32(int64_t value) {
    return (int32_t)clamp64(value, INT32_MIN, INT32_MAX);
}

// Where a damaged stream overflows 64 bits, any result will do.
static inline int64_t add_wrapping(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

// What a rounding adds to a product before the shift: to all of them, and to a negative one besides.
typedef struct {
    Product128 always, if_negative;
} RoundingTerms;

static inline RoundingTerms rounding_terms(Rounding rounding, int shift, int double_shift) {
    Product128 one = (Product128)1 << shift;
    int64_t nudge = shift + double_shift > DOUBLE_ROUNDING_SHIFT ? (1 << 30) >> double_shift : 0;
    switch (rounding) {
    case ROUND_DOUBLE:
        return (RoundingTerms){(one >> 1) + nudge, -2 * nudge};
    case ROUND_DOUBLE_UP:
        return (RoundingTerms){(one >> 1) + nudge, 0};
    case ROUND_SYMMETRIC:
        return (RoundingTerms){one >> 1, -(shift > 0)};
    case ROUND_TRUNCATE:
        return (RoundingTerms){0, one - 1};
    case ROUND_FLOOR:
        return (RoundingTerms){0, 0};
    default:
        return (RoundingTerms){one >> 1, 0};
    }
}

// value * multiplier / 2^shift, saturated to 63 bits, which only a damaged stream reaches.
static inline int64_t scale_in_full(int64_t value, Scale scale, Rounding rounding, int double_shift) {
    RoundingTerms terms = rounding_terms(rounding, scale.shift, double_shift);
    Product128 product = (Product128)value * scale.multiplier + terms.always + (value < 0 ? terms.if_negative : 0);
    product >>= scale.shift;
    const int64_t limit = 1LL << 62;
    return product > limit ? limit : product < -limit ? -limit : (int64_t)product;
}

static inline int64_t scale_value(int64_t value, uint32_t multiplier, int shift, Rounding rounding) {
    return scale_in_full(value, (Scale){multiplier, (uint8_t)shift}, rounding, 0);
}

typedef struct {
    int64_t min, max;
} ValueRange;

static inline ValueRange type_range(int bytes, bool is_signed) {
    if (bytes == 8)
        return (ValueRange){is_signed ? INT64_MIN : 0, INT64_MAX};
    int64_t values = 1LL << 8 * bytes;
    return is_signed ? (ValueRange){-values / 2, values / 2 - 1} : (ValueRange){0, values - 1};
}

static inline int64_t load_element(const uint8_t *address, int bytes, bool is_signed) {
    if (bytes == 1)
        return is_signed ? (int8_t)*address : *address;
    if (bytes == 2) {
        uint16_t half;
        memcpy(&half, address, sizeof half);
        return is_signed ? (int16_t)half : half;
    }
    int64_t wide;
    if (bytes == 8)
        return memcpy(&wide, address, sizeof wide), wide;
    uint32_t word;
    memcpy(&word, address, sizeof word);
    return is_signed ? (int64_t)(int32_t)word : (int64_t)word;
}

// The most that an element can be, either way, once its zero point is taken off.
static inline int64_t largest_input(const FeatureMap *map) {
    ValueRange range = type_range(map->element_bytes, map->is_signed);
    return max64(range.max - map->zero_point, map->zero_point - range.min);
}

// How far ADD and SUB shift their operands left when one of them has a 32-bit scale.
static inline int operand_headroom(const Operation *operation) {
    return operation->ifm.element_bytes == 1 ? 20 : 15;
}

static inline int leading_zeros(int32_t value) {
    return value ? __builtin_clz((uint32_t)value) : 32;
}

// The divider of a padded average rounds to nearest, with ties away from zero.
static inline int64_t padded_average(int64_t sum, int64_t count) {
    return count ? (sum + (sum < 0 ? -count : count) / 2) / count : 0;
}

// How many taps of an output's window are not padding. `inputs` is from window_inputs().
int32_t taps_inside(const Window *window, int32_t inputs, int32_t output);

// The scale that applies to the whole of an operation without scale records: a unit scale if it scales nothing.
Scale global_scale_of(const Operation *operation);

int64_t accumulator_limit(const Operation *operation);

// What an accumulator starts from, unless it is kept or loaded.
int64_t reset_value(const Operation *operation);

enum { CURVE_POINTS = 256 };

// The logistic function, as the built-in tanh and sigmoid hold it.
void fill_sigmoid_curve(uint16_t curve[CURVE_POINTS]);

typedef enum {
    OUTPUT_CLAMP,
    OUTPUT_TABLE,
    OUTPUT_INTERPOLATED_TABLE,
    OUTPUT_TANH,
    OUTPUT_SIGMOID,
    OUTPUT_TANH_TABLE,
    OUTPUT_SIGMOID_TABLE
} OutputKind;

// From a scaled result to the stored value.
typedef struct {
    OutputKind kind;
    int element_bytes;
    int table_bytes;   // of a table's result
    bool wraps;        // a result keeps its low bits, where otherwise it saturates to 32 before all else
    int32_t low, high; // the clamp, before `offset` is added
    int32_t offset;    // the zero point or, before a table, what makes the value an index
    const uint8_t *table;
    const uint16_t *curve;
} OutputStage;

// `tables` is the table area. A table that does not lie within it is an ERROR_CHECK.
bool prepare_output_stage(const Operation *operation, const uint8_t *tables, const uint16_t *curve, OutputStage *stage,
                          Error *error);

// Only the low `element_bytes` of the value count.
int32_t output_value(const OutputStage *stage, int32_t result);
