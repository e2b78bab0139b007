#include "common/ref/tflite/curves.h"

#include "common/ref/tflite/kernel.h"

#include <math.h>

int32_t curve_at(const Curve *curve, int32_t x) {
    const int16_t *point = &curve->points[(x - INT16_MIN) / 128];
    int16_t rise = (int16_t)(point[1] - point[0]);
    return (int16_t)(point[0] + ((rise * (x & 127) + 64) >> 7));
}

static int16_t to_point(double whole) {
    return (int16_t)clamp64(saturate_real(whole), INT16_MIN, INT16_MAX);
}

// A segment starts at the function's value, less half the error that a straight line would make at its middle.
// The operators work this out in single precision and SOFTMAX in double, and the last bit depends on which.
static int16_t single_point(float start, float middle, float end) {
    float error = roundf((end + roundf(start)) / 2) - roundf(middle);
    return isinf(start) || isnan(error) ? to_point(start) : to_point(roundf(start) - roundf(error / 2));
}

static int16_t double_point(double start, double middle, double end) {
    double error = round((end + round(start)) / 2) - round(middle);
    return to_point(round(start) - round(error / 2));
}

// TensorFlow Lite's own tables depend on the host. Compilers for Arm processors, the devices among them, fuse the
// multiply and add that give each sample's position, and so does this. On x86 a few points may be one step away.
void curve_of_operator(const Operator *op, const Tensor *input, const Tensor *output, Curve *curve) {
    float low = real_of(input, INT16_MIN), high = real_of(input, INT16_MAX), step = (high - low) / CURVE_SEGMENTS;
    float gain = 65536 / (real_of(output, INT16_MAX) - real_of(output, INT16_MIN));
    for (int i = 0; i < CURVE_SEGMENTS; i++) {
        float x = fmaf((float)i, step, low);
        curve->points[i] =
            single_point(bounded_function(op, output, x) * gain, bounded_function(op, output, x + step / 2) * gain,
                         bounded_function(op, output, fmaf((float)(i + 1), step, low)) * gain);
    }
    curve->points[CURVE_SEGMENTS] = to_point(roundf(bounded_function(op, output, high) * gain));
}

// The result stands for [-1, 1].
static void sample(double (*function)(double), double low, double high, Curve *curve) {
    double step = (high - low) / CURVE_SEGMENTS, gain = 32768;
    for (int i = 0; i < CURVE_SEGMENTS; i++) {
        double x = low + i * step;
        curve->points[i] = double_point(function(x) * gain, function(x + step / 2) * gain, function(x + step) * gain);
    }
    curve->points[CURVE_SEGMENTS] = to_point(round(function(high) * gain));
}

static double reciprocal_of_one_plus(double x) {
    return 1 / (1 + x);
}

void curve_of_softmax_exp(Curve *curve) {
    sample(exp, -10, 0, curve);
}

void curve_of_softmax_reciprocal(Curve *curve) {
    sample(reciprocal_of_one_plus, 0, 1, curve);
}

static double logistic_at_step(double step) {
    return 65536 / (1 + exp(-step / 24));
}

void sigmoid_tabulate(Sigmoid *sigmoid) {
    for (int i = 0; i < 255; i++) {
        double here = logistic_at_step(i), sag = logistic_at_step(i + 0.5) - (here + logistic_at_step(i + 1)) / 2;
        sigmoid->points[i] = (uint16_t)round(here + sag / 2);
    }
    sigmoid->points[255] = UINT16_MAX;
}

// The table at |x| / 2^bits, times 2^bits. Past its end it is `limit`.
static int32_t interpolate(const Sigmoid *sigmoid, int32_t x, int bits, int32_t limit) {
    int64_t magnitude = x < 0 ? -(int64_t)x : x;
    if (magnitude >> bits >= 255)
        return limit << bits;
    const uint16_t *point = &sigmoid->points[magnitude >> bits];
    return (point[0] << bits) + (int32_t)(magnitude % (1 << bits)) * (point[1] - point[0]);
}

int32_t sigmoid_logistic(const Sigmoid *sigmoid, int32_t x) {
    int32_t value = rounding_shift(interpolate(sigmoid, x, 9, UINT16_MAX - 1), 10);
    return x < 0 ? 32768 - value : value;
}

int32_t sigmoid_tanh(const Sigmoid *sigmoid, int32_t x) {
    int32_t value = rounding_shift(interpolate(sigmoid, x, 8, UINT16_MAX) - (1 << 23), 8);
    return x < 0 ? -value : value;
}
