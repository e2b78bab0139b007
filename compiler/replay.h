// Compiles with a schedule from a file, in place of the search.
#pragma once

#include "compiler/variants.h"

// The schedule points into the variant. The caller frees that, also after a failure.
bool replay_schedule(SourceNetwork source, const CompileOptions *options, Variant *variant, Schedule *schedule,
                     Error *error);
