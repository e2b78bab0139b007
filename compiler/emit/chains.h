// Joins kernel operations into chains, which hand their results on inside the NPU.
#pragma once

#include "common/isa/operation.h"

// An operation in stream order, with what must be known of it beyond its registers.
typedef struct {
    Operation operation;
    int source;        // the operator that it comes from
    bool is_handed_on; // an operation that reads just what it wrote is the only reader of those values
    int part, tile;    // that it is of, or fetches for
} Issue;

typedef LIST(Issue) IssueList;

// Whether `count` operations do better as `joined`, which is one chain, than as `apart`, where the last stands alone.
typedef bool ChainJudge(void *context, const Operation *joined, const Operation *apart, int count);

// The list has no waits yet. A DMA between two links moves to one end of their chain. An elementwise
// operation whose producer runs in stripes or slices may be cut in the same way, so the list may grow.
void form_chains(Arena *arena, const NpuConfig *npu, IssueList *issues, ChainJudge *judge, void *context);
