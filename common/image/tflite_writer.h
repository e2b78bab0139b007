// Makes the model that a compiled .tflite holds: an `ethos-u` operator for each stream, the CPU operators between them,
// and the plan of the arena. What TFLite Micro asks of such a file is here, and not in the compiler.
#pragma once

#include "common/image/description.h"

// Its presence says that the variables lie in a region of their own. Such a model is only a step towards raw output.
#define PERSISTENT_METADATA "npusim.persistent_region"

// The model points into what the description points to.
bool tflite_model_of(Arena *arena, const ImageDescription *description, Model *model, Error *error);

// The same as a file.
bool tflite_image_write(Arena *arena, const ImageDescription *description, Bytes *file, Error *error);
