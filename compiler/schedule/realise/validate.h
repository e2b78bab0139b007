// Whether decisions are safe to realise. It trusts nothing that the search worked out, so it also serves decisions that
// were read from a file. What it lets through computes the program's values.
#pragma once

#include "compiler/schedule/realise/tiling.h"

// The groups, the buffers and the tiles' boxes and blocks. Only decisions that pass may be bound.
bool validate_maps(const ScheduleSetting *setting, const Decisions *decisions, Error *error);

// That each staged tile finds its constants, and that those overwrite nothing that lives.
bool validate_staging(const ScheduleSetting *setting, const Decisions *decisions, const Tiling *tiling, Error *error);
