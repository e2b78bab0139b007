#include "viz/viewer/drawing/canvas.h"

#include "common/base/integers.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_FONT = 12, LARGE_FONT = 14, LARGE_WIDTH = 1700, LARGE_HEIGHT = 950 };

Rect rect_meet(Rect a, Rect b) {
    int x = (int)max64(a.x, b.x), y = (int)max64(a.y, b.y);
    return (Rect){x, y, (int)max64(min64(a.x + a.w, b.x + b.w) - x, 0), (int)max64(min64(a.y + a.h, b.y + b.h) - y, 0)};
}

Rect rect_inset(Rect rect, int x, int y) {
    return (Rect){rect.x + x, rect.y + y, (int)max64(rect.w - 2 * x, 0), (int)max64(rect.h - 2 * y, 0)};
}

Rect cut_left(Rect *rect, int width) {
    Rect strip = {rect->x, rect->y, (int)clamp64(width, 0, rect->w), rect->h};
    rect->x += strip.w;
    rect->w -= strip.w;
    return strip;
}

Rect cut_right(Rect *rect, int width) {
    width = (int)clamp64(width, 0, rect->w);
    rect->w -= width;
    return (Rect){rect->x + rect->w, rect->y, width, rect->h};
}

Rect cut_top(Rect *rect, int height) {
    Rect strip = {rect->x, rect->y, rect->w, (int)clamp64(height, 0, rect->h)};
    rect->y += strip.h;
    rect->h -= strip.h;
    return strip;
}

Rect cut_bottom(Rect *rect, int height) {
    height = (int)clamp64(height, 0, rect->h);
    rect->h -= height;
    return (Rect){rect->x, rect->y + rect->h, rect->w, height};
}

bool canvas_resize(Canvas *canvas, int width, int height, double scale, Error *error) {
    bool is_large = width >= LARGE_WIDTH * scale && height >= LARGE_HEIGHT * scale;
    int font_pixels = (int)lround((is_large ? LARGE_FONT : SMALL_FONT) * scale);
    if (font_pixels != canvas->font_pixels) {
        Font *font = font_open(font_pixels, error);
        if (!font)
            return false;
        font_close(canvas->font);
        canvas->font = font;
        canvas->font_pixels = font_pixels;
    }
    Colour *pixels = realloc(canvas->pixels, sizeof *pixels * max64(width, 1) * max64(height, 1));
    if (!pixels)
        return FAIL(error, "there is not enough memory for a window of %dx%d", width, height);
    canvas->pixels = pixels;
    canvas->width = width;
    canvas->height = height;
    canvas->hair = (int)max64(lround(scale), 1);
    canvas->column = font_metrics(canvas->font).advance;
    canvas->line = font_metrics(canvas->font).height + canvas->hair;
    return true;
}

void canvas_free(Canvas *canvas) {
    font_close(canvas->font);
    free(canvas->pixels);
    arena_free(&canvas->arena);
    *canvas = (Canvas){0};
}

void canvas_begin(Canvas *canvas) {
    arena_free(&canvas->arena);
    canvas->texts = (__typeof__(canvas->texts)){0};
    canvas->clip = (Rect){0, 0, canvas->width, canvas->height};
}

Colour colour_mix(Colour from, Colour to, int part) {
    Colour red_blue = (from & 0xFF00FF) * (256 - part) + (to & 0xFF00FF) * part;
    Colour green = (from & 0x00FF00) * (256 - part) + (to & 0x00FF00) * part;
    return (red_blue >> 8 & 0xFF00FF) | (green >> 8 & 0x00FF00);
}

static Colour *row_of(const Canvas *canvas, Rect rect, int y) {
    return canvas->pixels + (int64_t)(rect.y + y) * canvas->width + rect.x;
}

void canvas_fill(Canvas *canvas, Rect rect, Colour colour) {
    rect = rect_meet(rect, canvas->clip);
    for (int y = 0; rect.w > 0 && y < rect.h; y++) {
        Colour *row = row_of(canvas, rect, y);
        for (int x = 0; x < rect.w; x++)
            row[x] = colour;
    }
}

void canvas_tint(Canvas *canvas, Rect rect, Colour colour, int part) {
    rect = rect_meet(rect, canvas->clip);
    for (int y = 0; rect.w > 0 && y < rect.h; y++) {
        Colour *row = row_of(canvas, rect, y);
        for (int x = 0; x < rect.w; x++)
            row[x] = colour_mix(row[x], colour, part);
    }
}

// The stripes keep to the canvas's own grid, so that neighbouring rectangles join up.
void canvas_hatch(Canvas *canvas, Rect rect, Colour stripes, Colour ground) {
    rect = rect_meet(rect, canvas->clip);
    int phase_mask = canvas->hair > 1 ? 6 : 3;
    for (int y = 0; rect.w > 0 && y < rect.h; y++) {
        Colour *row = row_of(canvas, rect, y);
        for (int x = 0; x < rect.w; x++)
            row[x] = (rect.x + x + rect.y + y) & phase_mask ? ground : stripes;
    }
}

void canvas_outline(Canvas *canvas, Rect rect, int thickness, Colour colour) {
    canvas_fill(canvas, cut_top(&rect, thickness), colour);
    canvas_fill(canvas, cut_bottom(&rect, thickness), colour);
    canvas_fill(canvas, cut_left(&rect, thickness), colour);
    canvas_fill(canvas, cut_right(&rect, thickness), colour);
}

void canvas_copy(Canvas *canvas, Rect rect, const Colour *pixels) {
    Rect seen = rect_meet(rect, canvas->clip);
    for (int y = 0; seen.w > 0 && y < seen.h; y++)
        memcpy(row_of(canvas, seen, y), pixels + (seen.y - rect.y + y) * rect.w + seen.x - rect.x,
               sizeof *pixels * seen.w);
}

bool canvas_encode(Arena *arena, const Canvas *canvas, Bytes *file, Error *error) {
    int64_t count = (int64_t)canvas->width * canvas->height;
    uint8_t *rgb = arena_alloc(arena, count * 3);
    for (int64_t i = 0; i < count; i++)
        for (int part = 0; part < 3; part++)
            rgb[i * 3 + part] = (uint8_t)(canvas->pixels[i] >> (16 - 8 * part));
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = canvas->width,
                       .height = canvas->height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    uint8_t *bytes = arena_alloc(arena, size);
    if (!png_image_write_to_memory(&image, bytes, &size, 0, rgb, 0, NULL))
        return FAIL(error, "the picture cannot be encoded: %s", image.message);
    *file = (Bytes){bytes, size};
    return true;
}
