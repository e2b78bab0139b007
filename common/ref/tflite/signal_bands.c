// The operators of TFLite Micro's signal library that turn a spectrum into features. Their arithmetic is unsigned,
// and wraps.
#include "common/ref/tflite/kernel.h"

#include <inttypes.h>
#include <math.h>

static uint32_t unsigned_at(Operand operand, int64_t index) {
    return ((const uint32_t *)operand.data)[index];
}

static int bit_length(uint32_t value) {
    return value ? 32 - __builtin_clz(value) : 0;
}

// The fraction of `value` over its highest power of two, cut to `bits` bits.
static int32_t bits_after_leading_one(uint32_t value, int bits) {
    return (int32_t)((((uint64_t)value << bits) >> (bit_length(value) - 1)) - (UINT64_C(1) << bits));
}

// Bins outside the range, which TFLite Micro leaves unwritten, are 0.
bool run_signal_energy(const Call *call) {
    Operand spectrum = call->inputs[0], output = call->outputs[0];
    int64_t start, end;
    if (!custom_option(call, "end_index", 0, min64(element_count(spectrum) / 2, element_count(output)), &end) ||
        !custom_option(call, "start_index", 0, INT32_MAX, &start))
        return false;
    for (int64_t bin = 0; bin < element_count(output); bin++) {
        int64_t energy = 0;
        for (int part = 0; part < 2 && bin >= start && bin < end; part++)
            energy += integer_at(spectrum, 2 * bin + part) * integer_at(spectrum, 2 * bin + part);
        integer_store(output.data, TYPE_UINT32, bin, energy);
    }
    return true;
}

enum { BANK_FALLING = 1, BANK_RISING, BANK_FIRST_BINS, BANK_FIRST_WEIGHTS, BANK_WIDTHS };

static bool add_band(const Call *call, int64_t band, Operand weights, uint64_t *sum) {
    int64_t bin = integer_at(call->inputs[BANK_FIRST_BINS], band), width = integer_at(call->inputs[BANK_WIDTHS], band);
    int64_t weight = integer_at(call->inputs[BANK_FIRST_WEIGHTS], band);
    if (width > 0 && (bin < 0 || weight < 0 || bin + width > element_count(call->inputs[0]) ||
                      weight + width > element_count(weights)))
        return FAIL(call->error, "band %" PRId64 " lies outside its input or its weights", band);
    for (int64_t i = 0; i < width; i++)
        *sum += (uint64_t)(integer_at(weights, weight + i) * unsigned_at(call->inputs[0], bin + i));
    return true;
}

// A channel is a triangle: it rises over one band of bins and falls over the next.
bool run_signal_filter_bank(const Call *call) {
    int64_t channels = element_count(call->outputs[0]);
    for (int table = BANK_FIRST_BINS; table <= BANK_WIDTHS; table++)
        if (element_count(call->inputs[table]) <= channels)
            return FAIL(call->error, "'%s' must have an element more than the output",
                        call->inputs[table].tensor->name);
    for (int64_t channel = 0; channel < channels; channel++) {
        uint64_t sum = 0;
        if (!add_band(call, channel, call->inputs[BANK_RISING], &sum) ||
            !add_band(call, channel + 1, call->inputs[BANK_FALLING], &sum))
            return false;
        ((uint64_t *)call->outputs[0].data)[channel] = sum;
    }
    return true;
}

// The nearest whole root that fits half the bits of a 32- or 64-bit number.
static uint32_t nearest_root(uint64_t value) {
    uint64_t most = value > UINT32_MAX ? UINT32_MAX : UINT16_MAX,
             root = (uint64_t)fmin(sqrt((double)value), (double)most);
    root -= root * root > value; // a double may have rounded up
    return (uint32_t)(root + (root < most && value - root * root > root));
}

bool run_signal_square_root(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    if (!require_elements(call, input, element_count(output)) || !require_elements(call, call->inputs[1], 1))
        return false;
    int64_t shift = integer_at(call->inputs[1], 0);
    if (shift < 0 || shift > 31)
        return FAIL(call->error, "it is asked to shift by %" PRId64 " bits, which is not from 0 to 31", shift);
    for (int64_t i = 0; i < element_count(output); i++)
        ((uint32_t *)output.data)[i] = nearest_root(((const uint64_t *)input.data)[i]) >> shift;
    return true;
}

// How far log2(1 + x) lies above x at the start of one of 128 segments of [0, 1], in 16 fraction bits.
static int32_t log_excess(int segment) {
    double x = segment / 128.0;
    return (int32_t)lround(65536 * (log2(1 + x) - x));
}

// The natural logarithm in 16 fraction bits. The slope within a segment counts for only 1/128 of its due, as it does
// in TFLite Micro.
static uint32_t fixed_natural_log(uint32_t value) {
    int32_t fraction = bits_after_leading_one(value, 16), segment = fraction / 512;
    int32_t slope = log_excess(segment + 1) - log_excess(segment);
    int64_t binary =
        (bit_length(value) - 1) * 65536 + fraction + log_excess(segment) + (slope * (fraction % 512) >> 16);
    return (uint32_t)((binary * lround(65536 * log(2)) + 32768) >> 16);
}

bool run_signal_log(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    int64_t shift, scale;
    if (!custom_option(call, "input_correction_bits", 0, 31, &shift) ||
        !custom_option(call, "output_scale", 0, INT32_MAX, &scale) ||
        !require_elements(call, input, element_count(output)))
        return false;
    for (int64_t i = 0; i < element_count(output); i++) {
        uint32_t value = unsigned_at(input, i) << shift;
        uint32_t scaled = value > 1 ? (fixed_natural_log(value) * (uint32_t)scale + 32768) >> 16 : 0;
        ((int16_t *)output.data)[i] = (int16_t)saturate16(scaled);
    }
    return true;
}

typedef struct {
    int64_t new_share[2], old_share[2]; // for even and odd channels
    int64_t least_share, share_bits;
    int64_t noise_bits; // that the estimate has beyond the signal's
    int64_t clamps;
} NoiseFilter;

static bool read_noise_filter(const Call *call, NoiseFilter *filter) {
    return custom_option(call, "smoothing", 0, INT32_MAX, &filter->new_share[0]) &&
           custom_option(call, "alternate_smoothing", 0, INT32_MAX, &filter->new_share[1]) &&
           custom_option(call, "one_minus_smoothing", 0, INT32_MAX, &filter->old_share[0]) &&
           custom_option(call, "alternate_one_minus_smoothing", 0, INT32_MAX, &filter->old_share[1]) &&
           custom_option(call, "min_signal_remaining", 0, INT32_MAX, &filter->least_share) &&
           custom_option(call, "spectral_subtraction_bits", 0, 63, &filter->share_bits) &&
           custom_option(call, "smoothing_bits", 0, 31, &filter->noise_bits) &&
           custom_option(call, "clamping", 0, 1, &filter->clamps);
}

// The noise is a moving average of each channel. The outputs are the signal without it, and the noise.
bool run_signal_subtract_noise(const Call *call) {
    Operand input = call->inputs[0];
    int64_t channels = element_count(input);
    NoiseFilter filter;
    if (!read_noise_filter(call, &filter) || !require_elements(call, call->outputs[0], channels) ||
        !require_elements(call, call->outputs[1], channels))
        return false;
    uint32_t *noise = kernel_state(call, channels * 4);
    for (int64_t i = 0; noise && i < channels; i++) {
        int64_t signal = unsigned_at(input, i), fine = (uint32_t)(signal << filter.noise_bits);
        uint64_t blend = (uint64_t)(fine * filter.new_share[i % 2]) + (uint64_t)(noise[i] * filter.old_share[i % 2]);
        int64_t average = (uint32_t)(blend >> filter.share_bits), removed = min64(average, fine);
        int64_t least = (uint32_t)(signal * filter.least_share >> filter.share_bits);
        noise[i] = (uint32_t)(filter.clamps ? removed : average);
        integer_store(call->outputs[0].data, TYPE_UINT32, i, max64((fine - removed) >> filter.noise_bits, least));
        integer_store(call->outputs[1].data, TYPE_UINT32, i, noise[i]);
    }
    return noise != NULL;
}

// The table has the gains for 0, 1 and 2, and a parabola for each octave from 2 up: three coefficients in four places.
static bool gain_for(const Call *call, uint32_t noise, int16_t *gain) {
    Operand table = call->inputs[2];
    int64_t at = noise <= 2 ? (int)noise : 2 + 4 * (bit_length(noise) - 2);
    if (at + (noise <= 2 ? 0 : 2) >= element_count(table))
        return FAIL(call->error, "its table has no gain for a noise of %" PRIu32, noise);
    int64_t rise = 0;
    if (noise > 2) {
        int64_t x = bits_after_leading_one(noise, 10);
        rise = wrap32(((integer_at(table, at + 2) * x >> 5) + integer_at(table, at + 1) * 32) * x + (1 << 14)) >> 15;
    }
    *gain = (int16_t)(integer_at(table, at) + rise);
    return true;
}

// Per-channel amplitude normalisation. The ratio r of signal to noise has 12 fraction bits; the output, with 6, is
// r * r / 4 below 2 and r - 1 from there on.
bool run_signal_pcan(const Call *call) {
    Operand output = call->outputs[0];
    int64_t shift;
    if (!custom_option(call, "snr_shift", 0, 63, &shift) ||
        !require_elements(call, call->inputs[0], element_count(output)) ||
        !require_elements(call, call->inputs[1], element_count(output)))
        return false;
    for (int64_t i = 0; i < element_count(output); i++) {
        int16_t gain;
        if (!gain_for(call, unsigned_at(call->inputs[1], i), &gain))
            return false;
        uint32_t ratio = (uint32_t)((uint64_t)unsigned_at(call->inputs[0], i) * (uint32_t)gain >> shift);
        ((uint32_t *)output.data)[i] = ratio < 2 * 4096 ? ratio * ratio >> 20 : ratio / 64 - 64;
    }
    return true;
}
