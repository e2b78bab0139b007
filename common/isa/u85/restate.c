#include "common/isa/u85/binding.h"

#include "common/base/integers.h"

static const Scale unit = {1, 0};

// One operand of ADD or SUB has the 32-bit scale, after a left shift, and the other is shifted by one bit less.
static void restate_sum(Arithmetic *arithmetic, int input_bytes) {
    uint8_t headroom = input_bytes == 1 ? 20 : 15;
    Scale scaled = arithmetic->a_scale, shifted = {1U << (headroom - 1), 0};
    bool is_a = arithmetic->operand_scaling == SCALE_A_32;
    if (arithmetic->operand_scaling == SCALE_BOTH_16) {
        arithmetic->a_scale.shift = arithmetic->b_scale.shift = 0;
        return;
    }
    arithmetic->a_scale = is_a ? scaled : shifted;
    arithmetic->b_scale = is_a ? shifted : scaled;
    arithmetic->a_double_shift = arithmetic->b_double_shift = headroom;
    arithmetic->b_rounding = arithmetic->operand_rounding;
}

static void restate_elementwise(Operation *operation) {
    Arithmetic *arithmetic = &operation->arithmetic;
    int bytes = operation->ifm.element_bytes;
    if (!arithmetic->global_scale || has_trait(operation->kind, TRAIT_UNSCALED))
        arithmetic->scale = unit;
    else if (bytes == 4)
        arithmetic->scale.multiplier = 1;
    if ((operation->kind == OPERATION_ADD || operation->kind == OPERATION_SUB) && bytes < 4) {
        restate_sum(arithmetic, bytes);
    } else {
        arithmetic->a_scale = arithmetic->b_scale = unit;
        arithmetic->operand_rounding = arithmetic->b_rounding = ROUND_DOUBLE;
    }
    if (operation->kind == OPERATION_LRELU) {
        arithmetic->b_scale = arithmetic->scale;
        arithmetic->b_rounding = arithmetic->rounding;
        arithmetic->scale = unit;
    }
    arithmetic->operand_scaling = SCALE_EACH;
    arithmetic->global_scale = true;
}

static void restate_output(Operation *operation) {
    Arithmetic *arithmetic = &operation->arithmetic;
    FeatureMap *ofm = &operation->ofm;
    bool has_table = arithmetic->function == FUNCTION_TABLE;
    int clip_bytes = clamp_bytes(arithmetic->clip, ofm->element_bytes);
    if (has_table && clip_bytes < 4) {
        bool is_signed = clamp_is_signed(arithmetic->clip, ofm->is_signed);
        if (clip_bytes == 1 || is_signed) // no table takes uint16, and the binding refuses it
            arithmetic->clip = clip_bytes == 2 ? CLIP_INT16 : is_signed ? CLIP_INT8 : CLIP_UINT8;
        if (!arithmetic->table_bytes)
            arithmetic->table_bytes = clip_bytes == 2 ? 2 : ofm->element_bytes;
    } else if (looks_up_table(arithmetic) && !has_table) {
        arithmetic->clip = CLIP_INT16;
        arithmetic->table_bytes = 2;
    } else if (clip_bytes >= 4 && !arithmetic->skips_clamp) {
        arithmetic->skips_clamp = true;
        ofm->zero_point = 0;
    }
}

void u85_restate(Operation *operation) {
    Arithmetic *arithmetic = &operation->arithmetic;
    if (is_elementwise(operation->kind) && arithmetic->operand_scaling != SCALE_EACH)
        restate_elementwise(operation);
    bool divides = divides_by_taps(operation->kind, arithmetic);
    if ((divides && !arithmetic->always_divides) ||
        (!arithmetic->global_scale && !reads_scale_records(operation) && !operation->ofm.is_absent)) {
        arithmetic->global_scale = true;
        arithmetic->scale = unit;
    }
    if (operation->kind == OPERATION_AVERAGE_POOL && !divides)
        operation->kind = OPERATION_SUM_POOL;
    if (arithmetic->accumulator == ACCUMULATOR_INT40)
        arithmetic->accumulator = ACCUMULATOR_INT48;
    restate_output(operation);
}
