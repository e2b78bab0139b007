// The lines of a summary that only an ExecuTorch program has. They print nothing for any other file.
#pragma once

#include "common/image/image.h"

#include <stdio.h>

void program_notes_print_method(Arena *arena, FILE *stream, const Image *image);
void program_notes_print_ram(Arena *arena, FILE *stream, const Image *image);
void program_notes_print_external(Arena *arena, FILE *stream, const Image *image);
