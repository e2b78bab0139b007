#include "compiler/prove/terms/window_products.h"

#include <stdlib.h>

enum {
    DIGITS = 4,
    VECTOR = 8, // 16-bit lanes
    LARGEST_WEIGHT = 255,
    RUN = 256, // so many products of such a weight and a digit add up within 32 bits
};

struct WindowProducts {
    const SumLayer *layer;
    const int64_t *inputs;
    int64_t length;         // of a window, filled up to whole vectors
    const int16_t *weights; // that many for each channel
    int16_t *digits[DIGITS];
};

WindowProducts *window_products_create(Arena *arena, const SumLayer *layer, const int64_t *inputs) {
    int64_t terms = (int64_t)layer->taps_y * layer->taps_x * layer->depth, length = divide_up(terms, VECTOR) * VECTOR;
    if (layer->group_inputs != layer->depth || terms < 2 * VECTOR || layer->channels < VECTOR ||
        (int64_t)layer->rows * layer->columns < 4)
        return NULL;
    int16_t *weights = NEW_ARRAY(arena, int16_t, layer->channels * length);
    bool are_small = true;
    for (int64_t channel = 0; channel < layer->channels; channel++)
        for (int64_t i = 0; i < terms; i++)
            are_small &= abs(weights[channel * length + i] = layer->weights[channel * terms + i]) <= LARGEST_WEIGHT;
    WindowProducts *products = NEW(arena, WindowProducts);
    *products = (WindowProducts){layer, inputs, length, .weights = weights};
    for (int digit = 0; digit < DIGITS; digit++)
        products->digits[digit] = NEW_ARRAY(arena, int16_t, length);
    return are_small ? products : NULL;
}

void window_products_load(WindowProducts *products, const int64_t *pixels) {
    const SumLayer *layer = products->layer;
    for (int64_t tap = 0, at = 0; tap < (int64_t)layer->taps_y * layer->taps_x; tap++)
        for (int64_t c = 0; c < layer->depth; c++, at++) {
            int64_t rest = pixels[tap] < 0 ? 0 : products->inputs[pixels[tap] * layer->depth + c];
#pragma GCC unroll 4
            for (int digit = 0; digit < DIGITS; digit++) {
                products->digits[digit][at] = (int16_t)rest;
                rest = (rest - (int16_t)rest) >> 16;
            }
        }
}

WideSum window_product(const WindowProducts *products, int32_t channel) {
    WideSum sum = 0;
    for (int64_t first = 0; first < products->length; first += RUN) {
        const int16_t *weights = products->weights + channel * products->length + first;
        const int16_t *a = products->digits[0] + first, *b = products->digits[1] + first;
        const int16_t *c = products->digits[2] + first, *d = products->digits[3] + first;
        int32_t sums[DIGITS] = {0}, count = (int32_t)min64(RUN, products->length - first) & -VECTOR;
        for (int32_t i = 0; i < count; i++) {
            sums[0] += weights[i] * a[i], sums[1] += weights[i] * b[i];
            sums[2] += weights[i] * c[i], sums[3] += weights[i] * d[i];
        }
        int64_t low = sums[0] + (int64_t)sums[1] * (1 << 16), high = sums[2] + (int64_t)sums[3] * (1 << 16);
        sum += low + (WideSum)high * (INT64_C(1) << 32);
    }
    return sum;
}
