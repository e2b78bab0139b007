// Lists that an option asks for in place of a command's work.
#pragma once

#include "viz/cli/arguments.h"

bool list_platforms(Arena *arena, const Arguments *arguments, Error *error);
