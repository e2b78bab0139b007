// The canvas's text. It is set in columns, as in a terminal.
#include "viz/viewer/drawing/canvas.h"

#include "common/formats/characters.h"
#include "common/formats/escape.h"

#include <stdlib.h>
#include <string.h>

static const Character ellipsis = {0x2026, 3};

// A copy that is valid UTF-8 and has no control codes, but for newlines if they are kept.
static const char *printable(Canvas *canvas, const char *text, bool keep_lines) {
    const char *at = text;
    while (*at >= ' ' && *at <= '~')
        at++;
    if (!*at)
        return arena_copy(&canvas->arena, text, at - text + 1);
    char *escaped = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&escaped, &size);
    if (!stream)
        abort();
    escape_terminal(stream, text, keep_lines);
    fclose(stream);
    const char *copy = arena_copy(&canvas->arena, escaped, size + 1);
    free(escaped);
    return copy;
}

// The end of as much of `text` as fits in `room` columns and on one line.
static const char *fitting_end(const char *text, int room) {
    while (*text && *text != '\n') {
        Character character = character_at(text);
        if ((room -= character_columns(character)) < 0)
            break;
        text += character.bytes;
    }
    return text;
}

int canvas_text_width(Canvas *canvas, const char *text) {
    return terminal_width(text) * canvas->column;
}

static void draw_glyph(Canvas *canvas, int x, int y, Colour colour, Glyph glyph) {
    Rect whole = {x + glyph.x, y + glyph.y, glyph.width, glyph.height}, seen = rect_meet(whole, canvas->clip);
    for (int row = seen.y; seen.w > 0 && row < seen.y + seen.h; row++) {
        const uint8_t *coverage = glyph.coverage + (row - whole.y) * whole.w + (seen.x - whole.x);
        Colour *pixels = canvas->pixels + (int64_t)row * canvas->width + seen.x;
        for (int i = 0; i < seen.w; i++)
            if (coverage[i])
                pixels[i] = colour_mix(pixels[i], colour, coverage[i] + 1);
    }
}

// Returns where the next one goes. A character that takes no column is drawn over the one before it.
static int draw_character(Canvas *canvas, int x, int y, Colour colour, Character character) {
    int columns = character_columns(character);
    draw_glyph(canvas, columns ? x : x - canvas->column, y, colour, font_glyph(canvas->font, character));
    return x + columns * canvas->column;
}

int canvas_text(Canvas *canvas, Rect rect, Alignment alignment, Colour colour, const char *text) {
    text = printable(canvas, text, false);
    int length = terminal_width(text), room = rect.w / canvas->column, shown = length < room ? length : room;
    int width = shown * canvas->column, height = font_metrics(canvas->font).height;
    Rect place = {rect.x + (rect.w - width) * (int)alignment / ALIGN_RIGHT, rect.y + (rect.h - height) / 2, width,
                  height};
    if (shown == 0 || rect.h < height || rect_meet(place, canvas->clip).h == 0)
        return width;
    PUSH(&canvas->arena, &canvas->texts, (DrawnText){place, text, shown < length});
    int x = place.x;
    for (const char *end = fitting_end(text, shown - (shown < length)); text < end;) {
        Character character = character_at(text);
        x = draw_character(canvas, x, place.y, colour, character);
        text += character.bytes;
    }
    if (shown < length)
        draw_character(canvas, x, place.y, colour, ellipsis);
    return width;
}

StringList canvas_wrap(Canvas *canvas, const char *text, int width) {
    StringList lines = {0};
    int room = width > canvas->column ? width / canvas->column : 1;
    for (text = printable(canvas, text, true); *text;) {
        const char *end = fitting_end(text, room);
        if (end == text && *end != '\n') // a wide character, and room for a narrow one
            end += character_at(end).bytes;
        const char *space = memrchr(text + 1, ' ', end - text);
        if (*end && *end != '\n' && space)
            end = space;
        PUSH(&canvas->arena, &lines, arena_printf(&canvas->arena, "%.*s", (int)(end - text), text));
        text = end + (*end == ' ' || *end == '\n');
    }
    return lines;
}

void canvas_paragraph(Canvas *canvas, Rect *rect, int most, Colour colour, const char *text) {
    StringList lines = canvas_wrap(canvas, text, rect->w);
    for (int i = 0; i < lines.count && i < most; i++) {
        const char *line = lines.items[i];
        if (i == most - 1 && i + 1 < lines.count)
            line = arena_printf(&canvas->arena, "%s %s", line, lines.items[i + 1]);
        canvas_text(canvas, cut_top(rect, canvas->line), ALIGN_LEFT, colour, line);
    }
}

const DrawnText *canvas_find(const Canvas *canvas, const char *part) {
    for (int i = canvas->texts.count - 1; i >= 0; i--)
        if (strstr(canvas->texts.items[i].text, part))
            return &canvas->texts.items[i];
    return NULL;
}
