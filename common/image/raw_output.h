#pragma once

#include "common/image/description.h"
#include "common/image/image.h"

// Vela's raw output, for runtimes other than TFLite Micro: an .npz with the driver payload, the constants, the sizes
// of the regions, and where the inputs and outputs lie. The whole model must be one NPU operator.
bool raw_output_make(Arena *arena, const Image *compiled, Bytes *file, Error *error);

// The same from a compiler's description.
bool raw_image_write(Arena *arena, const ImageDescription *description, Bytes *file, Error *error);
