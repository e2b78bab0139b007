// The sums of products of a layer whose channels all read the same inputs, which take most of a proof's time. Each
// fingerprint is cut into 16-bit digits, so that the compiler can use the vector instructions that every host has.
#pragma once

#include "compiler/prove/terms/terms.h"

typedef struct WindowProducts WindowProducts;

// `inputs` has a number within 2^62 of zero for each of the layer's. NULL if the layer does not suit.
WindowProducts *window_products_create(Arena *arena, const SumLayer *layer, const int64_t *inputs);

// Takes the input pixel under each tap, or -1.
void window_products_load(WindowProducts *products, const int64_t *pixels);
WideSum window_product(const WindowProducts *products, int32_t channel);
