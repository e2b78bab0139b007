// The ratio of the input scales is approximated by a fraction of 15-bit terms. For each output value, the least and
// greatest weighted sum that must give it then bound the output multiplier.
#include "compiler/legalise/simplify_add.h"

#include "common/base/integers.h"
#include "compiler/ir/scaling.h"
#include "compiler/ir/search_memo.h"
#include "compiler/legalise/pointwise.h"

#include <math.h>

enum { LIFT = 20, MOST_TRIES = 6 };

typedef struct {
    int32_t a[BYTE_VALUES], b[BYTE_VALUES];   // less their zero points, and with the sign of a SUB
    uint8_t levels[BYTE_VALUES][BYTE_VALUES]; // the result for each pair, above `lowest`
    int32_t lowest, highest;                  // results, before the output's zero point
} Truth;

static int64_t scaled_operand(const Arithmetic *arithmetic, OperandScaling own, int64_t value) {
    if (arithmetic->operand_scaling != own)
        return value * (1 << (LIFT - 1));
    return scale_round(value * (1 << LIFT), (Scale){arithmetic->a_scale.multiplier, arithmetic->a_scale.shift + LIFT},
                       arithmetic->operand_rounding);
}

static void find_truth(const Part *model, const Array *a, const Array *b, Truth *truth) {
    const Arithmetic *arithmetic = &model->arithmetic;
    int sign = model->kind == OPERATION_SUB ? -1 : 1, shift = arithmetic->scale.shift;
    int64_t b_products[BYTE_VALUES], multiplier = arithmetic->scale.multiplier;
    for (int i = 0; i < BYTE_VALUES; i++) {
        int32_t value = (int32_t)(i + type_min(b->type) - b->zero_point);
        truth->a[i] = (int32_t)(i + type_min(a->type) - a->zero_point);
        truth->b[i] = sign * value;
        b_products[i] = sign * scaled_operand(arithmetic, SCALE_B_32, value) * multiplier;
    }
    int64_t half = INT64_C(1) << (shift - 1), lowest = truth->lowest, highest = truth->highest;
    int64_t nudge = arithmetic->rounding == ROUND_DOUBLE ? 1 << 30 : 0;
    for (int i = 0; i < BYTE_VALUES; i++) {
        int64_t a_product = scaled_operand(arithmetic, SCALE_A_32, truth->a[i]) * multiplier;
        for (int j = 0; j < BYTE_VALUES; j++) {
            int64_t product = a_product + b_products[j];
            int64_t result = (product + half + (product >= 0 ? nudge : -nudge)) >> shift;
            truth->levels[i][j] = (uint8_t)(clamp64(result, lowest, highest) - lowest);
        }
    }
}

// Narrows the range of multipliers m to those with sum * m >= bound.
static void require_at_least(int64_t sum, int64_t bound, int64_t *least, int64_t *most) {
    if (sum > 0 && bound > 0)
        *least = max64(*least, divide_up(bound, sum));
    else if (sum <= 0 && bound > 0)
        *most = -1;
    else if (sum < 0)
        *most = min64(*most, bound / sum);
}

// Looks for the output multiplier, with natural rounding, that goes with these operand multipliers and this shift.
static bool fit_output(const Truth *truth, int32_t a_factor, int32_t b_factor, Scale *scale) {
    int32_t least_sums[BYTE_VALUES], greatest_sums[BYTE_VALUES];
    for (int level = 0; level < BYTE_VALUES; level++) {
        least_sums[level] = INT32_MAX;
        greatest_sums[level] = INT32_MIN;
    }
    for (int i = 0; i < BYTE_VALUES; i++)
        for (int j = 0; j < BYTE_VALUES; j++) {
            int32_t sum = truth->a[i] * a_factor + truth->b[j] * b_factor, level = truth->levels[i][j];
            least_sums[level] = sum < least_sums[level] ? sum : least_sums[level];
            greatest_sums[level] = sum > greatest_sums[level] ? sum : greatest_sums[level];
        }
    int64_t least = 1, most = UINT32_MAX, half = INT64_C(1) << (scale->shift - 1);
    for (int64_t level = 0, result = truth->lowest; result <= truth->highest; level++, result++) {
        if (least_sums[level] == INT32_MAX)
            continue;
        if (result > truth->lowest)
            require_at_least(least_sums[level], (2 * result - 1) * half, &least, &most);
        if (result < truth->highest)
            require_at_least(-(int64_t)greatest_sums[level], 1 - (2 * result + 1) * half, &least, &most);
    }
    scale->multiplier = (uint32_t)least;
    return least <= most;
}

typedef struct {
    int64_t numerator, denominator;
} Fraction;

// The two closest fractions of 15-bit terms on either side of a ratio of at most 1, by its continued fraction.
static void bracket(double ratio, Fraction *best, Fraction *other) {
    *other = (Fraction){1, 0};
    *best = (Fraction){0, 1};
    for (double rest = ratio; rest > 0;) {
        double whole = floor(1 / rest);
        int64_t room = (INT16_MAX - other->denominator) / best->denominator, steps = (int64_t)fmin(whole, (double)room);
        Fraction next = {other->numerator + steps * best->numerator, other->denominator + steps * best->denominator};
        *other = next;
        if (whole > (double)room)
            return;
        *other = *best;
        *best = next;
        rest = 1 / rest - whole;
    }
}

// What a simpler form sets. A multiplier of 0 says that there is none.
typedef struct {
    int32_t a_factor, b_factor;
    Scale scale;
} SimplerScales;

static SimplerScales find_scales(const Part *model, const Array *a, const Array *b, int32_t output_zero_point,
                                 int multiplier_bits) {
    const Arithmetic *arithmetic = &model->arithmetic;
    Truth truth = {.lowest = arithmetic->min - output_zero_point, .highest = arithmetic->max - output_zero_point};
    find_truth(model, a, b, &truth);
    Fraction best, other;
    bracket(ldexp(arithmetic->a_scale.multiplier, 1 - LIFT - arithmetic->a_scale.shift), &best, &other);
    double larger_factor = ldexp(arithmetic->scale.multiplier, LIFT - 1 - arithmetic->scale.shift);
    for (int attempt = 0; attempt < MOST_TRIES; attempt++) {
        // After the best come its neighbours, ever further away.
        Fraction ratio = attempt == 0 ? best : other;
        if (attempt > 0)
            other = (Fraction){other.numerator - best.numerator, other.denominator - best.denominator};
        if (ratio.numerator < 0 || ratio.denominator < 1)
            break;
        bool a_is_smaller = arithmetic->operand_scaling == SCALE_A_32;
        int32_t a_factor = (int32_t)(a_is_smaller ? ratio.numerator : ratio.denominator);
        int32_t b_factor = (int32_t)(a_is_smaller ? ratio.denominator : ratio.numerator);
        Scale scale = scale_from_real(larger_factor / (double)ratio.denominator);
        if (scale.shift < 1 || scale.shift > 52 || !fit_output(&truth, a_factor, b_factor, &scale) ||
            (uint64_t)scale.multiplier >> multiplier_bits)
            continue;
        return (SimplerScales){a_factor, b_factor, scale};
    }
    return (SimplerScales){0};
}

void simplify_add(Builder *builder, Part *model, const Array *a, const Array *b, int32_t output_zero_point) {
    Arithmetic *arithmetic = &model->arithmetic;
    if (arithmetic->scale.shift <= 31 || arithmetic->scale.shift > 56)
        return;
    const int64_t facts[] = {model->kind,
                             a->type,
                             a->zero_point,
                             b->type,
                             b->zero_point,
                             output_zero_point,
                             arithmetic->min,
                             arithmetic->max,
                             arithmetic->rounding,
                             arithmetic->operand_rounding,
                             arithmetic->operand_scaling,
                             arithmetic->scale.multiplier,
                             arithmetic->scale.shift,
                             arithmetic->a_scale.multiplier,
                             arithmetic->a_scale.shift};
    Bytes key = {(const uint8_t *)facts, sizeof facts};
    const SimplerScales *known = memo_find(builder->options->search_memo, MEMO_ADDS, key);
    SimplerScales scales =
        known ? *known : find_scales(model, a, b, output_zero_point, target_dialect(builder)->multiplier_bits);
    if (!known)
        memo_keep(builder->options->search_memo, MEMO_ADDS, key, &scales, sizeof scales);
    if (!scales.scale.multiplier)
        return;
    arithmetic->operand_scaling = SCALE_BOTH_16;
    arithmetic->a_scale = (Scale){(uint32_t)scales.a_factor, 0};
    arithmetic->b_scale = (Scale){(uint32_t)scales.b_factor, 0};
    arithmetic->scale = scales.scale;
    arithmetic->rounding = ROUND_NATURAL;
}
