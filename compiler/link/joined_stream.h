// One command stream made of pieces, with branches between them.
//
// Nothing is unfinished at a branch or at its target, and no register is taken to be known there. So each straight run
// gets its waits and registers on its own.
#pragma once

#include "compiler/emit/registers.h"

typedef struct {
    Arena *arena, *scratch; // the words and sources go into the first
    const NpuConfig *npu;
    OperationList run; // since the last branch or target, without waits
    WordList words;
    IntList sources; // of each kernel operation and DMA
    Error *error;
    bool has_failed; // from then on nothing is added
} JoinedStream;

// Takes a kernel operation or a DMA.
void joined_add(JoinedStream *stream, const Operation *operation, int source);

// Returns the word at which the next operation starts, for a branch to go to.
int joined_label(JoinedStream *stream);

typedef struct {
    OperationKind kind;
    int word;
} Branch;

// Each branch must be aimed before the stream is finished.
Branch joined_branch(JoinedStream *stream, OperationKind kind);
void joined_aim(JoinedStream *stream, Branch branch, int label);

// Adds the STOP. False if anything went wrong on the way.
bool joined_finish(JoinedStream *stream);
