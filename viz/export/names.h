// The names of an export's files and of what they define, such that one export does not replace another.
#pragma once

#include "viz/export/c_source.h"

// Sets `symbol` and `macro`, from --symbol or else the stem of the model's file.
bool export_choose_names(Arena *arena, const Arguments *arguments, Export *export, Error *error);

// Whether a file is an earlier export of a model with the same stem.
bool export_wrote(const Export *export, const char *path);

// Where npusim made the name up, it refuses a path that holds anything else.
bool export_may_write(const Arguments *arguments, const Export *export, const char *path, Error *error);
