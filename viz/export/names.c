#include "viz/export/names.h"

#include "common/base/file.h"
#include "common/formats/escape.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Bytes outside ASCII are spelt in hexadecimal, so that names in other scripts stay apart.
static char *identifier_of(Arena *arena, const char *text) {
    char *name = arena_printf(arena, "%s", isalpha((unsigned char)*text) ? "" : "model_");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        name = *at > 127 ? arena_printf(arena, "%s%02x", name, *at)
                         : arena_printf(arena, "%s%c", name, isalnum(*at) ? *at : '_');
    return name;
}

bool export_choose_names(Arena *arena, const Arguments *arguments, Export *export, Error *error) {
    const char *wanted = arguments->symbol ? arguments->symbol : path_stem(arena, export->subject->path);
    export->symbol = identifier_of(arena, wanted);
    char *macro = arena_printf(arena, "%s", export->symbol);
    for (char *at = macro; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    export->macro = macro;
    return !arguments->symbol || strcmp(export->symbol, wanted) == 0 ||
           FAIL(error, "--symbol: '%s' is not a C identifier that starts with a letter; try '%s'", wanted,
                export->symbol);
}

// As a banner has it, without the quotes.
static const char *escaped(Arena *arena, const char *name) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        abort();
    escape_c_string(stream, name);
    fclose(stream);
    const char *inner = arena_printf(arena, "%.*s", (int)size - 2, text + 1);
    free(text);
    return inner;
}

// The file that an export's banner names, or NULL if the text has no banner.
static const char *banner_source(Arena *arena, const char *text) {
    const char *banner = strstr(text, EXPORT_BANNER), *quote = banner ? strchr(banner, '"') : NULL;
    return quote ? arena_printf(arena, "%.*s", (int)strcspn(quote + 1, "\""), quote + 1) : NULL;
}

static bool holds_data(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

bool export_wrote(const Export *export, const char *path) {
    Arena arena = {0};
    Bytes file;
    Error unreadable;
    const char *source = holds_data(path) && file_read(&arena, path, &file, &unreadable)
                             ? banner_source(&arena, (const char *)file.data)
                             : NULL;
    bool same =
        source && strcmp(path_stem(&arena, source), escaped(&arena, path_stem(&arena, export->subject->path))) == 0;
    arena_free(&arena);
    return same;
}

bool export_may_write(const Arguments *arguments, const Export *export, const char *path, Error *error) {
    return arguments->symbol || !holds_data(path) || export_wrote(export, path) ||
           FAIL(error,
                "%s: this is not an export of %s, and would be overwritten; choose another --symbol or "
                "--output-dir, or give --symbol %s to replace it",
                path, export->subject->path, export->symbol);
}
