// Vela's .ini files: sections of keys and values, where a section may inherit from another. Vela reads them
// with Python's configparser, so they may also have defaults, values that go on to the next line, and %(key)s.
#pragma once

#include "common/base/list.h"
#include "common/base/map.h"

// The section whose keys count for every other.
#define INI_DEFAULTS "DEFAULT"

typedef struct {
    const char *key, *value;
    const char *path;
    int line;
    bool is_cut;     // it was too long to keep, which matters only if its section is used
    bool is_default; // it may be meant for another kind of section
} IniEntry;

typedef struct {
    const char *name;
    LIST(IniEntry) entries;
} IniSection;

typedef LIST(const IniEntry *) IniEntries;

// A zeroed one is empty.
typedef struct {
    LIST(IniSection) sections;
    Map indices;
} IniFiles;

// A later file adds to the sections of earlier ones, and its keys win. Messages start with the path.
bool ini_add(Arena *arena, IniFiles *files, const char *path, Bytes contents, Error *error);

// NULL if there is none. Letter case matters only where it tells two sections apart.
const IniSection *ini_section(const IniFiles *files, const char *name);

// All that a section sets or inherits, weakest first, without the "inherit" keys themselves.
bool ini_entries(Arena *arena, const IniFiles *files, const IniSection *section, IniEntries *entries, Error *error);
