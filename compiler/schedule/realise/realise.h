// From decisions to command streams. It decides nothing, and the same decisions always give the same bytes.
#pragma once

#include "compiler/emit/streams.h"
#include "compiler/schedule/realise/tiling.h"

typedef struct {
    Schedule schedule;              // without its constants, offsets and text
    LIST(OperationList) operations; // of each stream
    IntList kernel_tiles;           // for each kernel operation among those, its tile
} Realisation;

// `tiling` is that of the decisions. Its constants may be encoded, or still have the sizes to expect.
bool realise(Arena *arena, const ScheduleSetting *setting, const Decisions *decisions, const Tiling *tiling,
             Realisation *realisation, Error *error);
