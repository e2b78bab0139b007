// Compiles with a schedule from a file, in place of the search.
#pragma once

#include "compiler/variants.h"

// The schedule points into the variant. The caller frees that, also after a failure.
bool replay_schedule(SourceNetwork source, const CompileOptions *options, Variant *variant, Schedule *schedule,
                     Error *error);

// Disables, as the file says, the passes that apply to the whole model before any subgraph is lowered.
void replay_model_switches(CompileOptions *options);
