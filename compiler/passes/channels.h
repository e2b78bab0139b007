// The buffers whose channels the compiler may drop or reorder.
#pragma once

#include "compiler/ir/builder.h"

// For each buffer, its number of channels; or 0 if it is seen from outside, or if some view takes only part of a pixel.
// A convolution may read several whole pixels as one.
int32_t *buffer_depths(Arena *scratch, const Program *program);

// Only a convolution's weights can follow a change of channels. So buffers joined by other operations, which treat each
// channel on its own, form a family that must change alike.
typedef struct {
    int32_t depth; // 0 if it cannot change
    int32_t count;
    const int *kept; // the old channel of each new one; NULL to leave the family alone
} Family;

typedef struct {
    const int *of_buffer;
    Family *families; // as many as buffers; most are unused
} Families;

Families find_families(Arena *scratch, const Program *program);

static inline Family *family_of(const Families *families, int buffer) {
    return &families->families[families->of_buffer[buffer]];
}

// Rewrites views, filters, scale records and constant operands for each family's `kept`. False if none has any.
bool rearrange_channels(Builder *builder, const Families *families);
