// Decisions as JSON, with a line for each group, buffer, tile and fetch. docs/formats.md has the keys.
// A file has a section for each subgraph. That starts with the options which made the program that it is about.
#pragma once

#include "common/formats/json.h"
#include "compiler/schedule/decisions/decisions.h"

const char *schedule_section_text(Arena *arena, const ScheduleSetting *setting, const Decisions *decisions);
const char *schedule_file_text(Arena *arena, const StringList *sections);

// Finds the section of `options->subgraph`, and sets the options that it records. The arena owns the section.
bool schedule_file_section(Arena *arena, Bytes file, CompileOptions *options, const cJSON **section, Error *error);

// The decisions are well formed and name only what the program has, but are not validated.
bool schedule_section_read(Arena *arena, const cJSON *section, const Flow *flow, Decisions *decisions, Error *error);
