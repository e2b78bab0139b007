// The step from schedules to the streams that a container holds.
//
// The scheduler counts each subgraph's addresses from 0, and ends a stream at every part that is no kernel operation.
// This moves the addresses to their place in the arena, and joins the streams around what the NPU can do itself: an
// indexed copy, and with `joins_blocks` an IF or a WHILE, whose blocks become part of their caller's stream.
#pragma once

#include "compiler/emit/streams.h"
#include "compiler/ir/options.h"

// Replaces the schedules. With `joins_blocks`, only the first subgraph has one afterwards.
bool link_model(Arena *arena, ModelSchedule *whole, const CompileOptions *options, Error *error);
