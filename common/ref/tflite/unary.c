// Elementwise operators with one input: the activations and the mathematical functions.
#include "common/ref/tflite/curves.h"
#include "common/ref/tflite/kernel.h"

#include <math.h>
#include <stdlib.h>

static bool is_relu(OpCode code) {
    return code == OP_RELU || code == OP_RELU6 || code == OP_RELU_N1_TO_1 || code == OP_RELU_0_TO_1;
}

static RealRange relu_range(OpCode code) {
    if (code == OP_RELU_0_TO_1)
        return (RealRange){0, 1};
    return real_range(code == OP_RELU ? FUSED_RELU : code == OP_RELU6 ? FUSED_RELU6 : FUSED_RELU_N1_TO_1);
}

static float gelu(float x, bool approximate) {
    if (approximate)
        return 0.5F * x * (1 + tanhf((float)(M_2_SQRTPI * M_SQRT1_2) * (x + 0.044715F * x * x * x)));
    return 0.5F * x * erfcf(x * (float)-M_SQRT1_2);
}

float real_function(const Operator *op, float x) {
    // clang-format off
    switch (op->code) {
    case OP_ABS:        return fabsf(x);
    case OP_CEIL:       return ceilf(x);
    case OP_COS:        return cosf(x);
    case OP_ELU:        return x < 0 ? expm1f(x) : x;
    case OP_EXP:        return expf(x);
    case OP_FLOOR:      return floorf(x);
    case OP_GELU:       return gelu(x, op->options.approximate);
    case OP_HARD_SWISH: return x * clamp_real(x + 3, (RealRange){0, 6}) / 6;
    case OP_LEAKY_RELU: return x > 0 ? x : x * op->options.alpha;
    case OP_LOG:        return logf(x);
    case OP_LOGISTIC:   return 1 / (1 + expf(-x));
    case OP_NEG:        return -x;
    case OP_ROUND:      return nearbyintf(x);
    case OP_RSQRT:      return 1 / sqrtf(x);
    case OP_SIGN:       return (float)((x > 0) - (x < 0));
    case OP_SIN:        return sinf(x);
    case OP_SQRT:       return sqrtf(x);
    case OP_SQUARE:     return x * x;
    case OP_TANH:       return tanhf(x);
    default:            return clamp_real(x, relu_range(op->code));
    }
    // clang-format on
}

float bounded_function(const Operator *op, const Tensor *output, float x) {
    if (x <= 0 && (op->code == OP_LOG || op->code == OP_RSQRT))
        return real_of(output, (int32_t)(op->code == OP_LOG ? type_min : type_max)(output->type));
    return real_function(op, x);
}

// What the quantised functions below work from. Each sets and reads the few fields that are its own.
typedef struct {
    const Operator *op;
    const Tensor *input, *output;
    int32_t input_zero;
    StoredRange range;
    Multiplier multiplier, second;
    int32_t factor, shift;
    Curve curve;
    Sigmoid sigmoid;
} UnaryCall;

static int32_t by_real_function(const void *parameters, int32_t stored) {
    const UnaryCall *unary = parameters;
    float result = bounded_function(unary->op, unary->output, real_of(unary->input, stored));
    return to_stored(saturate_real(roundf(result * (1 / tensor_scale(unary->output)))), unary->range);
}

static int32_t by_curve(const void *parameters, int32_t stored) {
    return curve_at(&((const UnaryCall *)parameters)->curve, stored);
}

// One slope above the zero point and a second below it.
static int32_t by_slopes(const void *parameters, int32_t stored) {
    const UnaryCall *unary = parameters;
    int32_t x = stored - unary->input_zero;
    return to_stored(rescale(x, x >= 0 ? unary->multiplier : unary->second), unary->range);
}

static int32_t quantised_abs(const void *parameters, int32_t stored) {
    const UnaryCall *unary = parameters;
    return to_stored(rescale(abs(stored - unary->input_zero), unary->multiplier), unary->range);
}

// TensorFlow Lite stops at a negative input. Here it gives what 0 gives, so that any input can be compared.
static int32_t quantised_rsqrt(const void *parameters, int32_t stored) {
    enum { PRECISION = 20 };
    const UnaryCall *unary = parameters;
    if (stored <= unary->input_zero)
        return (int32_t)unary->range.high;
    Multiplier root = fixed_inverse_sqrt(stored - unary->input_zero), scale = unary->multiplier;
    root.exponent += PRECISION;
    scale.exponent -= PRECISION;
    return to_stored(rescale(rescale(1, root), scale), unary->range);
}

// Only LiteRT has this kernel. It truncates, and stops at a negative input, which here gives what 0 gives.
static int32_t quantised_sqrt(const void *parameters, int32_t stored) {
    const UnaryCall *unary = parameters;
    float root = sqrtf(fmaxf(real_of(unary->input, stored), 0));
    return to_stored(saturate_real(truncf(root / tensor_scale(unary->output))), unary->range);
}

static int32_t high_product16(int32_t value, Multiplier by) {
    return saturate16((value * short_mantissa(by) + (1 << 14)) >> 15);
}

// The runtimes round with a 16-bit mask, which a longer shift overflows. What is left is the sign, with 0 as positive.
static int32_t rounding_shift16(int32_t value, int bits) {
    return bits < 16 ? rounding_shift(value, bits) : value < 0 ? -1 : 1;
}

// x times a gate that rises from 0 at x = -3 to 1 at x = 3, all in 16 bits.
static int32_t quantised_hard_swish(const void *parameters, int32_t stored) {
    const UnaryCall *unary = parameters;
    int32_t x = saturate16((stored - unary->input_zero) * 128), gate;
    int exponent = (int)min64(unary->second.exponent, 32);
    if (exponent > 0)
        gate = saturate16(2 * high_product16(saturate16(x * (INT64_C(1) << (exponent - 1))), unary->second));
    else
        gate = rounding_shift16(high_product16(x, unary->second), -exponent);
    int32_t product = (gate + 32768) / 2 * high_product16(x, unary->multiplier) / 32768;
    if (unary->multiplier.exponent > 0)
        return to_stored(saturate16(product * (INT64_C(1) << min64(unary->multiplier.exponent, 16))), unary->range);
    return to_stored(rounding_shift16(product, -unary->multiplier.exponent), unary->range);
}

static int32_t by_sigmoid(const void *parameters, int32_t stored) {
    const UnaryCall *unary = parameters;
    int32_t x = wrap32((int64_t)stored * unary->factor + ((INT64_C(1) << unary->shift) >> 1)) >> unary->shift;
    return (unary->op->code == OP_TANH ? sigmoid_tanh : sigmoid_logistic)(&unary->sigmoid, x);
}

// The input is brought to units of 1/12288 by a factor of 15 bits, truncated, unless its scale is one of the usual.
static IntegerFunction *prepare_sigmoid(UnaryCall *unary) {
    sigmoid_tabulate(&unary->sigmoid);
    int exponent;
    if (is_power_of_two(tensor_scale(unary->input), &exponent) &&
        (exponent == -12 || (exponent == -11 && unary->op->code == OP_TANH))) {
        unary->factor = exponent == -12 ? 3 : 6;
        return by_sigmoid;
    }
    double factor = tensor_scale(unary->input) * 12288.0;
    for (; 2 * factor <= INT16_MAX && unary->shift < 31; unary->shift++)
        factor *= 2;
    unary->factor = saturate_real(trunc(factor));
    return by_sigmoid;
}

// The scales are combined in single precision, as TensorFlow Lite does for these operators.
static IntegerFunction *prepare_quantised(UnaryCall *unary) {
    OpCode code = unary->op->code;
    float from = tensor_scale(unary->input), to = tensor_scale(unary->output);
    bool wide = unary->input->type == TYPE_INT16;
    unary->multiplier = unary->second = multiplier_of(from / to);
    if (is_relu(code)) {
        unary->range = stored_range(unary->output, relu_range(code));
        return by_slopes;
    }
    if (code == OP_LEAKY_RELU) {
        unary->second = multiplier_of(from * unary->op->options.alpha / to);
        return by_slopes;
    }
    if (code == OP_ABS)
        return quantised_abs;
    if (code == OP_SQRT)
        return quantised_sqrt;
    if (code == OP_HARD_SWISH) {
        unary->multiplier = multiplier_of(from / 128 / to);
        unary->second = multiplier_of(from / 128 / (3.0F / 32768));
        return quantised_hard_swish;
    }
    if (code == OP_RSQRT && !wide) {
        unary->multiplier = multiplier_of(1.0 / (sqrtf(from) * to));
        return quantised_rsqrt;
    }
    if (!wide)
        return by_real_function;
    if (code == OP_TANH || code == OP_LOGISTIC)
        return prepare_sigmoid(unary);
    curve_of_operator(unary->op, unary->input, unary->output, &unary->curve);
    return by_curve;
}

static int64_t integer_function(OpCode code, int64_t x) {
    if (code == OP_LOGICAL_NOT)
        return !x;
    if (code == OP_SIGN)
        return (x > 0) - (x < 0);
    return code == OP_NEG || x < 0 ? (int64_t)(0 - (uint64_t)x) : x;
}

bool run_unary(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    if (is_quantised(input.tensor)) {
        UnaryCall unary = {.op = call->op,
                           .input = input.tensor,
                           .output = output.tensor,
                           .input_zero = tensor_zero_point(input.tensor),
                           .range = whole_range(output.tensor)};
        IntegerFunction *function = prepare_quantised(&unary);
        return map_integers(call, function, &unary);
    }
    int64_t count = element_count(input);
    if (!require_elements(call, output, count))
        return false;
    for (int64_t i = 0; i < count; i++) {
        if (is_real(input))
            ((float *)output.data)[i] = real_function(call->op, ((const float *)input.data)[i]);
        else
            integer_store(output.data, output.tensor->type, i, integer_function(call->op->code, integer_at(input, i)));
    }
    return true;
}
