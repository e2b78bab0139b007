// A compiled file again, with other commands in some of its streams.
#pragma once

#include "common/image/image.h"

// Streams are numbered through all the subgraphs, in order.
int image_stream_count(const Image *image);

// `commands` has each stream's new words, or no data for one that is to stay. `file` is what the image was loaded from.
bool image_rewrite(Arena *arena, const Image *image, Bytes file, const Bytes *commands, Bytes *result, Error *error);
