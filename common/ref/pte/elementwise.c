// Functions of each element, with broadcasting. Reals are computed as doubles and rounded once, and integers wrap.
#include "common/ref/pte/call.h"

#include <math.h>
#include <string.h>

enum { PLAIN, SCALES_SECOND, DIVIDES };

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and whole expressions
#define REAL(name, expression)                      \
    static double real_##name(double a, double b) { \
        (void)b;                                    \
        return expression;                          \
    }
#define INTEGER(name, expression)                         \
    static int64_t integer_##name(int64_t a, int64_t b) { \
        (void)b;                                          \
        return (int64_t)(expression);                     \
    }
#define BOTH(name, expression) REAL(name, expression) INTEGER(name, expression)
// NOLINTEND(bugprone-macro-parentheses)

static int64_t integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0)
        return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;
    uint64_t result = 1, square = (uint64_t)base;
    for (; exponent; exponent >>= 1, square *= square)
        result *= exponent & 1 ? square : 1;
    return (int64_t)result;
}

// clang-format off
REAL(add, a + b)                INTEGER(add, (uint64_t)a + (uint64_t)b)
REAL(subtract, a - b)           INTEGER(subtract, (uint64_t)a - (uint64_t)b)
REAL(multiply, a * b)           INTEGER(multiply, (uint64_t)a * (uint64_t)b)
REAL(negate, -a)                INTEGER(negate, -(uint64_t)a)
REAL(absolute, fabs(a))         INTEGER(absolute, a < 0 ? integer_negate(a, 0) : a)
REAL(truncating, truncf((float)(a / b)))
INTEGER(truncating, b == -1 ? integer_negate(a, 0) : a / b)
REAL(remainder, fmod(a, b) != 0 && (a < 0) != (b < 0) ? fmod(a, b) + b : fmod(a, b))
INTEGER(remainder, b == -1 ? 0 : a % b && (a < 0) != (b < 0) ? a % b + b : a % b)
REAL(flooring, b == 0 ? a / b : rint((a - real_remainder(a, b)) / b))
INTEGER(flooring, integer_truncating(a, b) - (integer_remainder(a, b) && (a < 0) != (b < 0)))
REAL(maximum, isnan(a) || a > b ? a : b)  INTEGER(maximum, a > b ? a : b)
REAL(minimum, isnan(a) || a < b ? a : b)  INTEGER(minimum, a < b ? a : b)
BOTH(equal, a == b)             BOTH(unequal, a != b)
BOTH(less, a < b)               BOTH(at_most, a <= b)
BOTH(greater, a > b)            BOTH(at_least, a >= b)
BOTH(and, a != 0 && b != 0)     BOTH(or, a != 0 || b != 0)
BOTH(xor, (a != 0) != (b != 0)) BOTH(not, a == 0)
BOTH(relu, a < 0 ? 0 : a)       BOTH(sign, (a > 0) - (a < 0))
INTEGER(same, a)
INTEGER(bit_and, a & b)         INTEGER(bit_or, a | b)
INTEGER(bit_xor, a ^ b)         INTEGER(bit_not, ~a)
INTEGER(shift_left, b < 0 || b > 63 ? 0 : (uint64_t)a << b)
INTEGER(shift_right, a >> (b < 0 || b > 63 ? 63 : b))
REAL(divide, a / b)             REAL(reciprocal, 1 / a)
REAL(floor, floor(a))           REAL(ceil, ceil(a))         REAL(round, rint(a))    REAL(trunc, trunc(a))
REAL(exp, exp(a))               REAL(log, log(a))           REAL(sqrt, sqrt(a))     REAL(rsqrt, 1 / sqrt(a))
REAL(sin, sin(a))               REAL(cos, cos(a))           REAL(tanh, tanh(a))     REAL(erf, erf(a))
REAL(log1p, log1p(a))           REAL(log2, log2(a))         REAL(log10, log10(a))   REAL(expm1, expm1(a))
REAL(tan, tan(a))               REAL(asin, asin(a))         REAL(acos, acos(a))     REAL(atan, atan(a))
REAL(sinh, sinh(a))             REAL(cosh, cosh(a))         REAL(asinh, asinh(a))   REAL(acosh, acosh(a))
REAL(atanh, atanh(a))           REAL(isnan, isnan(a) != 0)  REAL(isinf, isinf(a) != 0)
INTEGER(fmod, b == -1 ? 0 : a % b)
REAL(sigmoid, 1 / (1 + exp(-a)))
REAL(leaky_relu, a < 0 ? a * b : a)
REAL(gelu, a / 2 * (1 + erf(a * M_SQRT1_2)))
REAL(gelu_by_tanh, a / 2 * (1 + tanh(M_2_SQRTPI * M_SQRT1_2 * (a + 0.044715 * a * a * a))))

typedef struct {
    const PteArray *array;
    Stepping stepping;
} Broadcast;
// clang-format on

static bool broadcast(const PteCall *call, const PteArray *array, Broadcast *operand) {
    operand->array = array;
    return broadcast_stepping(call, &array->shape, &call->out->shape, &operand->stepping);
}

// PyTorch computes in float32 unless a tensor is wider, and so rounds a number to that first.
static double narrowed(double value, bool is_wide) {
    return is_wide ? value : (float)value;
}

static bool combine(const PteCall *call, const PteKernel *how, const PteArray *first, const PteArray *second) {
    Broadcast a, b;
    const PteArray *alpha = how->variant == SCALES_SECOND ? array_argument(call, 2) : NULL;
    if (!broadcast(call, first, &a) || !broadcast(call, second, &b) || (alpha && !expect_count(call, alpha, 1)))
        return false;
    bool is_real = !how->integer || type_is_real(first->type) || type_is_real(second->type);
    bool is_wide = call->out->type == TYPE_FLOAT64 || (first->type == TYPE_FLOAT64 && first->shape.rank);
    if (is_real && !how->real)
        return FAIL(call->error, "it takes only integers");
    for (Walk at = walk_start(&call->out->shape); at.left; walk_step(&at)) {
        int64_t i = stepped(&a.stepping, &at), j = stepped(&b.stepping, &at);
        if (is_real) {
            double y = narrowed(real_at(second, j), is_wide);
            y = alpha ? narrowed(y * narrowed(real_at(alpha, 0), is_wide), is_wide) : y;
            set_real(call->out, at.flat, how->real(narrowed(real_at(first, i), is_wide), y));
            continue;
        }
        int64_t y = integer_multiply(integer_at(second, j), alpha ? integer_at(alpha, 0) : 1);
        if (how->variant == DIVIDES && y == 0)
            return FAIL(call->error, "it divides an integer by zero");
        set_integer(call->out, at.flat, how->integer(integer_at(first, i), y));
    }
    return true;
}

static bool binary(const PteCall *call) {
    return combine(call, call->kernel, call->in, array_argument(call, 1));
}

static bool unary(const PteCall *call) {
    return combine(call, call->kernel, call->in, call->in);
}

static bool invert_bits(const PteCall *call) {
    PteKernel how = {.integer = call->in->type == TYPE_BOOL ? integer_not : integer_bit_not};
    return combine(call, &how, call->in, call->in);
}

static bool divide_with_mode(const PteCall *call) {
    PteKernel how = {.variant = DIVIDES, .real = real_divide};
    if (is_given(call, 2)) {
        bool floors = strcmp(call->arguments[2].value.text, "floor") == 0;
        how.real = floors ? real_flooring : real_truncating;
        how.integer = floors ? integer_flooring : integer_truncating;
    }
    return combine(call, &how, call->in, array_argument(call, 1));
}

static bool gelu(const PteCall *call) {
    PteKernel how = {.real = strcmp(call->arguments[1].value.text, "tanh") == 0 ? real_gelu_by_tanh : real_gelu};
    return combine(call, &how, call->in, call->in);
}

static bool elu(const PteCall *call) {
    double factors[3]; // alpha, and the scales of the output and of the input
    for (int i = 0; i < COUNT_OF(factors); i++) {
        if (!expect_count(call, array_argument(call, 1 + i), 1))
            return false;
        factors[i] = real_at(array_argument(call, 1 + i), 0);
    }
    if (!expect_shape(call, call->out, &call->in->shape))
        return false;
    for (int64_t i = 0, count = array_count(call->in); i < count; i++) {
        double x = real_at(call->in, i);
        set_real(call->out, i, factors[1] * (x > 0 ? x : factors[0] * expm1(x * factors[2])));
    }
    return true;
}

static bool clamp(const PteCall *call) {
    static const PteKernel raise = {.real = real_maximum, .integer = integer_maximum};
    static const PteKernel lower = {.real = real_minimum, .integer = integer_minimum};
    return combine(call, &raise, call->in, is_given(call, 1) ? array_argument(call, 1) : call->in) &&
           (!is_given(call, 2) || combine(call, &lower, call->out, array_argument(call, 2)));
}

static bool choose(const PteCall *call, int condition, int if_true, int if_false) {
    Broadcast mask, choices[2];
    if (!broadcast(call, array_argument(call, condition), &mask) ||
        !broadcast(call, array_argument(call, if_false), &choices[0]) ||
        !broadcast(call, array_argument(call, if_true), &choices[1]))
        return false;
    for (Walk at = walk_start(&call->out->shape); at.left; walk_step(&at)) {
        const Broadcast *chosen = &choices[integer_at(mask.array, stepped(&mask.stepping, &at)) != 0];
        copy_element(call->out, at.flat, chosen->array, stepped(&chosen->stepping, &at));
    }
    return true;
}

static bool where(const PteCall *call) {
    return choose(call, 0, 1, 2);
}

static bool masked_fill(const PteCall *call) {
    return choose(call, 1, 2, 0);
}

// Arithmetic on numbers, with which loops count their turns.
static bool on_numbers(const PteCall *call) {
    const PteArray *a = call->in, *b = array_argument(call, 1);
    if (!expect_count(call, a, 1) || !expect_count(call, b, 1))
        return false;
    PteArray result = {call->result->kind == PTE_REAL ? TYPE_FLOAT64 : TYPE_INT64, .data = &call->result->integer};
    if (type_is_real(a->type) || type_is_real(b->type))
        set_real(&result, 0, call->kernel->real(real_at(a, 0), real_at(b, 0)));
    else
        set_integer(&result, 0, call->kernel->integer(integer_at(a, 0), integer_at(b, 0)));
    return true;
}

#define ON_BOTH(name) .real = real_##name, .integer = integer_##name
#define UNARY(operator, ...) \
    { "aten::" operator".out", "TO", unary, __VA_ARGS__ }
#define BINARY(operator, ...) \
    { "aten::" operator, "NNO", binary, __VA_ARGS__ }
#define OVERLOADED(operator, ...) BINARY(operator".Tensor_out", __VA_ARGS__), BINARY(operator".Scalar_out", __VA_ARGS__)
#define ON_NUMBERS(operator, name) \
    { "executorch_prim::" operator".Scalar", "NNR", on_numbers, ON_BOTH(name) }

const PteKernel pte_elementwise_kernels[] = {
    {"aten::add.out", "NNNO", binary, SCALES_SECOND, ON_BOTH(add)},
    {"aten::add.Scalar_out", "NNNO", binary, SCALES_SECOND, ON_BOTH(add)},
    {"aten::sub.out", "NNNO", binary, SCALES_SECOND, ON_BOTH(subtract)},
    {"aten::sub.Scalar_out", "NNNO", binary, SCALES_SECOND, ON_BOTH(subtract)},
    BINARY("mul.out", ON_BOTH(multiply)),
    BINARY("mul.Scalar_out", ON_BOTH(multiply)),
    BINARY("div.out", .real = real_divide),
    BINARY("div.Scalar_out", .real = real_divide),
    {"aten::div.out_mode", "NNsO", .run = divide_with_mode},
    {"aten::div.Scalar_mode_out", "NNsO", .run = divide_with_mode},
    BINARY("floor_divide.out", DIVIDES, ON_BOTH(flooring)),
    OVERLOADED("remainder", DIVIDES, ON_BOTH(remainder)),
    BINARY("pow.Tensor_Tensor_out", .real = pow, .integer = integer_power),
    BINARY("pow.Tensor_Scalar_out", .real = pow, .integer = integer_power),
    BINARY("pow.Scalar_out", .real = pow, .integer = integer_power),
    OVERLOADED("fmod", DIVIDES, .real = fmod, .integer = integer_fmod),
    BINARY("atan2.out", .real = atan2),
    BINARY("maximum.out", ON_BOTH(maximum)),
    BINARY("minimum.out", ON_BOTH(minimum)),
    OVERLOADED("eq", ON_BOTH(equal)),
    OVERLOADED("ne", ON_BOTH(unequal)),
    OVERLOADED("lt", ON_BOTH(less)),
    OVERLOADED("le", ON_BOTH(at_most)),
    OVERLOADED("gt", ON_BOTH(greater)),
    OVERLOADED("ge", ON_BOTH(at_least)),
    BINARY("logical_and.out", ON_BOTH(and)),
    BINARY("logical_or.out", ON_BOTH(or)),
    BINARY("logical_xor.out", ON_BOTH(xor)),
    UNARY("logical_not", ON_BOTH(not )),
    OVERLOADED("bitwise_and", .integer = integer_bit_and),
    OVERLOADED("bitwise_or", .integer = integer_bit_or),
    OVERLOADED("bitwise_xor", .integer = integer_bit_xor),
    {"aten::bitwise_not.out", "TO", .run = invert_bits},
    BINARY("bitwise_left_shift.Tensor_out", .integer = integer_shift_left),
    BINARY("bitwise_left_shift.Tensor_Scalar_out", .integer = integer_shift_left),
    BINARY("bitwise_right_shift.Tensor_out", .integer = integer_shift_right),
    BINARY("bitwise_right_shift.Tensor_Scalar_out", .integer = integer_shift_right),
    OVERLOADED("__lshift__", .integer = integer_shift_left),
    OVERLOADED("__rshift__", .integer = integer_shift_right),
    UNARY("neg", ON_BOTH(negate)),
    UNARY("abs", ON_BOTH(absolute)),
    UNARY("sign", ON_BOTH(sign)),
    UNARY("relu", ON_BOTH(relu)),
    UNARY("reciprocal", .real = real_reciprocal),
    UNARY("floor", .real = real_floor, .integer = integer_same),
    UNARY("ceil", .real = real_ceil, .integer = integer_same),
    UNARY("round", .real = real_round, .integer = integer_same),
    UNARY("trunc", .real = real_trunc, .integer = integer_same),
    UNARY("exp", .real = real_exp),
    UNARY("log", .real = real_log),
    UNARY("sqrt", .real = real_sqrt),
    UNARY("rsqrt", .real = real_rsqrt),
    UNARY("sin", .real = real_sin),
    UNARY("cos", .real = real_cos),
    UNARY("tanh", .real = real_tanh),
    UNARY("erf", .real = real_erf),
    UNARY("log1p", .real = real_log1p),
    UNARY("log2", .real = real_log2),
    UNARY("log10", .real = real_log10),
    UNARY("expm1", .real = real_expm1),
    UNARY("tan", .real = real_tan),
    UNARY("asin", .real = real_asin),
    UNARY("acos", .real = real_acos),
    UNARY("atan", .real = real_atan),
    UNARY("sinh", .real = real_sinh),
    UNARY("cosh", .real = real_cosh),
    UNARY("asinh", .real = real_asinh),
    UNARY("acosh", .real = real_acosh),
    UNARY("atanh", .real = real_atanh),
    UNARY("isnan", .real = real_isnan),
    UNARY("isinf", .real = real_isinf),
    UNARY("sigmoid", .real = real_sigmoid),
    BINARY("leaky_relu.out", .real = real_leaky_relu),
    {"aten::gelu.out", "TSO", .run = gelu},
    {"aten::elu.out", "TNNNO", .run = elu},
    {"aten::clamp.out", "TnnO", .run = clamp},
    {"aten::clamp.Tensor_out", "TnnO", .run = clamp},
    {"aten::hardtanh.out", "TnnO", .run = clamp},
    {"aten::where.self_out", "TTTO", .run = where},
    {"aten::masked_fill.Scalar_out", "TTNO", .run = masked_fill},
    ON_NUMBERS("add", add),
    ON_NUMBERS("sub", subtract),
    ON_NUMBERS("mul", multiply),
    ON_NUMBERS("eq", equal),
    ON_NUMBERS("lt", less),
    ON_NUMBERS("le", at_most),
    ON_NUMBERS("gt", greater),
    ON_NUMBERS("ge", at_least),
    {0},
};
