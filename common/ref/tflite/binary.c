// Elementwise arithmetic on two inputs, which broadcast.
#include "common/ref/tflite/rearrange.h"
#include "common/ref/tflite/scalars.h"

#include <math.h>

static int32_t aligned_sum(const Scaling *scaling, int32_t a, int32_t b) {
    return wrap32(aligned_operand(a, scaling->lift, scaling->a) +
                  scaling->sign * (int64_t)aligned_operand(b, scaling->lift, scaling->b));
}

static void add_rows(const Scaling *scaling, int32_t *a, const int32_t *b, int count) {
    for (int i = 0; i < count; i++)
        a[i] = rescale(aligned_sum(scaling, a[i], b[i]), scaling->result);
}

static void add_shifted_rows(const Scaling *scaling, int32_t *a, const int32_t *b, int count) {
    for (int i = 0; i < count; i++)
        a[i] = rounding_shift(a[i], scaling->a_shift) + scaling->sign * rounding_shift(b[i], scaling->b_shift);
}

static void square_differences(const Scaling *scaling, int32_t *a, const int32_t *b, int count) {
    for (int i = 0; i < count; i++) {
        int64_t difference = aligned_sum(scaling, a[i], b[i]);
        a[i] = rescale(wrap32(difference * difference), scaling->result);
    }
}

static void multiply_rows(const Scaling *scaling, int32_t *a, const int32_t *b, int count) {
    for (int i = 0; i < count; i++)
        a[i] = rescale(wrap32((int64_t)a[i] * b[i]), scaling->result);
}

static void prelu_rows(const Scaling *scaling, int32_t *a, const int32_t *b, int count) {
    for (int i = 0; i < count; i++)
        a[i] = a[i] >= 0 ? rescale(a[i], scaling->a) : rescale(wrap32((int64_t)a[i] * b[i]), scaling->result);
}

// The dividend is shifted up as far as it goes and multiplied by the divisor's reciprocal.
static void divide_rows(const Scaling *scaling, int32_t *a, const int32_t *b, int count) {
    for (int i = 0; i < count; i++) {
        int32_t dividend = b[i] < 0 ? -a[i] : a[i];
        Multiplier reciprocal = fixed_reciprocal((uint32_t)(b[i] < 0 ? -b[i] : b[i]), 0), result = scaling->result;
        int room = __builtin_clrsb(dividend);
        result.exponent += reciprocal.exponent - room;
        a[i] = rescale(rescale(dividend, (Multiplier){reciprocal.mantissa, room}), result);
    }
}

// An int16 ADD or SUB may ask for shifts alone, and gets them if its scales are powers of two that allow it.
static bool uses_shifts(const Call *call, Scaling *scaling) {
    int a, b, result;
    if (!call->op->options.pot_scale_int16 || call->outputs[0].tensor->type != TYPE_INT16 ||
        !is_power_of_two(tensor_scale(call->inputs[0].tensor), &a) ||
        !is_power_of_two(tensor_scale(call->inputs[1].tensor), &b) ||
        !is_power_of_two(tensor_scale(call->outputs[0].tensor), &result) || max64(a, b) != result)
        return false;
    scaling->a_shift = result - a;
    scaling->b_shift = result - b;
    return true;
}

// Which scales are combined in single and which in double precision follows TensorFlow Lite, operator by operator.
RowFunction *prepare_quantised_binary(const Call *call, Scaling *scaling) {
    OpCode code = call->op->code;
    float a = tensor_scale(call->inputs[0].tensor), b = tensor_scale(call->inputs[1].tensor);
    float result = tensor_scale(call->outputs[0].tensor);
    if (code == OP_MUL || code == OP_PRELU) {
        *scaling = (Scaling){.a = multiplier_of(a / result), .result = multiplier_of(a * b / result)};
        return code == OP_MUL ? multiply_rows : prelu_rows;
    }
    if (code == OP_DIV) {
        *scaling = (Scaling){.result = multiplier_of(a / (b * result))};
        return divide_rows;
    }
    double common = 2 * fmaxf(a, b);
    *scaling =
        (Scaling){.a = multiplier_of(a / common), .b = multiplier_of(b / common), .sign = code == OP_ADD ? 1 : -1};
    if (code == OP_SQUARED_DIFFERENCE) {
        scaling->lift = call->outputs[0].tensor->type == TYPE_INT16 ? 1 : 1 << 7;
        scaling->result = multiplier_of(common * common / ((float)(scaling->lift * scaling->lift) * result));
        return square_differences;
    }
    scaling->lift = call->outputs[0].tensor->type == TYPE_INT16 ? 1 << 15 : 1 << 20;
    scaling->result = multiplier_of(common / ((float)scaling->lift * result));
    scaling->uses_shifts = uses_shifts(call, scaling);
    return scaling->uses_shifts ? add_shifted_rows : add_rows;
}

static void load_centred(Operand from, int64_t first, int count, int32_t *values) {
    int32_t zero_point = tensor_zero_point(from.tensor);
    load_row(from, first, count, values);
    for (int i = 0; i < count; i++)
        values[i] -= zero_point;
}

static void run_quantised(const Call *call, Operand a, Operand b) {
    Scaling scaling;
    RowFunction *function = prepare_quantised_binary(call, &scaling);
    StoredRange range = fused_range(call);
    int32_t values[ROW], others[ROW];
    for (int64_t first = 0, total = element_count(a); first < total; first += ROW) {
        int count = (int)min64(ROW, total - first);
        load_centred(a, first, count, values);
        load_centred(b, first, count, others);
        function(&scaling, values, others, count);
        for (int i = 0; i < count; i++)
            values[i] = to_stored(values[i], range);
        store_row(call->outputs[0], first, count, values);
    }
}

static float real_result(OpCode code, float a, float b) {
    // clang-format off
    switch (code) {
    case OP_ADD:       return a + b;
    case OP_SUB:       return a - b;
    case OP_MUL:       return a * b;
    case OP_DIV:       return a / b;
    case OP_FLOOR_DIV: return (float)floor((double)a / b);
    case OP_FLOOR_MOD: return fmodf(a, b) != 0 && (fmodf(a, b) < 0) != (b < 0) ? fmodf(a, b) + b : fmodf(a, b);
    case OP_MAXIMUM:   return a > b ? a : b;
    case OP_MINIMUM:   return a < b ? a : b;
    case OP_POW:       return powf(a, b);
    case OP_ATAN2:     return atan2f(a, b);
    case OP_PRELU:     return a >= 0 ? a : a * b;
    default:           return (a - b) * (a - b);
    }
    // clang-format on
}

static uint64_t integer_power(uint64_t base, int64_t exponent) {
    uint64_t result = 1;
    for (; exponent > 0; exponent /= 2, base *= base)
        result *= exponent % 2 ? base : 1;
    return result;
}

// Unsigned, since these wrap.
static uint64_t integer_result(OpCode code, int64_t a, int64_t b) {
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    bool divides = code == OP_DIV || code == OP_FLOOR_DIV || code == OP_FLOOR_MOD;
    uint64_t quotient = !divides ? 0 : b == -1 ? 0 - x : (uint64_t)(a / b);
    uint64_t floored = quotient - (quotient * y != x && (a < 0) != (b < 0));
    // clang-format off
    switch (code) {
    case OP_ADD:         return x + y;
    case OP_SUB:         return x - y;
    case OP_MUL:         return x * y;
    case OP_DIV:         return quotient;
    case OP_FLOOR_DIV:   return floored;
    case OP_FLOOR_MOD:   return x - floored * y;
    case OP_MAXIMUM:     return a > b ? x : y;
    case OP_MINIMUM:     return a < b ? x : y;
    case OP_POW:         return integer_power(x, b);
    case OP_LOGICAL_AND: return a && b;
    case OP_LOGICAL_OR:  return a || b;
    case OP_BITWISE_XOR: return x ^ y;
    case OP_RIGHT_SHIFT: return (uint64_t)(a >> clamp64(b, 0, 63));
    default:             return (x - y) * (x - y);
    }
    // clang-format on
}

static void run_integers(const Call *call, Operand a, Operand b) {
    Operand output = call->outputs[0];
    StoredRange range = fused_range(call);
    for (int64_t i = 0, count = element_count(a); i < count; i++) {
        uint64_t result = integer_result(call->op->code, integer_at(a, i), integer_at(b, i));
        integer_store(output.data, output.tensor->type, i, (int64_t)result);
        if (call->op->options.activation != FUSED_NONE)
            integer_store(output.data, output.tensor->type, i, clamp64(integer_at(output, i), range.low, range.high));
    }
}

static bool has_no_zero(const Call *call, Operand divisor, int64_t zero) {
    for (int64_t i = 0, count = element_count(divisor); i < count; i++)
        if (integer_at(divisor, i) == zero)
            return FAIL(call->error, "it divides by zero, at element %d of '%s'", (int)i, divisor.tensor->name);
    return true;
}

static bool rescales(OpCode code) {
    return code == OP_ADD || code == OP_SUB || code == OP_MUL || code == OP_DIV || code == OP_PRELU ||
           code == OP_SQUARED_DIFFERENCE;
}

bool run_binary(const Call *call) {
    OpCode code = call->op->code;
    Operand a, b, output = call->outputs[0];
    if (!broadcast(call, call->inputs[0], &a) || !broadcast(call, call->inputs[1], &b))
        return false;
    if (is_real(output)) {
        RealRange range = real_range(call->op->options.activation);
        const float *x = a.data, *y = b.data;
        for (int64_t i = 0, count = element_count(output); i < count; i++)
            ((float *)output.data)[i] = clamp_real(real_result(code, x[i], y[i]), range);
        return true;
    }
    bool quantised = is_quantised(output.tensor) && rescales(code);
    if ((code == OP_DIV || code == OP_FLOOR_DIV || code == OP_FLOOR_MOD) &&
        !has_no_zero(call, call->inputs[1], quantised ? tensor_zero_point(b.tensor) : 0))
        return false;
    (quantised ? run_quantised : run_integers)(call, a, b);
    return true;
}
