// Writing a command's outputs: whole or not at all, and never over a file that the command line names as an input.
// The path "-" is standard output.
#pragma once

#include "common/base/file.h"
#include "viz/report/table_print.h"
#include "viz/request/arguments.h"

// Whether the path may be written or removed: it is no input, no other output, and not read-only.
bool save_allowed(const Arguments *arguments, const char *path, Error *error);

// Write to `output->stream`, then call save_finish.
bool save_start(const Arguments *arguments, const char *path, OutputFile *output, Error *error);
bool save_finish(OutputFile *output, Error *error);

// For files that belong together. If `wanted` is false or one of them cannot be written out, none of them appears.
bool save_finish_together(OutputFile *outputs, int count, bool wanted, Error *error);

bool save_bytes(const Arguments *arguments, const char *path, Bytes contents, Error *error);

// Writes `report` where --json says, if it was given, and frees it either way.
bool save_json(const Arguments *arguments, cJSON *report, Error *error);

// Writes one form of the library's report, unless `path` is NULL.
bool save_report(const Arguments *arguments, const char *path, NpusimReport *report, const char *format, Error *error);

// Writes `table` where --csv says, if it was given.
bool save_csv(const Arguments *arguments, const Table *table, Error *error);

// A new report, with the keys that all of them start with: "npusim" (the version), "command" and "file".
cJSON *report_create(const Arguments *arguments);
