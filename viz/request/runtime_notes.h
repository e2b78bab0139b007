// Tells where TFLite Micro would not compute what npusim does. Either model may be NULL.
#pragma once

#include "common/formats/json_report.h"
#include "common/graph/graph.h"

#include <stdio.h>

// A "Runtime" line for each difference.
void runtime_notes_print(FILE *stream, const Model *source, const Model *compiled);

// Adds "runtime_differences".
void runtime_notes_report(cJSON *report, const Model *source, const Model *compiled);
