// Streams that branch, for those who need one list of operations in the order of time: profiles and the viewer.
#pragma once

#include "common/image/image.h"

// `compiled` itself if none of the entry's streams branches. Otherwise a copy in which each such stream lists what it
// executes for these inputs, and is right for no others. `inputs` may be NULL, for zeros.
const Image *unroll_branches(Arena *arena, const Image *compiled, const void *const *inputs, Error *error);
