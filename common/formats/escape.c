#include "common/formats/escape.h"

#include "common/formats/characters.h"

#include <string.h>

static bool is_printable(int32_t code) {
    bool control = code < ' ' || (code >= 0x7F && code <= 0x9F);
    bool reorders_text = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return !control && !reorders_text && code != 0xFFFE && code != 0xFFFF;
}

// Writes the character at `text`, spelt out unless it is printable, and returns the next.
static const char *write_visibly(FILE *stream, const char *text) {
    Character character = character_at(text);
    for (int i = 0; i < character.bytes; i++) {
        if (is_printable(character.code))
            putc(text[i], stream);
        else
            fprintf(stream, "\\x%02x", (uint8_t)text[i]);
    }
    return text + character.bytes;
}

void escape_terminal(FILE *stream, const char *text, bool keep_lines) {
    while (*text) {
        if (*text == '\n' && keep_lines)
            putc(*text++, stream);
        else
            text = write_visibly(stream, text);
    }
}

int terminal_width(const char *text) {
    int width = 0;
    while (*text) {
        Character character = character_at(text);
        width += is_printable(character.code) ? character_columns(character) : 4 * character.bytes;
        text += character.bytes;
    }
    return width;
}

void escape_csv(FILE *stream, const char *text) {
    char first = text[strspn(text, " ")];
    bool formula = first && strchr("=+-@", first);
    bool quoted = formula || strpbrk(text, "\",;");
    fputs(formula ? "\"'" : quoted ? "\"" : "", stream);
    while (*text) {
        if (*text == '"')
            putc('"', stream);
        text = write_visibly(stream, text);
    }
    fputs(quoted ? "\"" : "", stream);
}

void escape_markup(FILE *stream, const char *text) {
    while (*text) {
        if (strchr("<>&\"'", *text))
            fprintf(stream, "&#%d;", *text++);
        else
            text = write_visibly(stream, text);
    }
}

void escape_c_string(FILE *stream, const char *text) {
    putc('"', stream);
    // '?' could start a trigraph, and '*' could open or close a comment.
    for (const uint8_t *at = (const uint8_t *)text; *at; at++)
        fprintf(stream, *at < ' ' || *at > '~' || strchr("\"\\?*", *at) ? "\\%03o" : "%c", *at);
    putc('"', stream);
}

void escape_shell(FILE *stream, const char *text) {
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=,./:";
    const char *quote = *text && !text[strspn(text, plain)] ? "" : "'";
    fputs(quote, stream);
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\'", stream);
        putc(*text, stream);
    }
    fputs(quote, stream);
}

void escape_json_document(FILE *stream, const char *json) {
    const char *pending = json;
    while (*json) {
        Character character = character_at(json);
        bool layout = *json == '\n' || *json == '\t';
        if (!layout && (*json == '<' || !is_printable(character.code))) {
            fwrite(pending, 1, (size_t)(json - pending), stream);
            fprintf(stream, "\\u%04x", character.code == STRAY_BYTE ? 0xFFFD : (unsigned)character.code);
            pending = json + character.bytes;
        }
        json += character.bytes;
    }
    fputs(pending, stream);
}
