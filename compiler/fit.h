// Fits a network into the memory that it may use.
#pragma once

#include "compiler/compiler.h"
#include "compiler/variants.h"

// Runs the passes and the scheduler. Of `result` it sets only what is said about the budget. The schedule points into
// the variant, which the caller frees, also after a failure.
bool fit_network(SourceNetwork source, const CompileOptions *options, Variant *variant, Schedule *schedule,
                 Compilation *result, Error *error);
