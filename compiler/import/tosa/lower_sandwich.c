// fuse-rescales: TOSA spells quantised arithmetic as a RESCALE of each operand to int32, the operator, and a RESCALE
// back. Where the NPU's own operand and output scales give the same bytes, these make one operation of all that.
#include "common/base/integers.h"
#include "compiler/import/tosa/lowerings.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/product.h"
#include "compiler/legalise/simplify_add.h"

typedef struct {
    Widening a, b;
    Part model;
} RescaleSandwich;

static bool find_sandwich(const Builder *builder, const Operator *op, const Rescaling *rescaling, OperationKind kind,
                          RescaleSandwich *sandwich) {
    sandwich->model = pointwise_model(kind, rescaling->type);
    sandwich->model.arithmetic.scale = rescaling->scales[0];
    sandwich->model.arithmetic.rounding = rescaling->rounding;
    return rescaling->count == 1 && find_widening(builder, input_of(builder, op, 0), &sandwich->a) &&
           find_widening(builder, input_of(builder, op, is_binary(kind)), &sandwich->b) &&
           type_bytes(tensor_at(builder, sandwich->a.narrow)->type) ==
               type_bytes(tensor_at(builder, sandwich->b.narrow)->type);
}

static OrderedOperands narrow_operands(Builder *builder, const RescaleSandwich *sandwich) {
    OrderedOperands operands = {.order = common_order(builder, (int[]){sandwich->a.narrow, sandwich->b.narrow}, 2)};
    operands.inputs[0] = narrow_array(builder, &sandwich->a, &operands.order);
    operands.inputs[1] = narrow_array(builder, &sandwich->b, &operands.order);
    return operands;
}

// The scale as a whole number, or 0.
static uint32_t whole_factor(Scale scale) {
    return scale.multiplier % (UINT64_C(1) << scale.shift) ? 0 : (uint32_t)((uint64_t)scale.multiplier >> scale.shift);
}

// Two whole factors, less the powers of two that the output's shift can take over.
static bool use_whole_factors(const Builder *builder, uint32_t a, uint32_t b, Arithmetic *arithmetic) {
    uint32_t most = (uint32_t)target_limits(builder)->operand_multiplier;
    int shift = arithmetic->scale.shift;
    for (; (a > most || b > most) && (a | b) % 2 == 0 && shift > 1 && arithmetic->rounding == ROUND_NATURAL; shift--) {
        a /= 2;
        b /= 2;
    }
    if (a == 0 || b == 0 || a > most || b > most)
        return false;
    arithmetic->a_scale = (Scale){a, 0};
    arithmetic->b_scale = (Scale){b, 0};
    arithmetic->scale.shift = (uint8_t)shift;
    return true;
}

// The hardware gives one operand any scale, and the other a fixed power of two.
static bool use_one_free_scale(const RescaleSandwich *sandwich, int element_bytes, Arithmetic *arithmetic) {
    enum { MOST_SHIFT = 31 };
    uint32_t fixed = element_bytes == 1 ? 1 << 19 : 1 << 14;
    bool a_is_free = whole_factor(sandwich->b.scale) == fixed;
    Scale scale = a_is_free ? sandwich->a.scale : sandwich->b.scale;
    if ((!a_is_free && whole_factor(sandwich->a.scale) != fixed) || scale.shift > MOST_SHIFT || scale.shift == 0 ||
        scale.multiplier >> scale.shift > fixed)
        return false;
    arithmetic->operand_scaling = a_is_free ? SCALE_A_32 : SCALE_B_32;
    arithmetic->operand_rounding = ROUND_NATURAL;
    arithmetic->a_scale = scale;
    return true;
}

bool lower_narrow_add(Builder *builder, const Operator *op, const Rescaling *rescaling) {
    RescaleSandwich add;
    Arithmetic *arithmetic = &add.model.arithmetic;
    if (!find_sandwich(builder, op, rescaling, op->code == TOSA_ADD ? OPERATION_ADD : OPERATION_SUB, &add) ||
        value_of(builder, output_of(op))->magnitude > INT32_MAX)
        return false;
    int bytes = type_bytes(tensor_at(builder, add.a.narrow)->type);
    if (!use_whole_factors(builder, whole_factor(add.a.scale), whole_factor(add.b.scale), arithmetic) &&
        !use_one_free_scale(&add, bytes, arithmetic))
        return false;
    OrderedOperands operands = narrow_operands(builder, &add);
    Array result = rescaled_result(builder, rescaling, &operands.order);
    if (arithmetic->operand_scaling != SCALE_BOTH_16 && bytes == 1 && result.type == TYPE_INT8 &&
        array_elements(&result) >= LEAST_ELEMENTS_TO_SIMPLIFY && is_enabled(builder->options, SWITCH_SIMPLIFY_ADD))
        simplify_add(builder, &add.model, &operands.inputs[0], &operands.inputs[1], result.zero_point);
    add_pointwise(builder, &add.model, operands.inputs[0], &operands.inputs[1], result);
    return true;
}

bool lower_narrow_mul(Builder *builder, const Operator *op, const Rescaling *rescaling) {
    RescaleSandwich mul;
    if (!find_sandwich(builder, op, rescaling, OPERATION_MUL, &mul) || !scale_is_unit(mul.a.scale) ||
        !scale_is_unit(mul.b.scale) || constant_input(builder, op, 2, 0) != 0)
        return false;
    OrderedOperands operands = narrow_operands(builder, &mul);
    add_quantised_product(builder, &mul.model, operands.inputs[0], operands.inputs[1],
                          rescaled_result(builder, rescaling, &operands.order));
    return true;
}

bool lower_narrow_abs(Builder *builder, const Operator *op, const Rescaling *rescaling) {
    RescaleSandwich abs;
    if (!find_sandwich(builder, op, rescaling, OPERATION_ABS, &abs) || !scale_is_unit(abs.a.scale) ||
        rescaling->type == TYPE_INT32)
        return false;
    OrderedOperands operands = narrow_operands(builder, &abs);
    add_pointwise(builder, &abs.model, operands.inputs[0], NULL, rescaled_result(builder, rescaling, &operands.order));
    return true;
}

// Both of an operand's rescales, one after the other.
static Array rescaled_twice(Builder *builder, Array input, Scale first, const Rescaling *second) {
    Array result = temporary_array(builder, &input, second->type, second->zero_point);
    if (!scale_is_unit(first)) {
        Array wide = temporary_array(builder, &input, TYPE_INT32, 0);
        add_scaling(builder, input, first, ROUND_NATURAL, wide);
        input = wide;
    }
    add_scaling(builder, input, second->scales[0], second->rounding, result);
    result.zero_point = 0;
    return result;
}

// The same for bytes, as one table.
static Array tabulated_twice(Builder *builder, Array input, Scale first, const Rescaling *second) {
    uint8_t *table = arena_alloc(builder->arena, BYTE_VALUES);
    for (int i = 0; i < BYTE_VALUES; i++) {
        int64_t wide = scale_round(i + type_min(input.type) - input.zero_point, first, ROUND_NATURAL);
        table[i] = (uint8_t)clamp64(scale_round(wide, second->scales[0], second->rounding) + second->zero_point,
                                    INT8_MIN, INT8_MAX);
    }
    Array result = temporary_array(builder, &input, TYPE_INT8, 0);
    add_byte_table(builder, input, table, result);
    return result;
}

// A rescale keeps the order of values, so it can come before the comparison.
bool lower_narrow_extreme(Builder *builder, const Operator *op, const Rescaling *rescaling) {
    RescaleSandwich extreme;
    OperationKind kind = op->code == TOSA_MAXIMUM ? OPERATION_MAX : OPERATION_MIN;
    if (!find_sandwich(builder, op, rescaling, kind, &extreme) || rescaling->type == TYPE_INT32)
        return false;
    OrderedOperands operands = narrow_operands(builder, &extreme);
    bool in_bytes = type_bytes(operands.inputs[0].type) == 1 && rescaling->type == TYPE_INT8;
    for (int i = 0; i < 2; i++)
        operands.inputs[i] = (in_bytes ? tabulated_twice : rescaled_twice)(
            builder, operands.inputs[i], i ? extreme.b.scale : extreme.a.scale, rescaling);
    Part model = pointwise_model(kind, rescaling->type);
    add_pointwise(builder, &model, operands.inputs[0], &operands.inputs[1],
                  new_result(builder, rescaling->tensor, rescaling->type, &operands.order));
    return true;
}
