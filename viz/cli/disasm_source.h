// `disasm --source`: a file's streams as the assembler reads them.
#pragma once

#include "viz/request/subject.h"

bool print_source(Arena *arena, const Arguments *arguments, const Subject *subject, Error *error);
