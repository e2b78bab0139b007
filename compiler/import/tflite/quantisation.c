#include "compiler/import/tflite/quantisation.h"

#include "common/base/integers.h"

#include <math.h>

Scale scale_to_15_bits(Scale scale) {
    uint32_t multiplier = (uint32_t)min64((scale.multiplier + 0x8000) >> 16, INT16_MAX);
    if (scale.shift < 16)
        return (Scale){multiplier << (16 - scale.shift), 0};
    return (Scale){multiplier, (uint8_t)(scale.shift - 16)};
}

bool scale_overflows(Scale scale, int64_t largest_magnitude) {
    return scale.shift < 31 && largest_magnitude > INT32_MAX >> (31 - scale.shift);
}

bool scale_exponent(float scale, int *exponent) {
    float logarithm = logf(scale) * (1 / logf(2));
    *exponent = (int)lroundf(logarithm);
    return fabsf(logarithm - (float)*exponent) < 1e-3F;
}

static int32_t quantise_bound(float real, const Tensor *output, const Arithmetic *range) {
    float scale = output->quantisation.count ? tensor_scale(output) : 1;
    double stored = tensor_zero_point(output) + (double)roundf(real / scale);
    return (int32_t)fmin(fmax(stored, range->min), range->max);
}

void set_real_range(Arithmetic *arithmetic, float low, float high, const Tensor *output) {
    DataType type = output->type == TYPE_INT32 ? TYPE_INT16 : output->type;
    arithmetic->min = (int32_t)type_min(type);
    arithmetic->max = (int32_t)type_max(type);
    arithmetic->max = quantise_bound(high, output, arithmetic);
    arithmetic->min = quantise_bound(low, output, arithmetic);
}

bool set_activation_range(Arithmetic *arithmetic, FusedActivation activation, const Tensor *output) {
    static const float ranges[][2] = {[FUSED_NONE] = {-INFINITY, INFINITY},
                                      [FUSED_RELU] = {0, INFINITY},
                                      [FUSED_RELU_N1_TO_1] = {-1, 1},
                                      [FUSED_RELU6] = {0, 6}};
    if (activation > FUSED_RELU6)
        return false;
    set_real_range(arithmetic, ranges[activation][0], ranges[activation][1], output);
    return true;
}
