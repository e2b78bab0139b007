// How a picture or a sound becomes the values of an input. Nothing is guessed: what is needed and not stated is an
// error.
#pragma once

#include "common/graph/tensor.h"

// The options as they were typed. Each is NULL or 0 if it was not given.
typedef struct {
    const char *resize, *interpolation, *channels, *normalise;
    int sample_rate;
} MediaArguments;

typedef enum { RESIZE_NONE, RESIZE_STRETCH, RESIZE_CROP, RESIZE_PAD, RESIZE_SPLIT } ResizeMode;
typedef enum { INTERPOLATE_BILINEAR, INTERPOLATE_ANTIALIASED, INTERPOLATE_NEAREST } Interpolation;
typedef enum { NORMALISE_UNSTATED, NORMALISE_RANGE, NORMALISE_MEAN, NORMALISE_STORED } Normalisation;

enum { MOST_COLOURS = 3 };

typedef struct {
    ResizeMode resize;
    Interpolation interpolation;
    bool bgr;
    int sample_rate;
    Normalisation normalisation;
    double low, high; // of NORMALISE_RANGE
    int statistics;   // of NORMALISE_MEAN: 1, or one for each of the input's channels
    double mean[MOST_COLOURS], deviation[MOST_COLOURS];
} MediaRecipe;

bool media_recipe_read(Arena *arena, const MediaArguments *arguments, MediaRecipe *recipe, Error *error);

// Writes values that run from `least` to `most` in their file into one input.
typedef struct {
    Tensor tensor; // without its quantisation, if the values are stored as they are
    double gain[MOST_COLOURS], offset[MOST_COLOURS];
    int64_t clamped; // how many were outside the input's range
} InputScaler;

bool scaler_start(const MediaRecipe *recipe, const Tensor *input, double least, double most, int channels,
                  InputScaler *scaler, Error *error);
void scaler_store(InputScaler *scaler, void *data, int64_t element, int channel, double value);
