// Elementwise operators on the values as they are stored.
#include "compiler/import/tosa/lowerings.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/portable_logic.h"

static Array subtracted_from(Builder *builder, int32_t minuend, Array values) {
    Array result = temporary_array(builder, &values, values.type, 0);
    Part model = pointwise_model(OPERATION_SUB, values.type);
    add_pointwise(builder, &model, scalar_array(builder, values.type, minuend), &values, result);
    return result;
}

// Without a shift, TOSA keeps the low bits of a product.
static Array multiplied(Builder *builder, const Operator *op, Array a, Array b) {
    int shift = (int)constant_input(builder, op, 2, 0) & 63;
    if (shift > 0 && a.type != TYPE_INT32)
        return int32_shift_right(builder, int32_compute(builder, OPERATION_MUL, a, b, 0), shift);
    if (shift == 0 && value_of(builder, output_of(op))->magnitude > INT32_MAX)
        return int32_wrapping_mul(builder, a, b);
    return int32_compute(builder, OPERATION_MUL, a, b, shift);
}

// Where sums saturate, a bound on the near side of 0 is a trip to the end of the range and back.
static Array extreme(Builder *builder, const Operator *op, Array a, Array b) {
    bool is_maximum = op->code == TOSA_MAXIMUM;
    if (value_of(builder, input_of(builder, op, 1))->constant && array_elements(&b) == 1 &&
        target_dialect(builder)->saturates) {
        int64_t distance = (is_maximum ? INT32_MIN : INT32_MAX) - constant_input(builder, op, 1, 0);
        if (distance >= INT32_MIN && distance <= INT32_MAX) {
            Array trip = int32_constant(builder, (int32_t)distance);
            return int32_sub(builder, int32_add(builder, a, trip), trip);
        }
    }
    return int32_extreme(builder, a, b, is_maximum);
}

static Array computed(Builder *builder, const Operator *op, Array a, Array b) {
    switch (op->code) {
    case TOSA_ADD:
        return int32_add(builder, a, b);
    case TOSA_SUB:
        return int32_sub(builder, a, b);
    case TOSA_MUL:
        return multiplied(builder, op, a, b);
    case TOSA_INTDIV:
        return int32_divide(builder, a, b, value_of(builder, input_of(builder, op, 0))->magnitude);
    case TOSA_NEGATE:
        return subtracted_from(builder, 0, a);
    case TOSA_BITWISE_NOT:
        return subtracted_from(builder, -1, a);
    case TOSA_CLZ:
        return int32_compute(builder, OPERATION_CLZ, a, a, 0);
    case TOSA_ABS:
        return subtracted_from(builder, 0, int32_negative_magnitude(builder, a));
    default:
        return extreme(builder, op, a, b);
    }
}

bool lower_tosa_integer(Builder *builder, const Operator *op) {
    OrderedOperands operands = ordered_operands(builder, op);
    set_ordered(builder, output_of(op), computed(builder, op, operands.inputs[0], operands.inputs[1]), &operands.order);
    return true;
}

bool lower_tosa_comparison(Builder *builder, const Operator *op) {
    OrderedOperands operands = ordered_operands(builder, op);
    Comparison comparison = op->code == TOSA_EQUAL     ? COMPARE_EQUAL
                            : op->code == TOSA_GREATER ? COMPARE_GREATER
                                                       : COMPARE_AT_LEAST;
    set_ordered(builder, output_of(op), compared(builder, comparison, operands.inputs[0], operands.inputs[1]),
                &operands.order);
    return true;
}

bool lower_tosa_select(Builder *builder, const Operator *op) {
    OrderedOperands operands = ordered_operands(builder, op);
    const Array *inputs = operands.inputs;
    set_ordered(builder, output_of(op), selected(builder, inputs[0], inputs[1], inputs[2]), &operands.order);
    return true;
}

bool lower_tosa_bitwise(Builder *builder, const Operator *op) {
    OrderedOperands operands = ordered_operands(builder, op);
    Array a = operands.inputs[0], b = operands.inputs[1], result;
    if (op->code == TOSA_LOGICAL_XOR)
        result = compared(builder, COMPARE_UNEQUAL, a, b);
    else if (op->code == TOSA_LOGICAL_AND || op->code == TOSA_LOGICAL_OR)
        result = combined(builder, op->code == TOSA_LOGICAL_AND ? OPERATION_MIN : OPERATION_MAX, a, b);
    else
        result = bits_combined(builder,
                               op->code == TOSA_BITWISE_AND  ? BITS_AND
                               : op->code == TOSA_BITWISE_OR ? BITS_OR
                                                             : BITS_XOR,
                               a, b);
    set_ordered(builder, output_of(op), result, &operands.order);
    return true;
}

bool lower_tosa_shift(Builder *builder, const Operator *op) {
    OrderedOperands operands = ordered_operands(builder, op);
    ShiftKind kind = op->code == TOSA_LOGICAL_LEFT_SHIFT    ? SHIFT_LEFT
                     : op->code == TOSA_LOGICAL_RIGHT_SHIFT ? SHIFT_RIGHT_UNSIGNED
                     : op->attributes->round                ? SHIFT_RIGHT_ROUNDING
                                                            : SHIFT_RIGHT;
    set_ordered(builder, output_of(op), bits_shifted(builder, kind, operands.inputs[0], operands.inputs[1]),
                &operands.order);
    return true;
}
