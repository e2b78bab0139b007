// The zip archive that TensorFlow Lite's metadata tools append to a model, with its labels and vocabularies.
#pragma once

#include "common/base/arena.h"

// The archive at the end of `file`, or nothing.
Bytes appended_zip_find(Bytes file);

// `file` and then such an archive, whose offsets are made to count from the start of the whole.
bool appended_zip_join(Arena *arena, Bytes file, Bytes archive, Bytes *whole, Error *error);
