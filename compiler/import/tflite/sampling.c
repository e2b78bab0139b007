#include "compiler/import/tflite/sampling.h"

#include "common/base/integers.h"

#include <math.h>

enum { FIXED_ONE = 1 << 10 };

typedef struct {
    int32_t inputs, outputs;
} Ratio;

static Ratio resize_ratio(int32_t inputs, int32_t outputs, const Options *options) {
    return options->align_corners && outputs > 1 ? (Ratio){inputs - 1, outputs - 1} : (Ratio){inputs, outputs};
}

Sampling nearest_sampling(Arena *arena, int32_t inputs, int32_t outputs, const Options *options) {
    Sampling sampling = identity_sampling(arena, outputs);
    Ratio ratio = resize_ratio(inputs, outputs, options);
    float step = (float)ratio.inputs / (float)ratio.outputs;
    for (int32_t i = 0; i < outputs; i++) {
        float position = ((float)i + (options->half_pixel_centers ? 0.5F : 0)) * step;
        float nearest = options->align_corners ? roundf(position) : floorf(position);
        sampling.samples[i].low = (int32_t)min64((int64_t)nearest, inputs - 1);
    }
    return sampling;
}

static double float_position(Ratio ratio, int32_t output, bool half_pixel) {
    float step = (float)ratio.inputs / (float)ratio.outputs;
    return half_pixel ? ((float)output + 0.5F) * step - 0.5F : (float)output * step;
}

Sampling bilinear_sampling(Arena *arena, int32_t inputs, int32_t outputs, const Options *options, DataType type) {
    Sampling sampling = identity_sampling(arena, outputs);
    Ratio ratio = resize_ratio(inputs, outputs, options);
    bool in_floats = type == TYPE_UINT8;
    int64_t one = in_floats ? 2 * (int64_t)ratio.outputs : FIXED_ONE;
    int64_t step = (one * ratio.inputs + (in_floats ? 0 : ratio.outputs / 2)) / ratio.outputs, common = one;
    for (int32_t i = 0; i < outputs; i++) {
        int64_t position = i * step + (options->half_pixel_centers ? step / 2 - one / 2 : 0);
        if (in_floats) {
            double found = float_position(ratio, i, options->half_pixel_centers);
            sampling.error = fmax(sampling.error, fabs(found - (double)position / (double)one));
        }
        position = clamp64(position, 0, (inputs - 1) * one);
        sampling.samples[i] = (Sample){(int32_t)(position / one), (int32_t)(position % one)};
        common = greatest_common_divisor(common, position % one);
    }
    sampling.denominator = (int32_t)(one / common);
    for (int32_t i = 0; i < outputs; i++)
        sampling.samples[i].fraction /= (int32_t)common;
    return sampling;
}

static bool takes_samples(const Sampling *sampling, int32_t inputs, bool is_nearest, int64_t numerator,
                          int64_t denominator, int64_t offset) {
    int64_t last = inputs - 1;
    for (int32_t i = 0; i < sampling->count; i++) {
        int64_t position = clamp64(i * denominator + offset, 0, last * numerator);
        Sample sample = sampling->samples[i];
        int64_t wanted =
            min64((int64_t)sample.low * sampling->denominator + sample.fraction, last * sampling->denominator);
        if (is_nearest ? (2 * position + numerator) / (2 * numerator) != wanted
                       : position * sampling->denominator != wanted * numerator)
            return false;
    }
    return true;
}

// The candidates align the edges or the corner pixels, and start at the first pixel, its centre or its edge.
bool sampling_ratio(const Sampling *sampling, int32_t inputs, bool is_nearest, ResizeRatio *ratio) {
    for (int corners = 0; corners <= (inputs > 1 && sampling->count > 1); corners++)
        for (int64_t times = 1; times <= 2; times++) {
            int64_t common = greatest_common_divisor(sampling->count - corners, inputs - corners);
            int64_t n = (sampling->count - corners) / common * times, d = (inputs - corners) / common * times;
            const int64_t offsets[] = {0, (d - n) / 2, -n / 2};
            for (int i = 0; i < COUNT_OF(offsets) && max64(n, d) <= INT16_MAX; i++)
                if (takes_samples(sampling, inputs, is_nearest, n, d, offsets[i])) {
                    *ratio = (ResizeRatio){(int16_t)n, (int16_t)d, (int16_t)offsets[i]};
                    return true;
                }
        }
    return false;
}
