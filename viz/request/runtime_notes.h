// Tells where TFLite Micro would not compute what npusim does, in a "Runtime" line for each difference.
#pragma once

#include "compiler/api/details.h"

#include <stdio.h>

void runtime_notes_print(FILE *stream, const NpusimModel *model);
void runtime_notes_print_list(FILE *stream, const MicroDifferences *differences, bool compiled);
