// The system's fixed-width font at one size, as a coverage mask for each character. What it lacks, such as Japanese,
// comes from any installed font that has it.
#pragma once

#include "common/base/arena.h"
#include "common/formats/characters.h"

typedef struct Font Font;

typedef struct {
    int advance, height; // of one column
} FontMetrics;

// The inked part of a character's cell.
typedef struct {
    int x, y, width, height;
    const uint8_t *coverage; // width x height
} Glyph;

Font *font_open(int pixels, Error *error);
void font_close(Font *font);

FontMetrics font_metrics(const Font *font);
Glyph font_glyph(Font *font, Character character);
