// The system's fixed-width font at one size, as a coverage mask for each character.
#pragma once

#include "common/base/arena.h"

typedef struct Font Font;

typedef struct {
    int advance, height; // of every character
} FontMetrics;

// The inked part of a character's cell.
typedef struct {
    int x, y, width, height;
    const uint8_t *coverage; // width x height
} Glyph;

Font *font_open(int pixels, Error *error);
void font_close(Font *font);

FontMetrics font_metrics(const Font *font);
Glyph font_glyph(Font *font, uint32_t character);
