// The operators that change a tensor's type or quantisation.
#include "common/ref/tflite/kernel.h"

#include <math.h>

// Which of a tensor's scales and zero points applies to an element.
static int channel_of(const Tensor *tensor, int64_t index) {
    const Quantisation *quantisation = &tensor->quantisation;
    if (quantisation->count == 1)
        return 0;
    return (int)(index / elements_between(&tensor->shape, quantisation->axis + 1, tensor->shape.rank) %
                 quantisation->count);
}

typedef struct {
    int32_t input_zero;
    Multiplier multiplier;
    StoredRange range;
} Requantisation;

static int32_t requantise(const void *parameters, int32_t stored) {
    const Requantisation *how = parameters;
    return to_stored(rescale(wrap32((int64_t)stored - how->input_zero), how->multiplier), how->range);
}

// saturate_real(roundf(value)) without the calls, which take most of the time of a large input.
static inline int32_t nearest_integer(float value) {
    if (!(fabsf(value) < 0x1p31F))
        return saturate_real(value);
    int32_t whole = (int32_t)value;
    float fraction = value - (float)whole;
    return whole + (fraction >= 0.5F) - (fraction <= -0.5F);
}

// How many elements from `index` on have the same scale and zero point, up to a row.
static int64_t run_of_channel(const Tensor *tensor, int64_t index, int64_t count) {
    const Quantisation *quantisation = &tensor->quantisation;
    int64_t length =
        quantisation->count == 1 ? count : elements_between(&tensor->shape, quantisation->axis + 1, tensor->shape.rank);
    return min64(ROW, length - index % length);
}

bool run_quantize(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    StoredRange range = whole_range(output.tensor);
    if (!is_real(input)) {
        double ratio = (double)tensor_scale(input.tensor) / tensor_scale(output.tensor);
        Requantisation how = {tensor_zero_point(input.tensor), multiplier_of(ratio), range};
        return map_integers(call, requantise, &how);
    }
    const Quantisation *quantisation = &output.tensor->quantisation;
    int64_t count = element_count(output);
    if (!require_elements(call, input, count))
        return false;
    int32_t row[ROW];
    for (int64_t first = 0, length; first < count; first += length) {
        int channel = channel_of(output.tensor, first);
        length = run_of_channel(output.tensor, first, count);
        range.zero_point = quantisation->zero_points[channel];
        const float *reals = (const float *)input.data + first, scale = quantisation->scales[channel];
        for (int64_t i = 0; i < length; i++)
            row[i] = to_stored(nearest_integer(reals[i] / scale), range);
        store_row(output, first, length, row);
    }
    return true;
}

static float half_to_float(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float magnitude = exponent ? ldexpf((float)(1024 + fraction), exponent - 25) : ldexpf((float)fraction, -24);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

bool run_dequantize(const Call *call) {
    Operand input = call->inputs[0];
    const Quantisation *quantisation = &input.tensor->quantisation;
    float *results = call->outputs[0].data;
    int64_t count = element_count(input);
    if (!require_elements(call, call->outputs[0], count))
        return false;
    for (int64_t i = 0; i < count; i++) {
        if (input.tensor->type == TYPE_FLOAT16) {
            results[i] = half_to_float(((const uint16_t *)input.data)[i]);
        } else {
            int channel = channel_of(input.tensor, i);
            results[i] =
                quantisation->scales[channel] * (float)(integer_at(input, i) - quantisation->zero_points[channel]);
        }
    }
    return true;
}

// Towards zero. What does not fit 64 bits has no defined result, and gives 0.
static int64_t truncated(float value) {
    return fabsf(value) < 0x1p63F ? (int64_t)value : 0;
}

// Quantisation plays no part.
bool run_cast(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    const float *reals = input.data;
    int64_t count = element_count(input);
    if (!require_elements(call, output, count))
        return false;
    for (int64_t i = 0; i < count; i++) {
        if (is_real(output))
            ((float *)output.data)[i] = is_real(input) ? reals[i] : (float)integer_at(input, i);
        else if (output.tensor->type == TYPE_BOOL)
            ((uint8_t *)output.data)[i] = is_real(input) ? reals[i] != 0 : integer_at(input, i) != 0;
        else
            integer_store(output.data, output.tensor->type, i,
                          is_real(input) ? truncated(reals[i]) : integer_at(input, i));
    }
    return true;
}
