// Convolutions: ordinary and grouped, depthwise, and transposed.
#include "common/ref/tflite/product.h"
#include "common/ref/tflite/window.h"

#include <string.h>

typedef struct {
    Operand input, weights, bias, output;
    Windows windows;
    int64_t channels; // of the output
} Convolution;

static Convolution convolution_of(const Call *call) {
    bool transposed = call->op->code == OP_TRANSPOSE_CONV;
    Operand input = call->inputs[transposed ? 2 : 0], weights = call->inputs[1], output = call->outputs[0];
    Windows windows = windows_of(call->op, transposed ? output : input, transposed ? input : output,
                                 dimension(weights, 1), dimension(weights, 2));
    return (Convolution){input,  weights, optional_input(call, transposed ? 3 : 2),
                         output, windows, dimension(output, 3)};
}

static void finish_reals(const Call *call, const Convolution *conv) {
    RealRange range = real_range(call->op->options.activation);
    float *results = conv->output.data;
    const float *biases = conv->bias.data;
    for (int64_t i = 0, count = element_count(conv->output); i < count; i++)
        results[i] = clamp_real(results[i] + (biases ? biases[i % conv->channels] : 0), range);
}

// A depthwise convolution is one with a group for each input channel, and its weights in another order.
static bool convolve_reals(const Call *call, const Convolution *conv) {
    const Windows *windows = &conv->windows;
    bool depthwise = call->op->code == OP_DEPTHWISE_CONV_2D;
    int64_t depth = depthwise ? 1 : dimension(conv->weights, 3), per_group = conv->channels / (windows->depth / depth);
    int64_t channel_step = depthwise ? 1 : windows->y.taps * windows->x.taps * depth,
            tap_step = dimension(conv->weights, 3);
    for (WindowPlacement at = first_window(windows); at.index < window_count(windows); next_window(windows, &at))
        for (int64_t c = 0; c < conv->channels; c++) {
            const float *group = (const float *)conv->input.data + c / per_group * depth;
            const float *filter = (const float *)conv->weights.data + c * channel_step;
            float sum = 0;
            for (int64_t ky = at.y.first; ky < at.y.end; ky++)
                for (int64_t kx = at.x.first; kx < at.x.end; kx++) {
                    const float *values = group + tap_element(windows, &at, ky, kx);
                    const float *weights = filter + (ky * windows->x.taps + kx) * tap_step;
                    for (int64_t i = 0; i < depth; i++)
                        sum += values[i] * weights[i];
                }
            ((float *)conv->output.data)[at.index * conv->channels + c] = sum;
        }
    finish_reals(call, conv);
    return true;
}

static bool stage_for(const Call *call, const Convolution *conv, ProductScaling *stage) {
    return output_stage_of(call, conv->input.tensor, conv->weights.tensor, conv->bias, conv->output.tensor,
                           conv->channels, stage);
}

// Lays `depth` channels of a window out as a filter is, with zeros for padding.
static void gather_patch(const Windows *windows, const WindowPlacement *at, const int16_t *image, int64_t depth,
                         int16_t *patch) {
    if (at->y.end - at->y.first < windows->y.taps || at->x.end - at->x.first < windows->x.taps)
        memset(patch, 0, (size_t)(windows->y.taps * windows->x.taps * depth) * sizeof *patch);
    // Taps that are neighbours in memory go in one copy.
    int64_t run = depth == windows->depth && windows->x.dilation == 1 ? at->x.end - at->x.first : 1;
    for (int64_t ky = at->y.first; ky < at->y.end; ky++)
        for (int64_t kx = at->x.first; kx < at->x.end; kx += run)
            memcpy(patch + (ky * windows->x.taps + kx) * depth, image + tap_element(windows, at, ky, kx),
                   (size_t)(run * depth) * sizeof *patch);
}

bool run_convolution(const Call *call) {
    Convolution conv = convolution_of(call);
    if (is_real(conv.input))
        return convolve_reals(call, &conv);
    const Windows *windows = &conv.windows;
    int64_t depth = dimension(conv.weights, 3), groups = windows->depth / depth, per_group = conv.channels / groups;
    Matrix filters;
    ProductScaling stage;
    if (!matrix_of(call, conv.weights, windows->y.taps * windows->x.taps * depth, &filters) ||
        !stage_for(call, &conv, &stage))
        return false;
    int16_t *image = centred_copy(call, conv.input), *patch = vector_for(call, &filters);
    int64_t *sums = scratch_array(call, conv.channels, sizeof *sums);
    if (!image || !patch || !sums)
        return false;
    for (WindowPlacement at = first_window(windows); at.index < window_count(windows); next_window(windows, &at)) {
        for (int64_t group = 0; group < groups; group++) {
            gather_patch(windows, &at, image + group * depth, depth, patch);
            matrix_apply(&filters, group * per_group, per_group, patch, sums + group * per_group);
        }
        output_stage_store(&stage, sums, conv.output, at.index * conv.channels);
    }
    return true;
}

// With a depth multiplier, each input channel is repeated for the outputs that read it.
static const int16_t *repeated_channels(const Call *call, Convolution *conv) {
    const int16_t *image = centred_copy(call, conv->input);
    int64_t repeats = conv->channels / conv->windows.depth, count = element_count(conv->input);
    conv->windows.depth = conv->channels;
    if (!image || repeats == 1)
        return image;
    int16_t *repeated = scratch_array(call, count * repeats, sizeof *repeated);
    for (int64_t i = 0; repeated && i < count; i++)
        for (int64_t n = 0; n < repeats; n++)
            repeated[i * repeats + n] = image[i];
    return repeated;
}

static void add_tap(const int16_t *values, const int16_t *weights, int64_t count, int32_t *restrict partial) {
    for (int64_t c = 0; c < count; c++)
        partial[c] += values[c] * weights[c];
}

static void move_partial_sums(int32_t *restrict partial, int64_t count, int64_t *restrict sums) {
    for (int64_t c = 0; c < count; c++) {
        sums[c] += partial[c];
        partial[c] = 0;
    }
}

bool run_depthwise(const Call *call) {
    Convolution conv = convolution_of(call);
    if (is_real(conv.input))
        return convolve_reals(call, &conv);
    const Windows *windows = &conv.windows;
    const int16_t *image = repeated_channels(call, &conv);
    Matrix taps; // a row of channels for each
    int32_t *partial = scratch_array(call, conv.channels, sizeof *partial);
    int64_t *sums = scratch_array(call, conv.channels, sizeof *sums);
    ProductScaling stage;
    if (!image || !matrix_of(call, conv.weights, conv.channels, &taps) || !partial || !sums ||
        !stage_for(call, &conv, &stage))
        return false;
    for (WindowPlacement at = first_window(windows); at.index < window_count(windows); next_window(windows, &at)) {
        memset(sums, 0, (size_t)conv.channels * sizeof *sums);
        for (int64_t ky = at.y.first, terms = 0; ky < at.y.end; ky++)
            for (int64_t kx = at.x.first; kx < at.x.end; kx++) {
                add_tap(image + tap_element(windows, &at, ky, kx),
                        taps.values + (ky * windows->x.taps + kx) * taps.stride, conv.channels, partial);
                if (++terms % SAFE_TERMS == 0)
                    move_partial_sums(partial, conv.channels, sums);
            }
        move_partial_sums(partial, conv.channels, sums);
        output_stage_store(&stage, sums, conv.output, at.index * conv.channels);
    }
    return true;
}

// In a transposed convolution the windows lie on the output, and each input pixel adds to every tap of its own.
static bool spread_reals(const Call *call, const Convolution *conv) {
    const Windows *windows = &conv->windows;
    int64_t depth = dimension(conv->input, 3), taps = windows->y.taps * windows->x.taps;
    float *sums = memset(conv->output.data, 0, (size_t)tensor_bytes(conv->output.tensor));
    for (WindowPlacement at = first_window(windows); at.index < window_count(windows); next_window(windows, &at))
        for (int64_t ky = at.y.first; ky < at.y.end; ky++)
            for (int64_t kx = at.x.first; kx < at.x.end; kx++)
                for (int64_t c = 0; c < conv->channels; c++) {
                    const float *values = (const float *)conv->input.data + at.index * depth;
                    const float *weights =
                        (const float *)conv->weights.data + (c * taps + ky * windows->x.taps + kx) * depth;
                    float *sum = &sums[tap_element(windows, &at, ky, kx) + c];
                    for (int64_t i = 0; i < depth; i++)
                        *sum += values[i] * weights[i];
                }
    finish_reals(call, conv);
    return true;
}

bool run_transposed_convolution(const Call *call) {
    Convolution conv = convolution_of(call);
    if (is_real(conv.input))
        return spread_reals(call, &conv);
    const Windows *windows = &conv.windows;
    int64_t depth = dimension(conv.input, 3), taps = windows->y.taps * windows->x.taps,
            total = element_count(conv.output);
    Matrix filters; // a row for each output channel and tap
    ProductScaling stage;
    if (!matrix_of(call, conv.weights, depth, &filters) || !stage_for(call, &conv, &stage))
        return false;
    int16_t *image = centred_copy(call, conv.input), *pixel = vector_for(call, &filters);
    int64_t *products = scratch_array(call, conv.channels * taps, sizeof *products);
    int64_t *sums = scratch_array(call, total, sizeof *sums);
    if (!image || !pixel || !products || !sums)
        return false;
    for (WindowPlacement at = first_window(windows); at.index < window_count(windows); next_window(windows, &at)) {
        memcpy(pixel, image + at.index * depth, (size_t)depth * sizeof *pixel);
        matrix_apply(&filters, 0, conv.channels * taps, pixel, products);
        for (int64_t ky = at.y.first; ky < at.y.end; ky++)
            for (int64_t kx = at.x.first; kx < at.x.end; kx++) {
                int64_t *target = sums + tap_element(windows, &at, ky, kx);
                for (int64_t c = 0; c < conv.channels; c++)
                    target[c] += products[c * taps + ky * windows->x.taps + kx];
            }
    }
    for (int64_t first = 0; first < total; first += conv.channels)
        output_stage_store(&stage, sums + first, conv.output, first);
    return true;
}
