// The viewer as `npusim view` asks for it. Only this and main.c know of the command's arguments.
#pragma once

#include "viz/request/arguments.h"
#include "viz/viewer/state/viewer.h"

// Opens the file that `arguments` name, with their --input and --compiled. They and `arena` must outlive the viewer.
// After a failure too, call viewer_free.
bool viewer_start_from_arguments(Arena *arena, Viewer *viewer, const Arguments *arguments, Error *error);
