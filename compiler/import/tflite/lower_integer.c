// int32 arithmetic, which wraps around in TFLite.
#include "compiler/import/tflite/operators.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"

// It is not known what the NPU makes of a division by 0, or of the lowest value by -1. So it divides by 1 instead, and
// for -1 that is negated, which wraps.
static Array quotient(Builder *builder, Array a, Array b) {
    Array one = int32_constant(builder, 1);
    Array negates = int32_compute(builder, OPERATION_EQUAL, b, int32_constant(builder, -1), 0);
    b = int32_compute(builder, OPERATION_AND_NOT, b, negates, 0);
    b = int32_sub(builder, b, int32_compute(builder, OPERATION_EQUAL, b, int32_constant(builder, 0), 0));
    Array flipped = int32_compute(builder, OPERATION_XOR, int32_compute(builder, OPERATION_DIV, a, b, 0), negates, 0);
    return int32_wrapping_add(builder, flipped, int32_compute(builder, OPERATION_AND, negates, one, 0));
}

static Array compute(Builder *builder, OpCode code, Array a, Array b) {
    switch (code) {
    case OP_ADD:
        return int32_wrapping_add(builder, a, b);
    case OP_SUB:
        return int32_wrapping_sub(builder, a, b);
    case OP_MUL:
        return int32_wrapping_mul(builder, a, b);
    case OP_DIV:
        return quotient(builder, a, b);
    case OP_NEG:
        return int32_wrapping_add(builder, int32_complement(builder, a), int32_constant(builder, 1));
    case OP_ABS:
        b = int32_negative_part(builder, a);
        return int32_wrapping_sub(builder, int32_sub(builder, a, b), b);
    case OP_SQUARED_DIFFERENCE:
        a = int32_wrapping_sub(builder, a, b);
        return int32_wrapping_mul(builder, a, a);
    default:
        return int32_extreme(builder, a, b, code == OP_MAXIMUM);
    }
}

bool lower_integer(Builder *builder, const Operator *op) {
    FusedActivation activation = op->options.activation;
    if (activation != FUSED_NONE &&
        (activation > FUSED_RELU6 || operator_output(graph_of(builder), op, 0)->quantisation.count))
        return GIVE_UP(builder,
                       "the NPU cannot apply its fused activation to this int32 tensor; remove the activation");
    if (op->code == OP_DIV && operator_output(graph_of(builder), op, 0)->quantisation.count)
        return GIVE_UP(builder, "its int32 tensors have scales; divide plain integers");
    Array a = tensor_array(builder, op->inputs.items[0]),
          b = tensor_array(builder, op->inputs.items[op->inputs.count - 1]);
    Array result = compute(builder, op->code, a, b);
    if (activation != FUSED_NONE)
        result =
            int32_extreme(builder, result, int32_constant(builder, activation == FUSED_RELU_N1_TO_1 ? -1 : 0), true);
    if (activation > FUSED_RELU)
        result = int32_extreme(builder, result, int32_constant(builder, activation == FUSED_RELU6 ? 6 : 1), false);
    add_copy(builder, result, tensor_array(builder, op->outputs.items[0]));
    return true;
}

// The product with the reciprocal is the quotient or one more, which the sign of the remainder tells. The divisor is
// taken off in two halves, so that no product overflows.
bool lower_floor_division(Builder *builder, const Operator *op) {
    const Tensor *divisors = operator_input(graph_of(builder), op, 1);
    int32_t divisor = divisors->data && shape_elements(&divisors->shape) == 1 ? *(const int32_t *)divisors->data : 0;
    if (divisor < 1 || divisor > 1 << 30)
        return GIVE_UP(builder,
                       "the NPU only divides by one positive constant, of at most 2^30; make the divisor that");
    Scale reciprocal = scale_from_real(1.0 / divisor);
    Array dividend = tensor_array(builder, op->inputs.items[0]), remainder = dividend;
    Array quotient = int32_compute(builder, OPERATION_MUL, dividend,
                                   int32_constant(builder, (int32_t)reciprocal.multiplier), reciprocal.shift);
    for (int32_t odd = 0; odd < 2; odd++) {
        Array half = int32_constant(builder, (divisor + odd) / 2);
        remainder = int32_sub(builder, remainder, int32_compute(builder, OPERATION_MUL, quotient, half, 0));
    }
    Array sign = int32_compute(builder, OPERATION_SUB, remainder, int32_constant(builder, 1 << 30), 31);
    Array result = op->code == OP_FLOOR_DIV
                       ? int32_add(builder, quotient, sign)
                       : int32_sub(builder, remainder,
                                   int32_compute(builder, OPERATION_MUL, sign, int32_constant(builder, divisor), 0));
    add_copy(builder, result, tensor_array(builder, op->outputs.items[0]));
    return true;
}
