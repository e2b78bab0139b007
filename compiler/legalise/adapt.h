// Rewrites the parts that the target's dialect cannot say. It runs after the import and after each pass, so that those
// need not know.
#pragma once

#include "compiler/ir/builder.h"

void adapt_to_dialect(Builder *builder);

// For a front end: false, with the reason set, if a part that was added since `start` has no such rewriting.
bool can_adapt(Builder *builder, Checkpoint start);

// Once, after the import: where a bias must fit the accumulators with the sum, gives each part those that hold both.
void adapt_accumulators(Builder *builder);
