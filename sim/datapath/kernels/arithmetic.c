#include "sim/datapath/kernels/arithmetic.h"

#include "common/isa/dependency.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int32_t taps_inside(const Window *window, int32_t inputs, int32_t output) {
    int32_t start = output * window->stride - window->pad_before;
    int64_t before = divide_up(max64(0, -start), window->dilation);
    int64_t up_to_end = min64(window->taps, divide_up(max64(0, inputs - start), window->dilation));
    return (int32_t)max64(0, up_to_end - before);
}

Scale global_scale_of(const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    OperationKind kind = operation->kind;
    bool is_word = is_elementwise(kind) && operation->ifm.element_bytes == 4;
    if (is_resize(kind)) // it has 16 bits of fraction
        return arithmetic->scale.shift >= 16 ? (Scale){1, (uint8_t)(arithmetic->scale.shift - 16)}
                                             : (Scale){1U << (16 - arithmetic->scale.shift), 0};
    if (!arithmetic->global_scale)
        return (Scale){1, 0};
    if (arithmetic->operand_scaling == SCALE_EACH)
        return is_word && kind == OPERATION_MUL ? (Scale){1, arithmetic->scale.shift} : arithmetic->scale;
    if (has_trait(kind, TRAIT_UNSCALED) || divides_by_taps(kind, arithmetic))
        return (Scale){1, 0};
    return is_word ? (Scale){1, arithmetic->scale.shift} : arithmetic->scale;
}

int64_t accumulator_limit(const Operation *operation) {
    Accumulator format = operation->arithmetic.accumulator;
    return format == ACCUMULATOR_INT48 ? (1LL << 47) - 1 : format == ACCUMULATOR_INT40 ? (1LL << 39) - 1 : INT32_MAX;
}

int64_t reset_value(const Operation *operation) {
    const FeatureMap *ifm = &operation->ifm;
    ValueRange range = type_range(ifm->element_bytes, ifm->is_signed);
    return operation->kind == OPERATION_MAX_POOL   ? range.min - ifm->zero_point
           : operation->kind == OPERATION_MIN_POOL ? range.max - ifm->zero_point
                                                   : 0;
}

static double logistic(double point) {
    return 65536 / (1 + exp(-point / 24));
}

void fill_sigmoid_curve(uint16_t curve[CURVE_POINTS]) {
    // Each point is moved by half of the error that interpolation would make in the middle of its interval.
    for (int i = 0; i < CURVE_POINTS - 1; i++) {
        double error = logistic(i + 0.5) - (logistic(i) + logistic(i + 1)) / 2;
        curve[i] = (uint16_t)lround(logistic(i) + error / 2);
    }
    curve[CURVE_POINTS - 1] = UINT16_MAX;
}

static inline int32_t follow_curve(const uint16_t *curve, int32_t result, int fraction_bits, int32_t top) {
    int64_t point = llabs(result) >> fraction_bits;
    int32_t fraction = (int32_t)(llabs(result) & ((1 << fraction_bits) - 1));
    if (point >= CURVE_POINTS - 1)
        return top << fraction_bits;
    return (curve[point] << fraction_bits) + fraction * (curve[point + 1] - curve[point]);
}

// Signs are as good as random, so a negative result mirrors the curve by a complement and not by a branch.
static inline int32_t built_in_tanh(const uint16_t *curve, int32_t result) {
    int32_t above_zero = follow_curve(curve, result, 8, 65535) - (1 << 23);
    return ((above_zero ^ (result >> 31)) + 128) >> 8;
}

static inline int32_t built_in_sigmoid(const uint16_t *curve, int32_t result) {
    int32_t height = follow_curve(curve, result, 9, 65534), sign = result >> 31;
    return ((height ^ sign) + (sign & 1 << 25) + 512) >> 10;
}

static inline int32_t look_up(const OutputStage *stage, int32_t index) {
    int32_t word;
    int16_t half;
    if (stage->table_bytes == 4)
        return memcpy(&word, stage->table + 4 * index, sizeof word), word;
    if (stage->table_bytes == 2)
        return memcpy(&half, stage->table + 2 * index, sizeof half), half;
    return stage->table[index];
}

// Entry `number`'s base, with `bits` of fraction, plus its slope times `fraction`.
static inline int32_t table_line(const OutputStage *stage, int32_t number, int bits, int32_t fraction) {
    struct {
        int16_t base, slope;
    } entry;
    memcpy(&entry, stage->table + sizeof entry * number, sizeof entry);
    return entry.base * (1 << bits) + entry.slope * fraction;
}

static inline int32_t interpolate(const OutputStage *stage, int32_t index) {
    int32_t line = table_line(stage, index >> 7, 7, index & 127);
    return stage->table_bytes == 4 ? line : (line + 64) >> 7;
}

// Tanh has 8 bits of fraction between its table's entries, and sigmoid 9. Both mirror their rounding about zero.
static inline int32_t interpolate_wide(const OutputStage *stage, int32_t result, int bits) {
    int32_t reach = (1 << (8 + bits)) - 1, x = (int32_t)clamp64(result, -reach, reach), is_negative = x < 0;
    int32_t number = (x - is_negative) >> bits;
    int32_t line = table_line(stage, number + 256, bits, x - number * (1 << bits)) - is_negative;
    return (int32_t)clamp64(bits == 8 ? (line + 128) >> 8 : (line + (1 << 24) + 512) >> 10, INT16_MIN, INT16_MAX);
}

static inline int32_t output_of_kind(const OutputStage *stage, OutputKind kind, int32_t result) {
    if (kind == OUTPUT_TANH_TABLE || kind == OUTPUT_SIGMOID_TABLE)
        return interpolate_wide(stage, result, kind == OUTPUT_TANH_TABLE ? 8 : 9);
    if (kind == OUTPUT_TANH)
        result = built_in_tanh(stage->curve, result);
    else if (kind == OUTPUT_SIGMOID)
        result = built_in_sigmoid(stage->curve, result);
    int32_t value = (int32_t)(clamp64(result, stage->low, stage->high) + stage->offset);
    return kind == OUTPUT_TABLE                ? look_up(stage, value)
           : kind == OUTPUT_INTERPOLATED_TABLE ? interpolate(stage, value)
                                               : value;
}

int32_t output_value(const OutputStage *stage, int32_t result) {
    return output_of_kind(stage, stage->kind, result);
}

void output_values(const OutputStage *stage, int32_t *results, int count) {
    const OutputStage copy = *stage; // which the stores cannot alias
    if (copy.kind == OUTPUT_INTERPOLATED_TABLE)
        for (int i = 0; i < count; i++)
            results[i] = output_of_kind(&copy, OUTPUT_INTERPOLATED_TABLE, results[i]);
    else if (copy.kind == OUTPUT_TABLE)
        for (int i = 0; i < count; i++)
            results[i] = output_of_kind(&copy, OUTPUT_TABLE, results[i]);
    else
        for (int i = 0; i < count; i++)
            results[i] = output_of_kind(&copy, copy.kind, results[i]);
}

static bool find_table(const Operation *operation, int index_bytes, const uint8_t *tables, OutputStage *stage,
                       Error *error) {
    if (index_bytes >= 4)
        return FAIL_CHECK(error, "a table with a 32-bit OFM needs ACTIVATION to clip to 8 or 16 bits");
    int size = table_size(operation);
    int start = table_offset(operation, size);
    if (start + size > TABLE_AREA_BYTES)
        return FAIL_CHECK(error, "table %d has %d bytes, so it runs past the end of the table area",
                          operation->table_index, size);
    const Arithmetic *arithmetic = &operation->arithmetic;
    stage->kind = arithmetic->function == FUNCTION_TANH_TABLE      ? OUTPUT_TANH_TABLE
                  : arithmetic->function == FUNCTION_SIGMOID_TABLE ? OUTPUT_SIGMOID_TABLE
                  : index_bytes == 2                               ? OUTPUT_INTERPOLATED_TABLE
                                                                   : OUTPUT_TABLE;
    stage->table_bytes = arithmetic->table_bytes ? arithmetic->table_bytes
                         : index_bytes == 2      ? 2
                                                 : stage->element_bytes;
    stage->table = tables + start;
    return true;
}

bool prepare_output_stage(const Operation *operation, const uint8_t *tables, const uint16_t *curve, OutputStage *stage,
                          Error *error) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    const FeatureMap *ofm = &operation->ofm;
    int clip_bytes = clamp_bytes(arithmetic->clip, ofm->element_bytes);
    ValueRange type = type_range(clip_bytes, clamp_is_signed(arithmetic->clip, ofm->is_signed));
    *stage = (OutputStage){.element_bytes = ofm->element_bytes, .low = INT32_MIN, .high = INT32_MAX, .curve = curve};
    if (arithmetic->function == FUNCTION_TANH || arithmetic->function == FUNCTION_SIGMOID)
        stage->kind = arithmetic->function == FUNCTION_TANH ? OUTPUT_TANH : OUTPUT_SIGMOID;
    if (arithmetic->skips_clamp && !looks_up_table(arithmetic)) {
        stage->wraps = true;
        stage->offset = ofm->zero_point;
    } else if (clip_bytes < 4) {
        // No index may leave its table, even where the stream asks for no clamp.
        ValueRange clamp = arithmetic->skips_clamp ? type : (ValueRange){arithmetic->min, arithmetic->max};
        stage->offset = stage->kind == OUTPUT_CLAMP ? ofm->zero_point : 0;
        stage->low = (int32_t)clamp64(clamp.min, type.min, type.max) - stage->offset;
        stage->high = (int32_t)clamp64(clamp.max, type.min, type.max) - stage->offset;
    }
    if (!looks_up_table(arithmetic))
        return true;
    stage->offset -= clip_bytes < 4 ? (int32_t)type.min : 0;
    return find_table(operation, clip_bytes, tables, stage, error);
}
