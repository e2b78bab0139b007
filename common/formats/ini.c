#include "common/formats/ini.h"

#include "common/base/limits.h"
#include "common/base/text.h"

#include <ini.h>
#include <stdio.h>

typedef struct {
    Arena *arena;
    IniFiles *files;
    const char *path, *rest;
    int line, section;
    const char *fault; // about the current line
} Parser;

static void enter_section(Parser *parser, const char *name) {
    name += strspn(name, " \t");
    size_t length = strcspn(name, "]");
    while (length && strchr(" \t", name[length - 1]))
        length--;
    name = arena_printf(parser->arena, "%.*s", (int)length, name);
    int *index = map_slot(parser->arena, &parser->files->indices, map_text_key(name));
    if (*index < 0) {
        *index = parser->files->sections.count;
        PUSH(parser->arena, &parser->files->sections, (IniSection){.name = name});
    }
    parser->section = *index;
}

// Hands inih one line without its indentation or comment. Headings are noted here, since inih cuts their names at
// 49 letters, and says nothing of sections that are empty.
static char *next_line(char *line, int room, void *context) {
    Parser *parser = context;
    if (!*parser->rest || parser->fault)
        return NULL;
    const char *start = parser->rest + strspn(parser->rest, " \t"), *end = start + strcspn(start, "\r\n");
    parser->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    parser->line++;
    size_t length = strcspn(start, ";#\r\n");
    if (*start == '[' && memchr(start, ']', length)) {
        enter_section(parser, start + 1);
        length = 0;
    }
    while (length && strchr(" \t", start[length - 1]))
        length--;
    if (length + 2 >= (size_t)room)
        parser->fault = "the line is too long";
    snprintf(line, (size_t)room, "%.*s", (int)length, start);
    return parser->fault ? NULL : line;
}

static int add_entry(void *context, const char *cut_section, const char *key, const char *value) {
    (void)cut_section;
    Parser *parser = context;
    if (parser->section < 0) {
        parser->fault = "this key comes before any [section]";
        return true;
    }
    IniEntry entry = {arena_printf(parser->arena, "%s", key), arena_printf(parser->arena, "%s", value), parser->path,
                      parser->line};
    PUSH(parser->arena, &parser->files->sections.items[parser->section].entries, entry);
    return true;
}

bool ini_add(Arena *arena, IniFiles *files, const char *path, Bytes contents, Error *error) {
    const char *text = contents.size <= MAX_JSON_BYTES ? text_decode(arena, contents) : NULL;
    if (!text)
        return FAIL(error, "%s: this is not an .ini file: it is not text, or is larger than %d MiB", path,
                    (int)(MAX_JSON_BYTES >> 20));
    // The copy tells this reading of the file from another.
    Parser parser = {arena, files, arena_printf(arena, "%s", path), text, .section = -1};
    int bad_line = ini_parse_stream(next_line, &parser, add_entry, &parser);
    if (bad_line)
        return FAIL(error, "%s: line %d: expected a [section], a key = value or a comment", path, bad_line);
    return !parser.fault || FAIL(error, "%s: line %d: %s", path, parser.line, parser.fault);
}

const IniSection *ini_section(const IniFiles *files, const char *name) {
    int index = map_find(&files->indices, map_text_key(name));
    if (index >= 0)
        return &files->sections.items[index];
    FOR_EACH (section, &files->sections)
        if (text_same_name(section->name, name))
            return section;
    return NULL;
}

static bool add_own_entries(Arena *arena, const IniSection *section, IniEntries *entries, Error *error) {
    enum { MOST_COMPARED = 64 }; // more than there are keys
    for (int i = 0; section && i < section->entries.count; i++) {
        const IniEntry *entry = &section->entries.items[i];
        for (int j = i - 1; j >= 0 && j >= i - MOST_COMPARED && section->entries.items[j].path == entry->path; j--)
            if (text_same_name(section->entries.items[j].key, entry->key))
                return FAIL(error, "%s: line %d: %s is already set on line %d; keep one", entry->path, entry->line,
                            entry->key, section->entries.items[j].line);
        if (!text_same_name(entry->key, "inherit"))
            PUSH(arena, entries, entry);
    }
    return true;
}

static bool gather(Arena *arena, const IniFiles *files, const IniSection *section, int depth, IniEntries *entries,
                   Error *error) {
    const IniEntry *inherit = NULL;
    FOR_EACH (entry, &section->entries)
        inherit = text_same_name(entry->key, "inherit") ? entry : inherit;
    const IniSection *parent = inherit ? ini_section(files, inherit->value) : NULL;
    if (inherit && !parent) {
        StringList names = {0};
        FOR_EACH (other, &files->sections)
            if (other != section)
                PUSH(arena, &names, other->name);
        return FAIL(error, "%s: line %d: there is no section [%s] to inherit from; %s", inherit->path, inherit->line,
                    inherit->value, text_suggestion(arena, inherit->value, names.items, names.count));
    }
    if (parent && depth == MAX_INHERIT_DEPTH)
        return FAIL(error, "%s: line %d: [%s] inherits in a circle, or through more than %d sections", inherit->path,
                    inherit->line, section->name, MAX_INHERIT_DEPTH);
    return (!parent || gather(arena, files, parent, depth + 1, entries, error)) &&
           add_own_entries(arena, section, entries, error);
}

bool ini_entries(Arena *arena, const IniFiles *files, const IniSection *section, IniEntries *entries, Error *error) {
    *entries = (IniEntries){0};
    return gather(arena, files, section, 0, entries, error);
}
