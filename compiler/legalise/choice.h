// Choosing between ways of computing the same thing, by the scheduler's estimate of their cycles.
#pragma once

#include "compiler/ir/builder.h"

// Adds the parts for one way of doing `job`. False if that way does not apply; what it added is then taken back.
// It may be called more than once, so it must change nothing else.
typedef bool Route(Builder *builder, const void *job, int variant);

// Tries the variants below `count` and keeps the one with the fewest cycles; of equals, the first. Where the
// compilation avoids scratch, the least of that beyond what is spare comes first. False if none applies.
bool add_cheapest(Builder *builder, Route *route, const void *job, int count);

int64_t parts_cycles(Builder *builder, const Part *parts, int count);
int64_t constant_load_cycles(Builder *builder, int64_t bytes);
