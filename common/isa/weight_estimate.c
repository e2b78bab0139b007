// The size of a stream, without making it.
#include "common/isa/weight_codec.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "common/isa/weights/search.h"

#include <math.h>

enum { MAX_SAMPLES = 4096 };

// For each code, leaving out the codebook itself.
static float mean_bits(const Histogram *histogram, int64_t count) {
    return count ? (float)estimate_code_bits(histogram) / (float)count : 0;
}

// Steps of the golden ratio cover a filter evenly, and fall in step with none of its axes.
static int64_t sample_place(int64_t sample, int64_t count) {
    uint32_t fraction = (uint32_t)sample * 0x9E3779B9U;
    return (int64_t)((uint64_t)fraction * (uint64_t)min64(count, UINT32_MAX) >> 32);
}

WeightStatistics weights_measure(const int16_t *weights, int64_t count) {
    Histogram histogram = {0};
    int64_t samples = min64(count, MAX_SAMPLES);
    for (int64_t i = 0; i < samples; i++)
        histogram.counts[code_of_weight(weights[samples == count ? i : sample_place(i, count)])]++;

    int32_t zeros = histogram.counts[0];
    WeightStatistics statistics = {.zero_share = samples ? (float)zeros / (float)samples : 0};
    statistics.bits_with_zeros = mean_bits(&histogram, samples);
    // A zero has the shortest code, which is about two bits shorter than the mean.
    statistics.bits_of_a_zero = fmaxf(1, statistics.bits_with_zeros - 1.5F);
    histogram.counts[0] = 0;
    statistics.bits_without_zeros = mean_bits(&histogram, samples - zeros);
    return statistics;
}

int64_t weights_estimate_bytes(const WeightStatistics *statistics, const WeightOrder *order, int stream) {
    float length = (float)weight_order_length(order, stream);
    if (length == 0)
        return 0;
    if (order->encoding & WEIGHTS_FAST)
        return generations[order->generation]->weights->fast->expected_bytes(statistics, order);
    float real = (float)stream_channels(order->outputs, order->streams, stream) * (float)order->height *
                 (float)order->width * (float)order->inputs;
    float coded = real * (1 - statistics->zero_share), zeros = length - coded;
    float bits = real * statistics->bits_with_zeros + (length - real) * statistics->bits_of_a_zero;
    for (int zdiv = 0; zdiv <= MAX_ZDIV; zdiv++) {
        // The remainders take up part of each run: on average a little under half of their range.
        float quotients = fmaxf(0, zeros - coded * 0.4F * (float)((1 << zdiv) - 1)) / (float)(1 << zdiv);
        bits = fminf(bits, coded * (statistics->bits_without_zeros + 1 + (float)zdiv) + quotients);
    }
    return round_up((int64_t)(bits + SLICE_HEADER_BITS + CODEBOOK_HEADER_BITS) / 8 + 1, ADDRESS_ALIGNMENT);
}
