// Rectangles and text on an array of pixels. The window and the screenshots show the same array.
#pragma once

#include "common/base/list.h"
#include "viz/viewer/drawing/font.h"

typedef uint32_t Colour; // 0xRRGGBB

typedef struct {
    int x, y, w, h;
} Rect;

static inline bool rect_holds(Rect rect, int x, int y) {
    return x >= rect.x && x < rect.x + rect.w && y >= rect.y && y < rect.y + rect.h;
}

Rect rect_meet(Rect a, Rect b); // its width or height is 0 if they do not
Rect rect_inset(Rect rect, int x, int y);

// Each takes a strip off one side of `rect`, and returns it.
Rect cut_left(Rect *rect, int width);
Rect cut_right(Rect *rect, int width);
Rect cut_top(Rect *rect, int height);
Rect cut_bottom(Rect *rect, int height);

typedef struct {
    Rect rect;
    const char *text; // all of it, even if it was cut short
    bool is_cut;
} DrawnText;

// Zeroed, it has no pixels.
typedef struct {
    Colour *pixels;
    int width, height;
    Font *font;
    int font_pixels;
    int column, line, hair; // the width of a character, the height of a line of text, and of the thinnest stroke
    Rect clip;
    Arena arena;           // is emptied for each frame
    LIST(DrawnText) texts; // of this frame, for scripts to find
} Canvas;

// `scale` is the number of pixels to one of a plain display's.
bool canvas_resize(Canvas *canvas, int width, int height, double scale, Error *error);
void canvas_free(Canvas *canvas);
void canvas_begin(Canvas *canvas);

Colour colour_mix(Colour from, Colour to, int part); // in 256ths

void canvas_fill(Canvas *canvas, Rect rect, Colour colour);
void canvas_tint(Canvas *canvas, Rect rect, Colour colour, int part);
void canvas_hatch(Canvas *canvas, Rect rect, Colour stripes, Colour ground);
void canvas_outline(Canvas *canvas, Rect rect, int thickness, Colour colour); // inside the rectangle
void canvas_copy(Canvas *canvas, Rect rect, const Colour *pixels);

// Text may come from any file: control codes and broken UTF-8 are spelt out.
int canvas_text_width(Canvas *canvas, const char *text);

// One line, in the middle of the rectangle's height. If it is too long it ends in an ellipsis. Returns its width.
typedef enum { ALIGN_LEFT, ALIGN_CENTRE, ALIGN_RIGHT } Alignment;
int canvas_text(Canvas *canvas, Rect rect, Alignment alignment, Colour colour, const char *text);

// Breaks text at newlines and spaces, into lines no wider than `width`.
StringList canvas_wrap(Canvas *canvas, const char *text, int width);

// Takes as many lines as the text needs, up to `most`, off the top of `rect`.
void canvas_paragraph(Canvas *canvas, Rect *rect, int most, Colour colour, const char *text);

// The last text of this frame that holds `part`, or NULL.
const DrawnText *canvas_find(const Canvas *canvas, const char *part);

// As a PNG file.
bool canvas_encode(Arena *arena, const Canvas *canvas, Bytes *file, Error *error);
