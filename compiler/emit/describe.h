// From the schedules of a model's subgraphs to the description that a container writes.
#pragma once

#include "common/image/description.h"
#include "compiler/emit/streams.h"
#include "compiler/ir/options.h"

// The model must have been linked. The description points into `whole` and `options`. Its source maps
// name the operators of `named`, which is the model as the user gave it.
bool describe_image(Arena *arena, const Model *named, const ModelSchedule *whole, const CompileOptions *options,
                    ImageDescription *description, Error *error);
