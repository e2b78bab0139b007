// Gives offsets in one memory to things whose lifetimes are known.
#pragma once

#include "compiler/ir/search_memo.h"

enum { NO_ITEM = -1, LEAST_ALIGNMENT = 16 };

typedef struct {
    int64_t bytes;
    int alignment;   // both are multiples of LEAST_ALIGNMENT
    int first, last; // it lives at these times and between them

    // An item that dies as this one is born may share bytes with it, if this one starts at least `lead_below` bytes
    // before it, or ends at least `lead_above` bytes after it, or, `coincides`, lies exactly on it.
    int overwrites;
    int64_t lead_below, lead_above;
    bool coincides;

    int64_t offset; // the result
} Item;

// Returns the bytes used. It searches until they are at most `goal`, or for as long as `effort` allows.
// `memo` may be NULL.
int64_t allocate(Item *items, int count, int64_t goal, int effort, SearchMemo *memo);
