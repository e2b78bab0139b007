// Works out the source map of a file that has none, such as Vela's, from the values that its operations compute.
#pragma once

#include "common/image/image.h"

// `attributed` is `compiled` with a map. The file need not compute its source correctly.
bool attribute_to_source(Arena *arena, const Model *source, const Image *compiled, Image *attributed, Error *error);

// The same, but it fails if `compiled` does not give the source's outputs on random input.
bool attribute_if_exact(Arena *arena, const Model *source, const Image *compiled, Image *attributed, Error *error);
