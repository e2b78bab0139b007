// All that the compiler asks of a source format. Each has a folder in compiler/import.
#pragma once

#include "compiler/ir/builder.h"

typedef struct {
    // Fills the builder's empty program from a valid network, which it does not change. It hands the source's
    // arithmetic to compiler/legalise in pieces of any size. An operator that cannot be lowered becomes a part on the
    // CPU.
    void (*import)(Builder *builder, const void *network);

    // What to aim for when no budget is given: the arena, or the cache if that is a dedicated SRAM.
    int64_t (*default_arena_bytes)(const void *network, const Target *target);
} FrontEnd;

// One graph to compile, in its own format.
typedef struct {
    const FrontEnd *front_end;
    const void *network;
} SourceNetwork;
