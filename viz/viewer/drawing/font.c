#include "viz/viewer/drawing/font.h"

#include "common/base/list.h"
#include "common/base/map.h"

#include <SDL_ttf.h>
#include <fontconfig/fontconfig.h>

enum { ASCII = 128 };

struct Font {
    Arena arena; // holds the font itself
    TTF_Font *face;
    FontMetrics metrics;
    Glyph ascii[ASCII];
    Map by_character; // to the others
    LIST(Glyph) others;
};

static TTF_Font *open_face(int pixels) {
    FcConfig *config = FcInitLoadConfigAndFonts();
    FcPattern *wanted = FcNameParse((const FcChar8 *)"DejaVu Sans Mono,monospace");
    FcConfigSubstitute(config, wanted, FcMatchPattern);
    FcDefaultSubstitute(wanted);
    FcResult result;
    FcPattern *found = FcFontMatch(config, wanted, &result);
    FcChar8 *path;
    TTF_Font *face = NULL;
    if (found && FcPatternGetString(found, FC_FILE, 0, &path) == FcResultMatch)
        face = TTF_OpenFont((const char *)path, pixels);
    if (found)
        FcPatternDestroy(found);
    FcPatternDestroy(wanted);
    FcConfigDestroy(config);
    FcFini();
    return face;
}

static Glyph render(Font *font, uint32_t character) {
    SDL_Surface *surface = TTF_RenderGlyph32_Blended(font->face, character, (SDL_Color){255, 255, 255, 255});
    if (!surface)
        return (Glyph){0};
    int width = SDL_min(surface->w, font->metrics.advance + 1), height = surface->h;
    uint8_t *coverage = arena_alloc(&font->arena, (size_t)width * height);
    int top = height, bottom = 0;
    for (int y = 0; y < height; y++) {
        const uint32_t *row = (const uint32_t *)surface->pixels + y * surface->pitch / sizeof *row;
        for (int x = 0; x < width; x++) {
            coverage[y * width + x] = row[x] >> 24;
            top = row[x] >> 24 ? SDL_min(top, y) : top;
            bottom = row[x] >> 24 ? y + 1 : bottom;
        }
    }
    SDL_FreeSurface(surface);
    return bottom ? (Glyph){0, top, width, bottom - top, coverage + top * width} : (Glyph){0};
}

Font *font_open(int pixels, Error *error) {
    TTF_Font *face = TTF_Init() == 0 ? open_face(pixels) : NULL;
    if (!face) {
        error_set(error, ERROR_REQUEST, "there is no usable fixed-width font; install one, such as fonts-dejavu-core");
        TTF_Quit();
        return NULL;
    }
    Arena arena = {0};
    Font *font = NEW(&arena, Font);
    font->arena = arena;
    font->face = face;
    TTF_SetFontHinting(face, TTF_HINTING_LIGHT);
    TTF_GlyphMetrics32(face, '0', NULL, NULL, NULL, NULL, &font->metrics.advance);
    font->metrics = (FontMetrics){SDL_max(font->metrics.advance, 1), SDL_max(TTF_FontHeight(face), 1)};
    for (uint32_t character = ' '; character < ASCII; character++)
        font->ascii[character] = render(font, character);
    return font;
}

void font_close(Font *font) {
    if (!font)
        return;
    TTF_CloseFont(font->face);
    TTF_Quit();
    Arena arena = font->arena;
    arena_free(&arena);
}

FontMetrics font_metrics(const Font *font) {
    return font->metrics;
}

Glyph font_glyph(Font *font, uint32_t character) {
    if (character < ASCII)
        return font->ascii[character];
    int *index = map_slot(&font->arena, &font->by_character, (Bytes){(const uint8_t *)&character, sizeof character});
    if (*index < 0) {
        *index = font->others.count;
        PUSH(&font->arena, &font->others, render(font, character));
    }
    return font->others.items[*index];
}
