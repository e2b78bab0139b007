// The real Fourier transform of TFLite Micro's signal library, and its inverse. A spectrum is n / 2 + 1 pairs of a
// real and an imaginary part.
//
// In fixed point, n real samples are transformed as n / 2 complex ones, by decimation in time with radix 4 and at most
// one innermost stage of radix 2. Each stage first divides by its radix, so the result is 1 / n of the true one either
// way. Floats are transformed in double precision, and only their inverse is divided by n.
#include "common/ref/tflite/kernel.h"

#include <complex.h>
#include <math.h>

enum { MAX_FOURIER_LENGTH = 1 << 16 };

static const double PI = 3.14159265358979323846;

typedef struct {
    int64_t re, im;
} ComplexPoint;

typedef struct {
    Operand input, output;
    int64_t length, input_length, output_length;
    int direction; // the sign of the exponent
    int bits;      // of a fixed-point fraction
    void *work;    // two arrays of `length` points
} Fourier;

static int64_t wrapped(const Fourier *fourier, int64_t value) {
    return fourier->bits == 15 ? (int16_t)value : wrap32(value);
}

static ComplexPoint sum(const Fourier *fourier, ComplexPoint a, int sign, ComplexPoint b) {
    return (ComplexPoint){wrapped(fourier, a.re + sign * b.re), wrapped(fourier, a.im + sign * b.im)};
}

static ComplexPoint conjugate(const Fourier *fourier, ComplexPoint a) {
    return (ComplexPoint){a.re, wrapped(fourier, -a.im)};
}

// Each part is rounded once, with halves up. The factor is at most 1 in size.
static ComplexPoint product(const Fourier *fourier, ComplexPoint a, ComplexPoint factor) {
    int64_t half = INT64_C(1) << (fourier->bits - 1);
    return (ComplexPoint){wrapped(fourier, (a.re * factor.re - a.im * factor.im + half) >> fourier->bits),
                          wrapped(fourier, (a.re * factor.im + a.im * factor.re + half) >> fourier->bits)};
}

// The largest fraction stands for 1, here and in a rotation.
static ComplexPoint divided(const Fourier *fourier, ComplexPoint a, int divisor) {
    return product(fourier, a, (ComplexPoint){((INT64_C(1) << fourier->bits) - 1) / divisor, 0});
}

static ComplexPoint rotated(const Fourier *fourier, ComplexPoint a, double turns) {
    double one = ldexp(1, fourier->bits) - 1, angle = fourier->direction * 2 * PI * turns;
    return product(fourier, a,
                   (ComplexPoint){(int64_t)floor(one * cos(angle) + 0.5), (int64_t)floor(one * sin(angle) + 0.5)});
}

// Quarter turns are exact.
static ComplexPoint quarter_turned(const Fourier *fourier, ComplexPoint a, int quarters) {
    for (; quarters % 4; quarters--)
        a = (ComplexPoint){-fourier->direction * a.im, fourier->direction * a.re};
    return a;
}

static void transform_points(const Fourier *fourier, const ComplexPoint *in, int64_t stride, int64_t count,
                             ComplexPoint *out) {
    if (count == 1) {
        *out = *in;
        return;
    }
    int radix = count == 2 ? 2 : 4;
    int64_t part = count / radix;
    for (int j = 0; j < radix; j++)
        transform_points(fourier, in + j * stride, stride * radix, part, out + j * part);
    for (int64_t k = 0; k < part; k++) {
        ComplexPoint results[4] = {0};
        for (int j = 0; j < radix; j++) {
            ComplexPoint term = divided(fourier, out[k + j * part], radix);
            term = j ? rotated(fourier, term, (double)(j * k) / (double)count) : term;
            for (int q = 0; q < radix; q++)
                results[q] = sum(fourier, results[q], 1, quarter_turned(fourier, term, j * q * (4 / radix)));
        }
        for (int q = 0; q < radix; q++)
            out[k + q * part] = results[q];
    }
}

// Goes between the spectrum of the packed samples and that of the real ones, where bins k and n / 2 - k mix.
static void mix_mirrored_bins(const Fourier *fourier, ComplexPoint *bins) {
    int64_t half = fourier->length / 2;
    int shift = fourier->direction < 0;
    for (int64_t k = 1; k <= half / 2; k++) {
        ComplexPoint own = divided(fourier, bins[k], 2),
                     mirror = divided(fourier, conjugate(fourier, bins[half - k]), 2);
        ComplexPoint even = sum(fourier, own, 1, mirror);
        ComplexPoint odd = rotated(fourier, sum(fourier, own, -1, mirror), (double)k / (double)fourier->length + 0.25);
        ComplexPoint low = {even.re + odd.re, even.im + odd.im}, high = {even.re - odd.re, odd.im - even.im};
        bins[k] = (ComplexPoint){wrapped(fourier, wrap32(low.re) >> shift), wrapped(fourier, wrap32(low.im) >> shift)};
        bins[half - k] =
            (ComplexPoint){wrapped(fourier, wrap32(high.re) >> shift), wrapped(fourier, wrap32(high.im) >> shift)};
    }
}

// A short frame is padded with zeros.
static int64_t integer_sample(const Fourier *fourier, int64_t row, int64_t index) {
    return index < fourier->input_length ? integer_at(fourier->input, row * fourier->input_length + index) : 0;
}

static void transform_integers(const Fourier *fourier, int64_t row) {
    int64_t half = fourier->length / 2;
    ComplexPoint *in = fourier->work, *out = in + fourier->length;
    for (int64_t i = 0; i <= half; i++)
        in[i] = (ComplexPoint){integer_sample(fourier, row, 2 * i), integer_sample(fourier, row, 2 * i + 1)};
    if (fourier->direction > 0) {
        in[0] = divided(
            fourier, sum(fourier, (ComplexPoint){in[0].re, in[0].re}, 1, (ComplexPoint){in[half].re, -in[half].re}), 2);
        mix_mirrored_bins(fourier, in);
    }
    transform_points(fourier, in, 1, half, out);
    if (fourier->direction < 0) {
        ComplexPoint ends = divided(fourier, out[0], 2);
        out[0] = (ComplexPoint){ends.re + ends.im, 0};
        out[half] = (ComplexPoint){ends.re - ends.im, 0};
        mix_mirrored_bins(fourier, out);
    }
    for (int64_t i = 0; i < fourier->output_length; i++)
        integer_store(fourier->output.data, fourier->output.tensor->type, row * fourier->output_length + i,
                      i % 2 ? out[i / 2].im : out[i / 2].re);
}

// Halves the work while the count is even, and takes what is left by the definition.
static void transform_complex(int direction, const double complex *in, int64_t stride, int64_t count,
                              double complex *out) {
    double complex angle = I * (direction * 2 * PI / (double)count);
    if (count % 2) {
        for (int64_t k = 0; k < count; k++) {
            out[k] = in[0];
            for (int64_t j = 1; j < count; j++)
                out[k] += in[j * stride] * cexp(angle * (double)(j * k));
        }
        return;
    }
    int64_t half = count / 2;
    transform_complex(direction, in, 2 * stride, half, out);
    transform_complex(direction, in + stride, 2 * stride, half, out + half);
    for (int64_t k = 0; k < half; k++) {
        double complex odd = out[half + k] * cexp(angle * (double)k);
        out[half + k] = out[k] - odd;
        out[k] += odd;
    }
}

static void transform_reals(const Fourier *fourier, int64_t row) {
    int64_t length = fourier->length;
    const float *from = (const float *)fourier->input.data + row * fourier->input_length;
    float *to = (float *)fourier->output.data + row * fourier->output_length;
    double complex *in = fourier->work, *out = in + length;
    for (int64_t i = 0; i < length; i++) {
        int64_t bin = min64(i, length - i);
        if (fourier->direction < 0)
            in[i] = i < fourier->input_length ? from[i] : 0;
        else
            in[i] = (from[2 * bin] + I * (bin == i ? 1.0 : -1.0) * from[2 * bin + 1]) / (double)length;
    }
    transform_complex(fourier->direction, in, 1, length, out);
    for (int64_t i = 0; i < fourier->output_length; i++)
        to[i] = (float)(fourier->direction > 0 ? creal(out[i]) : i % 2 ? cimag(out[i / 2]) : creal(out[i / 2]));
}

static bool transform(const Call *call, int direction) {
    enum { MOST_ODD_FACTOR = 1023 };
    Operand input = call->inputs[0], output = call->outputs[0];
    int64_t length, given = last_dimension(input);
    if (!custom_option(call, "fft_length", 4, MAX_FOURIER_LENGTH, &length))
        return false;
    if (length % 2 || length / (length & -length) > (is_real(input) ? MOST_ODD_FACTOR : 1))
        return FAIL(call->error, "the reference interpreter cannot take its fft_length; make it a power of two");
    if (direction < 0 ? given < 1 || given > length : given != length + 2)
        return FAIL(call->error, "the length of its input does not go with its fft_length");
    Fourier fourier = {.input = input,
                       .output = output,
                       .length = length,
                       .input_length = given,
                       .output_length = direction < 0 ? length + 2 : length,
                       .direction = direction,
                       .bits = 8 * type_bytes(input.tensor->type) - 1,
                       .work = scratch_array(call, 2 * length, sizeof(ComplexPoint))};
    int64_t rows = element_count(input) / given;
    if (!fourier.work || !require_elements(call, output, rows * fourier.output_length))
        return false;
    for (int64_t row = 0; row < rows; row++)
        (is_real(input) ? transform_reals : transform_integers)(&fourier, row);
    return true;
}

bool run_signal_rfft(const Call *call) {
    return transform(call, -1);
}

bool run_signal_irfft(const Call *call) {
    return transform(call, 1);
}
