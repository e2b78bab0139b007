#include "sim/datapath/kernels/arithmetic.h"

#include "common/isa/dependency.h"
#include "sim/datapath/kernels/output_stage.h"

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

int32_t output_value(const OutputStage *stage, int32_t result) {
    OutputKind kind = stage->kind;
    return finish_output(stage, kind, result, load_entry(stage, kind, entry_number(stage, kind, result)));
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
