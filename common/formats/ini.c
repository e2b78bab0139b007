#include "common/formats/ini.h"

#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/base/text.h"

#include <ini.h>
#include <stdio.h>
#include <string.h>

#define COMMENT_MARKS ";#"

typedef struct {
    Arena *arena;
    IniFiles *files;
    const char *path, *rest;
    int section;
    size_t key_indent; // of the section's latest key, or SIZE_MAX

    // The current line
    int line;
    size_t indent;
    bool continues_value, is_cut;
    const char *fault;
} Parser;

static const char *trimmed(Arena *arena, const char *text, size_t length) {
    while (length && strchr(" \t", text[length - 1]))
        length--;
    size_t blanks = length ? strspn(text, " \t") : 0;
    return arena_printf(arena, "%.*s", (int)(length - blanks), text + blanks);
}

static void enter_section(Parser *parser, const char *name) {
    int *index = map_slot(parser->arena, &parser->files->indices, map_text_key(name));
    if (*index < 0) {
        *index = parser->files->sections.count;
        PUSH(parser->arena, &parser->files->sections, (IniSection){.name = name});
    }
    parser->section = *index;
    parser->key_indent = SIZE_MAX;
}

// Gives inih its next line. It takes any indented line to continue a value, and its switches are global, so a line
// keeps its indentation only where that is meant. Headings are noted here, since inih cuts their names at 49 letters
// and says nothing of a section that is empty.
static char *next_line(char *line, int room, void *context) {
    Parser *parser = context;
    if (!*parser->rest || parser->fault)
        return NULL;
    parser->line++;
    parser->indent = strspn(parser->rest, " \t");
    const char *start = parser->rest + parser->indent, *end = start + strcspn(start, "\r\n");
    parser->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    const char *bracket = *start == '[' ? memchr(start, ']', end - start) : NULL;
    if (bracket) {
        enter_section(parser, trimmed(parser->arena, start + 1, bracket - start - 1));
        snprintf(line, (size_t)room, "[]");
        return line;
    }
    size_t before_comment = strcspn(start, COMMENT_MARKS "\r\n");
    parser->continues_value = parser->indent > parser->key_indent && strcspn(start, "=:\r\n") >= before_comment;
    size_t kept = min64(end - start, room - 3);
    parser->is_cut = kept + strspn(start + kept, " \t") < before_comment;
    snprintf(line, (size_t)room, "%s%.*s", parser->continues_value ? " " : "", (int)kept, start);
    return line;
}

static int add_entry(void *context, const char *section_name, const char *key, const char *value) {
    (void)section_name;
    Parser *parser = context;
    if (parser->section < 0) {
        parser->fault = "this key comes before any [section]";
        return true;
    }
    IniSection *section = &parser->files->sections.items[parser->section];
    value = trimmed(parser->arena, value, strcspn(value, COMMENT_MARKS));
    if (!parser->continues_value) {
        parser->key_indent = parser->indent;
        PUSH(parser->arena, &section->entries,
             (IniEntry){arena_printf(parser->arena, "%s", key), "", parser->path, .line = parser->line});
    }
    IniEntry *entry = &section->entries.items[section->entries.count - 1];
    entry->is_cut |= parser->is_cut || strlen(entry->value) > INI_MAX_LINE;
    if (!entry->is_cut)
        entry->value = *entry->value ? arena_printf(parser->arena, "%s %s", entry->value, value) : value;
    return true;
}

bool ini_add(Arena *arena, IniFiles *files, const char *path, Bytes contents, Error *error) {
    const char *text = contents.size <= MAX_JSON_BYTES ? text_decode(arena, contents) : NULL;
    if (!text)
        return FAIL(error, "%s: this is not an .ini file: it is not text, or is larger than %d MiB", path,
                    (int)(MAX_JSON_BYTES >> 20));
    // The copy tells this reading of the file from another.
    Parser parser = {arena, files, arena_printf(arena, "%s", path), text, .section = -1, .key_indent = SIZE_MAX};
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

// Collects what one section sets and inherits.
typedef struct {
    Arena *arena;
    const IniFiles *files;
    const IniSection *defaults; // or NULL
    int references_left;        // so that values which refer to each other end
    IniEntries *entries;
    Error *error;
} IniGatherer;

// The latest entry for a key, or NULL. `section` may be NULL.
static const IniEntry *find_entry(const IniSection *section, const char *key) {
    for (int i = section ? section->entries.count - 1 : -1; i >= 0; i--)
        if (text_same_name(section->entries.items[i].key, key))
            return &section->entries.items[i];
    return NULL;
}

// Replaces each %(key)s with that key's value in the section or the defaults. One that has none stays as it is, for
// the reader of the value to refuse.
static const char *interpolate(IniGatherer *gatherer, const IniSection *section, const char *value) {
    const char *start, *end;
    while (gatherer->references_left > 0 && (start = strstr(value, "%(")) && (end = strstr(start, ")s"))) {
        gatherer->references_left--;
        const char *key = arena_printf(gatherer->arena, "%.*s", (int)(end - start - 2), start + 2);
        const IniEntry *entry = find_entry(section, key);
        entry = entry ? entry : find_entry(gatherer->defaults, key);
        if (!entry || entry->is_cut)
            break;
        value = arena_printf(gatherer->arena, "%.*s%s%s", (int)(start - value), value, entry->value, end + 2);
    }
    return value;
}

static void gather_entry(IniGatherer *gatherer, const IniSection *section, IniEntry entry, bool is_default) {
    if (text_same_name(entry.key, "inherit"))
        return;
    entry.value = interpolate(gatherer, section, entry.value);
    entry.is_default = is_default;
    PUSH(gatherer->arena, gatherer->entries, arena_copy(gatherer->arena, &entry, sizeof entry));
}

static bool check_entries(const IniSection *section, Error *error) {
    enum { MOST_COMPARED = 64 }; // more than there are keys
    for (int i = 0; i < section->entries.count; i++) {
        const IniEntry *entry = &section->entries.items[i];
        if (entry->is_cut)
            return FAIL(error, "%s: line %d: the line is too long", entry->path, entry->line);
        for (int j = i - 1; j >= 0 && j >= i - MOST_COMPARED && section->entries.items[j].path == entry->path; j--)
            if (text_same_name(section->entries.items[j].key, entry->key))
                return FAIL(error, "%s: line %d: %s is already set on line %d; keep one", entry->path, entry->line,
                            entry->key, section->entries.items[j].line);
    }
    return true;
}

// `*parent` is NULL for a section that inherits nothing.
static bool find_parent(IniGatherer *gatherer, const IniSection *section, int depth, const IniSection **parent) {
    const IniEntry *inherit = find_entry(section, "inherit");
    *parent = NULL;
    if (!inherit)
        return true;
    const char *name = interpolate(gatherer, section, inherit->value);
    if ((*parent = ini_section(gatherer->files, name)))
        return depth < MAX_INHERIT_DEPTH ||
               FAIL(gatherer->error, "%s: line %d: [%s] inherits in a circle, or through more than %d sections",
                    inherit->path, inherit->line, section->name, MAX_INHERIT_DEPTH);
    StringList names = {0};
    FOR_EACH (other, &gatherer->files->sections)
        if (other != section)
            PUSH(gatherer->arena, &names, other->name);
    return FAIL(gatherer->error, "%s: line %d: there is no section [%s] to inherit from; %s", inherit->path,
                inherit->line, name, text_suggestion(gatherer->arena, name, names.items, names.count));
}

static bool gather(IniGatherer *gatherer, const IniSection *section, int depth) {
    const IniSection *parent;
    if (!check_entries(section, gatherer->error) || !find_parent(gatherer, section, depth, &parent) ||
        (parent && !gather(gatherer, parent, depth + 1)))
        return false;
    // To Vela the defaults are the section's own keys, so they beat what it inherits.
    if (depth == 0 && gatherer->defaults)
        FOR_EACH (entry, &gatherer->defaults->entries)
            gather_entry(gatherer, section, *entry, true);
    FOR_EACH (entry, &section->entries)
        gather_entry(gatherer, section, *entry, false);
    return true;
}

bool ini_entries(Arena *arena, const IniFiles *files, const IniSection *section, IniEntries *entries, Error *error) {
    enum { MOST_REFERENCES = 256 };
    int index = map_find(&files->indices, map_text_key(INI_DEFAULTS));
    IniGatherer gatherer = {arena,           files,   index < 0 ? NULL : &files->sections.items[index],
                            MOST_REFERENCES, entries, error};
    *entries = (IniEntries){0};
    return gather(&gatherer, section, 0);
}
