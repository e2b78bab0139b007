// Quantised arithmetic on two tensors. Which scales are combined in single precision follows TFLite.
#include "common/base/integers.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/product.h"
#include "compiler/legalise/simplify_add.h"

#include "compiler/import/tflite/quantisation.h"
#include "compiler/legalise/pointwise.h"
#include <math.h>

typedef struct {
    Array a, b, result;
    float a_scale, b_scale, result_scale;
    int64_t widest; // the most that an input can be from its zero point
    Part model;     // of the last part
} Binary;

static bool read_binary(Builder *builder, const Operator *op, OperationKind kind, Binary *binary) {
    const Tensor *output = operator_output(graph_of(builder), op, 0);
    *binary = (Binary){.a = tensor_array(builder, op->inputs.items[0]),
                       .b = tensor_array(builder, op->inputs.items[1]),
                       .result = tensor_array(builder, op->outputs.items[0]),
                       .a_scale = tensor_scale(operator_input(graph_of(builder), op, 0)),
                       .b_scale = tensor_scale(operator_input(graph_of(builder), op, 1)),
                       .result_scale = tensor_scale(output),
                       .model = pointwise_model(kind, output->type)};
    binary->widest = max64(largest_offset(binary->a.type, binary->a.zero_point),
                           largest_offset(binary->b.type, binary->b.zero_point));
    if (!output->quantisation.count)
        return GIVE_UP(builder, "its %s tensors have no scales; quantise them, or use int32", type_name(output->type));
    if (binary->a_scale < 0 || binary->b_scale < 0 || binary->a_scale + binary->b_scale == 0)
        return GIVE_UP(builder, "an input's scale is not positive; quantise the model again");
    if (binary->widest > -INT16_MIN)
        return GIVE_UP(builder, "an int16 input has a zero point; quantise it symmetrically");
    if (!set_activation_range(&binary->model.arithmetic, op->options.activation, output))
        return GIVE_UP(builder, "its fused activation is no clamp; make that an operator of its own");
    return true;
}

// Rounds halves away from zero. Without a mode for that, a multiplier of 2^31 lets double rounding do it for any shift.
static Array shifted_right(Builder *builder, Array array, int bits) {
    if (bits == 0)
        return array;
    Array shifted = temporary_array(builder, &array, array.type, 0);
    Part model = pointwise_model(OPERATION_AVERAGE_POOL, array.type);
    model.arithmetic.scale = (Scale){UINT32_C(1) << 31, (uint8_t)(31 + min64(bits, 31))};
    if (target_limits(builder)->known_roundings >> ROUND_SYMMETRIC & 1) {
        model.arithmetic.scale = (Scale){1, (uint8_t)min64(bits, 31)};
        model.arithmetic.rounding = ROUND_SYMMETRIC;
    }
    add_pointwise(builder, &model, array, NULL, shifted);
    return shifted;
}

// TFLite's int16 kernel for scales that are powers of two rounds the finer input before it adds.
static bool add_by_shifts(Builder *builder, const Operator *op, const Binary *binary) {
    int a, b, result;
    if (!op->options.pot_scale_int16 || binary->result.type != TYPE_INT16 || binary->a_scale * binary->b_scale == 0 ||
        !scale_exponent(binary->a_scale, &a) || !scale_exponent(binary->b_scale, &b) ||
        !scale_exponent(binary->result_scale, &result) || max64(a, b) != result)
        return false;
    Array first = shifted_right(builder, binary->a, result - a), second = shifted_right(builder, binary->b, result - b);
    add_pointwise(builder, &binary->model, first, &second, binary->result);
    return true;
}

bool lower_add(Builder *builder, const Operator *op) {
    if (operator_output(graph_of(builder), op, 0)->type == TYPE_INT32)
        return lower_integer(builder, op);
    Binary add;
    if (!read_binary(builder, op, op->code == OP_ADD ? OPERATION_ADD : OPERATION_SUB, &add))
        return false;
    if (add_by_shifts(builder, op, &add))
        return true;
    // Both inputs are lifted to make room for fractions, and brought to twice the coarser scale.
    Arithmetic *arithmetic = &add.model.arithmetic;
    int lift = add.result.type == TYPE_INT16 ? 15 : 20;
    double common = 2 * fmaxf(add.a_scale, add.b_scale);
    arithmetic->scale = scale_from_real(common / ldexpf(add.result_scale, lift));
    if (scale_overflows(arithmetic->scale, add.widest << lift))
        return GIVE_UP_ON_SCALE(builder);
    if (lift == 15 && add.a_scale == add.b_scale) {
        arithmetic->a_scale = arithmetic->b_scale = (Scale){1 << (lift - 1), 0};
    } else {
        arithmetic->operand_scaling = add.a_scale < add.b_scale ? SCALE_A_32 : SCALE_B_32;
        arithmetic->a_scale = scale_from_real(fminf(add.a_scale, add.b_scale) / common);
        arithmetic->a_scale.shift -= lift;
    }
    if (lift == 20 && array_elements(&add.result) >= LEAST_ELEMENTS_TO_SIMPLIFY &&
        is_enabled(builder->options, SWITCH_SIMPLIFY_ADD))
        simplify_add(builder, &add.model, &add.a, &add.b, add.result.zero_point);
    add_pointwise(builder, &add.model, add.a, &add.b, add.result);
    return true;
}

bool lower_mul(Builder *builder, const Operator *op) {
    if (operator_output(graph_of(builder), op, 0)->type == TYPE_INT32)
        return lower_integer(builder, op);
    Binary mul;
    if (!read_binary(builder, op, OPERATION_MUL, &mul))
        return false;
    mul.model.arithmetic.scale = scale_from_real(mul.a_scale * mul.b_scale / mul.result_scale);
    if (scale_overflows(mul.model.arithmetic.scale, mul.widest * mul.widest))
        return GIVE_UP_ON_SCALE(builder);
    add_quantised_product(builder, &mul.model, mul.a, mul.b, mul.result);
    return true;
}

// (input * lift) * factor as int16. The lift is a scalar, since it must come before the rounding.
static Array lifted(Builder *builder, Array input, int32_t lift, double factor) {
    Array result = temporary_array(builder, &input, TYPE_INT16, 0), scalar = scalar_array(builder, input.type, 1);
    scalar.zero_point = 1 - lift;
    if (input.type == TYPE_UINT8)
        scalar = scalar_array(builder, input.type, lift);
    Part model = pointwise_model(OPERATION_MUL, TYPE_INT16);
    model.arithmetic.scale = scale_from_real(factor);
    add_pointwise(builder, &model, input, &scalar, result);
    return result;
}

bool lower_squared_difference(Builder *builder, const Operator *op) {
    if (operator_output(graph_of(builder), op, 0)->type == TYPE_INT32)
        return lower_integer(builder, op);
    Binary square;
    if (!read_binary(builder, op, OPERATION_MUL, &square))
        return false;
    int32_t lift = square.result.type == TYPE_INT16 ? 1 : 128;
    double common = 2 * fmaxf(square.a_scale, square.b_scale);
    Scale scale = scale_from_real(common * common / ((float)(lift * lift) * square.result_scale));
    if (scale_overflows(scale, square.widest * lift * square.widest * lift))
        return GIVE_UP_ON_SCALE(builder);
    Array a = lifted(builder, square.a, lift, square.a_scale / common),
          b = lifted(builder, square.b, lift, square.b_scale / common);
    // That of two int16 inputs can be 32768, so there it takes 32 bits, and so does its square.
    DataType type = lift == 1 ? TYPE_INT32 : TYPE_INT16;
    Array difference = temporary_array(builder, &square.result, type, 0), factor = difference;
    Part subtract = pointwise_model(OPERATION_SUB, type);
    add_pointwise(builder, &subtract, a, &b, difference);
    if (type == TYPE_INT32) {
        difference = int32_compute(builder, OPERATION_MUL, difference, difference, 0);
        factor = int32_constant(builder, (int32_t)scale.multiplier);
        scale.multiplier = 1;
    }
    square.model.arithmetic.scale = scale;
    add_pointwise(builder, &square.model, difference, &factor, square.result);
    return true;
}

// TFLite compares the stored values, whatever their scales.
bool lower_min_max(Builder *builder, const Operator *op) {
    Array a = tensor_array(builder, op->inputs.items[0]), b = tensor_array(builder, op->inputs.items[1]);
    Array result = tensor_array(builder, op->outputs.items[0]);
    if (result.type == TYPE_INT32)
        return lower_integer(builder, op);
    a.zero_point = b.zero_point = result.zero_point = 0;
    Part model = pointwise_model(op->code == OP_MINIMUM ? OPERATION_MIN : OPERATION_MAX, result.type);
    add_pointwise(builder, &model, a, &b, result);
    return true;
}
