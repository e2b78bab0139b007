// Networks written by hand, in JSON. docs/formats.md describes the format.
#pragma once

#include "common/graph/graph.h"

// Makes up whatever the text leaves out, the same on every run, and validates the result.
bool network_read(Arena *arena, Bytes text, Model *model, Error *error);

// Leaves nothing to be made up, so that network_read gives the same graphs back. Metadata and signatures are dropped.
bool network_write(Arena *arena, const Model *model, Bytes *text, Error *error);
