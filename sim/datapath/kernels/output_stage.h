// The output stage for one value, in three steps: which entry of a table or of the curve it needs, loading that, and
// the rest. The first and the last stay within 32 bits and do not branch on values, so that loops over them are
// vectorised. They are given the stage's kind so that it can be a constant.
#pragma once

#include "sim/datapath/kernels/arithmetic.h"

#define STAGE_STEP static inline __attribute__((always_inline))

STAGE_STEP int32_t clamp32(int32_t value, int32_t low, int32_t high) {
    value = value < low ? low : value;
    return value > high ? high : value;
}

STAGE_STEP int32_t clamp_and_offset(const OutputStage *stage, int32_t result) {
    return (int32_t)((uint32_t)clamp32(result, stage->low, stage->high) + (uint32_t)stage->offset);
}

// Of the input, between one entry and the next.
STAGE_STEP int fraction_bits(OutputKind kind) {
    return kind == OUTPUT_INTERPOLATED_TABLE ? 7 : kind == OUTPUT_TANH || kind == OUTPUT_TANH_TABLE ? 8 : 9;
}

// How far along the curve a result lies, whatever its sign, up to the last point.
STAGE_STEP int32_t curve_position(int32_t result, int bits) {
    int32_t last = (CURVE_POINTS - 1) << bits, within = clamp32(result, -last, last);
    return within < 0 ? -within : within;
}

// The input of a tanh or sigmoid table, whose entries reach this far either way.
STAGE_STEP int32_t within_table(int32_t result, int bits) {
    int32_t reach = (1 << (8 + bits)) - 1;
    return clamp32(result, -reach, reach);
}

STAGE_STEP int32_t entry_number(const OutputStage *stage, OutputKind kind, int32_t result) {
    const int bits = fraction_bits(kind);
    switch (kind) {
    case OUTPUT_TANH:
    case OUTPUT_SIGMOID:
        return clamp32(curve_position(result, bits) >> bits, 0, CURVE_POINTS - 2);
    case OUTPUT_TANH_TABLE:
    case OUTPUT_SIGMOID_TABLE:
        return ((within_table(result, bits) + (result >> 31)) >> bits) + 256;
    case OUTPUT_INTERPOLATED_TABLE:
        return clamp_and_offset(stage, result) >> bits;
    default:
        return clamp_and_offset(stage, result);
    }
}

// Of the curve, a point and the next. Of a table that is interpolated, a base and a slope. Both are halves of a word.
STAGE_STEP int32_t load_entry(const OutputStage *stage, OutputKind kind, int32_t number) {
    if (kind == OUTPUT_CLAMP)
        return 0;
    if (kind == OUTPUT_TANH || kind == OUTPUT_SIGMOID)
        return (int32_t)load_element((const uint8_t *)&stage->curve[number], 4, true);
    int bytes = kind == OUTPUT_TABLE ? stage->table_bytes : 4;
    return (int32_t)load_element(stage->table + (int64_t)bytes * number, bytes, bytes > 1);
}

// From the last point on, the height is `top`.
STAGE_STEP int32_t curve_height(int32_t result, int32_t points, int bits, int32_t top) {
    int32_t position = curve_position(result, bits), start = points & UINT16_MAX, end = points >> 16 & UINT16_MAX;
    int32_t height = (start << bits) + (position & ((1 << bits) - 1)) * (end - start);
    return height + (((top << bits) - height) & -(position >> bits == CURVE_POINTS - 1));
}

// Signs are as good as random, so a negative result mirrors the curve by a complement and not by a branch.
STAGE_STEP int32_t built_in_tanh(int32_t result, int32_t points) {
    int32_t above_zero = curve_height(result, points, fraction_bits(OUTPUT_TANH), 65535) - (1 << 23);
    return ((above_zero ^ (result >> 31)) + 128) >> 8;
}

STAGE_STEP int32_t built_in_sigmoid(int32_t result, int32_t points) {
    int32_t height = curve_height(result, points, fraction_bits(OUTPUT_SIGMOID), 65534), sign = result >> 31;
    return ((height ^ sign) + (sign & 1 << 25) + 512) >> 10;
}

// The entry's base, with `bits` of fraction, plus its slope times `fraction`.
STAGE_STEP int32_t table_line(int32_t entry, int bits, int32_t fraction) {
    return (int16_t)entry * (1 << bits) + (entry >> 16) * fraction;
}

// Tanh and sigmoid both mirror their rounding about zero.
STAGE_STEP int32_t interpolate_wide(int32_t result, int32_t entry, int bits) {
    int32_t x = within_table(result, bits), sign = result >> 31;
    int32_t line = table_line(entry, bits, x - ((x + sign) & -(1 << bits))) + sign;
    return clamp32(bits == 8 ? (line + 128) >> 8 : (line + (1 << 24) + 512) >> 10, INT16_MIN, INT16_MAX);
}

STAGE_STEP int32_t interpolate(const OutputStage *stage, int32_t result, int32_t entry) {
    int32_t line = table_line(entry, 7, clamp_and_offset(stage, result) & 127);
    int dropped = stage->table_bytes == 4 ? 0 : 7;
    return (line + (1 << dropped >> 1)) >> dropped;
}

STAGE_STEP int32_t finish_output(const OutputStage *stage, OutputKind kind, int32_t result, int32_t entry) {
    switch (kind) {
    case OUTPUT_TANH:
        return clamp_and_offset(stage, built_in_tanh(result, entry));
    case OUTPUT_SIGMOID:
        return clamp_and_offset(stage, built_in_sigmoid(result, entry));
    case OUTPUT_TANH_TABLE:
    case OUTPUT_SIGMOID_TABLE:
        return interpolate_wide(result, entry, fraction_bits(kind));
    case OUTPUT_INTERPOLATED_TABLE:
        return interpolate(stage, result, entry);
    case OUTPUT_TABLE:
        return entry;
    default:
        return clamp_and_offset(stage, result);
    }
}
