// Pictures and sounds as samples for an input.
#pragma once

#include "viz/request/media/recipe.h"

typedef struct {
    uint8_t *data; // in the input's own type
    int count;     // 1, unless a sound was split
    int64_t clamped;
} MediaSamples;

bool picture_to_samples(Arena *arena, Bytes file, const MediaRecipe *recipe, const Tensor *input, MediaSamples *samples,
                        Error *error);

bool is_sound(Bytes file);
bool sound_to_samples(Arena *arena, Bytes file, const MediaRecipe *recipe, const Tensor *input, MediaSamples *samples,
                      Error *error);
