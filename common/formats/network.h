// Networks written by hand, in JSON. docs/networks.md describes the format.
#pragma once

#include "common/graph/graph.h"

// Makes up whatever the text leaves out, the same on every run, and validates the result.
bool network_read(Arena *arena, Bytes text, Model *model, Error *error);

// Writes the first graph with nothing left out, so that network_read gives the same graph back.
bool network_write(Arena *arena, const Model *model, Bytes *text, Error *error);
