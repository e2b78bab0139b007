#include "viz/viewer/drawing/font.h"

#include "common/base/list.h"
#include "common/base/map.h"

#include <SDL_ttf.h>
#include <fontconfig/fontconfig.h>

enum { ASCII = 128 };
enum { MOST_SEARCHES = 32 }; // for other fonts. Each reads the system's whole list

struct Font {
    Arena arena; // holds the font itself
    int pixels;
    TTF_Font *face;
    LIST(TTF_Font *) fallbacks;
    int searches_left;
    FontMetrics metrics;
    Glyph ascii[ASCII];
    Map by_character; // to the others
    LIST(Glyph) others;
};

// The nearest to the usual font that has this character, or NULL.
static TTF_Font *open_face(int pixels, uint32_t code) {
    FcConfig *config = FcInitLoadConfigAndFonts();
    FcPattern *wanted = FcNameParse((const FcChar8 *)"DejaVu Sans Mono,monospace");
    FcCharSet *needed = FcCharSetCreate(), *offered;
    FcCharSetAddChar(needed, code);
    FcPatternAddCharSet(wanted, FC_CHARSET, needed);
    FcCharSetDestroy(needed);
    FcConfigSubstitute(config, wanted, FcMatchPattern);
    FcDefaultSubstitute(wanted);
    FcResult result;
    FcPattern *found = FcFontMatch(config, wanted, &result);
    FcChar8 *path;
    TTF_Font *face = NULL;
    if (found && FcPatternGetCharSet(found, FC_CHARSET, 0, &offered) == FcResultMatch &&
        FcCharSetHasChar(offered, code) && FcPatternGetString(found, FC_FILE, 0, &path) == FcResultMatch)
        face = TTF_OpenFont((const char *)path, pixels);
    if (found)
        FcPatternDestroy(found);
    FcPatternDestroy(wanted);
    FcConfigDestroy(config);
    FcFini();
    return face;
}

// If no font has the character, the usual one draws a box.
static TTF_Font *face_with(Font *font, uint32_t code) {
    if (code < ASCII || TTF_GlyphIsProvided32(font->face, code))
        return font->face;
    for (int i = 0; i < font->fallbacks.count; i++)
        if (TTF_GlyphIsProvided32(font->fallbacks.items[i], code))
            return font->fallbacks.items[i];
    TTF_Font *face = font->searches_left > 0 ? open_face(font->pixels, code) : NULL;
    font->searches_left -= font->searches_left > 0;
    if (face)
        PUSH(&font->arena, &font->fallbacks, face);
    return face ? face : font->face;
}

static Glyph render(Font *font, Character character) {
    TTF_Font *face = face_with(font, character.code);
    SDL_Surface *surface = TTF_RenderGlyph32_Blended(face, character.code, (SDL_Color){255, 255, 255, 255});
    if (!surface)
        return (Glyph){0};
    int room = SDL_max(character_columns(character), 1) * font->metrics.advance;
    int width = SDL_min(surface->w, room + 1), height = surface->h;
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
    // Another font's character is centred in its columns, on the usual font's baseline.
    int left = face == font->face ? 0 : (room - width) / 2, drop = TTF_FontAscent(font->face) - TTF_FontAscent(face);
    return bottom ? (Glyph){left, top + drop, width, bottom - top, coverage + top * width} : (Glyph){0};
}

Font *font_open(int pixels, Error *error) {
    TTF_Font *face = TTF_Init() == 0 ? open_face(pixels, '0') : NULL;
    if (!face) {
        error_set(error, ERROR_REQUEST, "there is no usable fixed-width font; install one, such as fonts-dejavu-core");
        TTF_Quit();
        return NULL;
    }
    Arena arena = {0};
    Font *font = NEW(&arena, Font);
    font->arena = arena;
    font->pixels = pixels;
    font->face = face;
    font->searches_left = MOST_SEARCHES;
    TTF_SetFontHinting(face, TTF_HINTING_LIGHT);
    TTF_GlyphMetrics32(face, '0', NULL, NULL, NULL, NULL, &font->metrics.advance);
    font->metrics = (FontMetrics){SDL_max(font->metrics.advance, 1), SDL_max(TTF_FontHeight(face), 1)};
    for (int32_t code = ' '; code < ASCII; code++)
        font->ascii[code] = render(font, (Character){code, 1});
    return font;
}

void font_close(Font *font) {
    if (!font)
        return;
    FOR_EACH (face, &font->fallbacks)
        TTF_CloseFont(*face);
    TTF_CloseFont(font->face);
    TTF_Quit();
    Arena arena = font->arena;
    arena_free(&arena);
}

FontMetrics font_metrics(const Font *font) {
    return font->metrics;
}

Glyph font_glyph(Font *font, Character character) {
    uint32_t code = character.code;
    if (code < ASCII)
        return font->ascii[code];
    int *index = map_slot(&font->arena, &font->by_character, (Bytes){(const uint8_t *)&code, sizeof code});
    if (*index < 0) {
        *index = font->others.count;
        PUSH(&font->arena, &font->others, render(font, character));
    }
    return font->others.items[*index];
}
