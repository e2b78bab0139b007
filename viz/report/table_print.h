// A table on a terminal.
#pragma once

#include "compiler/report/table.h"
#include "viz/report/terminal.h"

// Columns that are blank in every row are left out, and so are the titles if the first is empty.
void table_print(FILE *stream, const Table *table);
