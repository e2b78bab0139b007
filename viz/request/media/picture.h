// PNG and JPEG files, as 8-bit red, green and blue.
#pragma once

#include "common/base/arena.h"

typedef struct {
    int width, height;
    uint8_t *pixels; // row by row, three bytes to a pixel
} DecodedPicture;

bool is_picture(Bytes file);

// As training pipelines do, it drops transparency, and ignores gamma, colour profiles and EXIF orientation.
bool picture_decode(Arena *arena, Bytes file, DecodedPicture *picture, Error *error);
