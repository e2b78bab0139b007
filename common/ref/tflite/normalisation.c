// The operators that normalise each row along the last axis: SOFTMAX, LOG_SOFTMAX and L2_NORMALIZATION.
#include "common/ref/tflite/scalars.h"

#include <math.h>

typedef void IntegerRow(const Normaliser *normaliser, int32_t *row, int count);
typedef void RealRow(const Options *options, const float *row, float *results, int count);

static bool each_row(const Call *call, RealRow *real_row, IntegerRow *integer_row, const Normaliser *normaliser) {
    Operand input = call->inputs[0], output = call->outputs[0];
    int count = last_dimension(input);
    int64_t total = element_count(input);
    int32_t *row = scratch_array(call, count, sizeof *row);
    if (!row || !require_elements(call, output, total))
        return false;
    for (int64_t first = 0; first < total; first += count) {
        if (is_real(input)) {
            real_row(&call->op->options, (const float *)input.data + first, (float *)output.data + first, count);
        } else {
            load_row(input, first, count, row);
            integer_row(normaliser, row, count);
            store_row(output, first, count, row);
        }
    }
    return true;
}

static float real_maximum(const float *row, int count) {
    float maximum = -INFINITY;
    for (int i = 0; i < count; i++)
        maximum = row[i] > maximum ? row[i] : maximum;
    return maximum;
}

static void real_softmax(const Options *options, const float *row, float *results, int count) {
    float maximum = real_maximum(row, count), sum = 0;
    for (int i = 0; i < count; i++)
        sum += results[i] = expf((row[i] - maximum) * options->beta);
    for (int i = 0; i < count; i++)
        results[i] /= sum;
}

static void real_log_softmax(const Options *options, const float *row, float *results, int count) {
    (void)options;
    float maximum = real_maximum(row, count), sum = 0;
    for (int i = 0; i < count; i++)
        sum += expf(row[i] - maximum);
    for (int i = 0; i < count; i++)
        results[i] = row[i] - maximum - logf(sum);
}

// Replaces each value with its distance below the greatest.
static void to_distances(int32_t *row, int count) {
    int32_t maximum = INT32_MIN;
    for (int i = 0; i < count; i++)
        maximum = row[i] > maximum ? row[i] : maximum;
    for (int i = 0; i < count; i++)
        row[i] = maximum - row[i];
}

// Distances become Q5, so only those below 32 in real terms can count.
static void prepare_bytes(Normaliser *normaliser, double real_step) {
    normaliser->multiplier = multiplier_of(fmin(real_step * 0x1p26, INT32_MAX));
    normaliser->reach = saturate_real(floor(ldexp(31, 26 - normaliser->multiplier.exponent)));
    for (int distance = 0; distance < 256 && distance <= normaliser->reach; distance++)
        normaliser->exps[distance] = fixed_exp(rescale(-distance, normaliser->multiplier));
}

// As Q12.
static int64_t sum_of_exps(const Normaliser *normaliser, const int32_t *distances, int count) {
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += rounding_shift(normaliser->exps[distances[i]], SUM_OF_EXPS_BITS);
    return sum;
}

Multiplier byte_softmax_share(int64_t sum, int output_bits) {
    Multiplier share = fixed_reciprocal((uint32_t)min64(sum, UINT32_MAX), 31 - SUM_OF_EXPS_BITS);
    share.exponent += output_bits - 31;
    return share;
}

static void byte_softmax(const Normaliser *normaliser, int32_t *row, int count) {
    to_distances(row, count);
    Multiplier share = byte_softmax_share(sum_of_exps(normaliser, row, count), normaliser->output_bits);
    for (int i = 0; i < count; i++)
        row[i] = to_stored(rescale(normaliser->exps[row[i]], share), normaliser->range);
}

int32_t wide_softmax_argument(Multiplier multiplier, int32_t distance) {
    return saturate16((int64_t)rescale(-distance, multiplier) + INT16_MAX);
}

int32_t wide_softmax_result(const Curve *reciprocal, int32_t exp, int64_t sum) {
    sum = clamp64(sum, 2, INT32_MAX);
    int top_bit = 31 - __builtin_clz((uint32_t)sum);
    int64_t mantissa = ((sum << (30 - top_bit)) + (1 << 13)) >> 14; // from 1 to 2, with 16 bits after the point
    int64_t share = curve_at(reciprocal, (int32_t)min64(mantissa - (1 << 16) + INT16_MIN, INT16_MAX));
    return (int32_t)clamp64((exp * share + (1 << (top_bit - 1))) >> top_bit, 0, INT16_MAX);
}

static void wide_softmax(const Normaliser *normaliser, int32_t *row, int count) {
    to_distances(row, count);
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += row[i] = curve_at(&normaliser->exp, wide_softmax_argument(normaliser->multiplier, row[i]));
    for (int i = 0; i < count; i++)
        row[i] = wide_softmax_result(&normaliser->reciprocal, row[i], sum);
}

// The output's quantisation is fixed by its type, whatever the file says.
void prepare_softmax(const Call *call, Normaliser *normaliser) {
    const Tensor *input = call->inputs[0].tensor, *output = call->outputs[0].tensor;
    float beta = call->op->options.beta;
    *normaliser = (Normaliser){.range = whole_range(output), .output_bits = 8 * type_bytes(output->type)};
    normaliser->range.zero_point = (int32_t)normaliser->range.low;
    if (input->type == TYPE_INT16) {
        normaliser->multiplier = multiplier_of(tensor_scale(input) * beta / (10.0 / 65535));
        curve_of_softmax_exp(&normaliser->exp);
        curve_of_softmax_reciprocal(&normaliser->reciprocal);
    } else if (is_quantised(input)) {
        prepare_bytes(normaliser, (double)beta * tensor_scale(input));
    }
}

bool run_softmax(const Call *call) {
    Normaliser normaliser;
    prepare_softmax(call, &normaliser);
    return each_row(call, real_softmax, call->inputs[0].tensor->type == TYPE_INT16 ? wide_softmax : byte_softmax,
                    &normaliser);
}

static void byte_log_softmax(const Normaliser *normaliser, int32_t *row, int count) {
    to_distances(row, count);
    int32_t log_sum = fixed_log((int32_t)min64(sum_of_exps(normaliser, row, count), INT32_MAX));
    // Past this distance the result would not fit a Q5.
    Multiplier forward = normaliser->multiplier;
    Multiplier back = multiplier_of(ldexp(1, 31 - forward.exponent) / forward.mantissa);
    int64_t too_far =
        min64((int64_t)normaliser->reach + 1, -(int64_t)rescale(wrap32((int64_t)log_sum + INT32_MIN), back));
    for (int i = 0; i < count; i++) {
        int32_t result = rounding_shift(wrap32((int64_t)rescale(-row[i], forward) - log_sum), 22);
        row[i] = row[i] < too_far ? to_stored(result, normaliser->range) : (int32_t)normaliser->range.low;
    }
}

bool run_log_softmax(const Call *call) {
    Normaliser normaliser = {.range = whole_range(call->outputs[0].tensor)};
    normaliser.range.zero_point = (int32_t)normaliser.range.high;
    if (is_quantised(call->inputs[0].tensor))
        prepare_bytes(&normaliser, tensor_scale(call->inputs[0].tensor));
    return each_row(call, real_log_softmax, byte_log_softmax, &normaliser);
}

static void real_l2(const Options *options, const float *row, float *results, int count) {
    (void)options;
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += row[i] * row[i];
    for (int i = 0; i < count; i++)
        results[i] = row[i] / fmaxf(sqrtf(sum), 1e-6F);
}

// The output has 7 bits after the point.
static void byte_l2(const Normaliser *normaliser, int32_t *row, int count) {
    int64_t sum = 0;
    for (int i = 0; i < count; i++) {
        row[i] -= normaliser->input_zero;
        sum += (int64_t)row[i] * row[i];
    }
    Multiplier inverse = fixed_inverse_sqrt(wrap32(sum));
    bool is_signed = normaliser->range.low < 0; // the two types place the factor of 128 differently
    inverse.exponent += is_signed ? 7 : 0;
    for (int i = 0; i < count; i++)
        row[i] = to_stored(rescale(is_signed ? row[i] : row[i] * 128, inverse), normaliser->range);
}

bool run_l2_normalization(const Call *call) {
    Normaliser normaliser = {.range = whole_range(call->outputs[0].tensor),
                             .input_zero = tensor_zero_point(call->inputs[0].tensor)};
    normaliser.range.zero_point = (int32_t)normaliser.range.low + 128;
    return each_row(call, real_l2, byte_l2, &normaliser);
}
