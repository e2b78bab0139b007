// From the schedules of a model's subgraphs to the description that a container writes.
#pragma once

#include "common/image/description.h"
#include "compiler/emit/streams.h"
#include "compiler/ir/options.h"

// The model must have been linked. The description points into `whole` and `options`.
bool describe_image(Arena *arena, const ModelSchedule *whole, const CompileOptions *options,
                    ImageDescription *description, Error *error);
