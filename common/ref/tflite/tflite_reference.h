// TFLite's interpreter as a Reference.
#pragma once

#include "common/graph/graph.h"
#include "common/ref/reference.h"

// With a NULL `host` it runs the model's entry in memory of its own. It fails as interpreter_create does.
Reference *tflite_reference(Arena *arena, const Model *model, const ReferenceHost *host, Error *error);
