// Vela's .ini files: sections of keys and values, where a section may inherit from another.
#pragma once

#include "common/base/list.h"
#include "common/base/map.h"

typedef struct {
    const char *key, *value;
    const char *path;
    int line;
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
