// Places to stop at. The inference is known in advance, so the next hit is looked up and not run into.
#pragma once

#include "viz/viewer/stepping/cursor.h"

typedef enum {
    BREAK_WORD,     // the command at `word` of `stream`
    BREAK_COMMAND,  // every command with this `id`
    BREAK_OPERATOR, // wherever `layer` takes over from another
    BREAK_WRITE,    // just after each block, DMA or CPU operator that writes some of `bytes` in `store`
    BREAK_FINDING,  // every step with a hazard or a warning
} BreakpointKind;

// What a kind does not use is 0.
typedef struct {
    BreakpointKind kind;
    int stream, word;
    int id;
    int layer, store;
    Interval bytes;
} Breakpoint;

enum { MAX_BREAKPOINTS = 64 };

typedef struct {
    Breakpoint items[MAX_BREAKPOINTS];
    int count;
} Breakpoints;

// Its index, or -1.
int breakpoint_find(const Breakpoints *breakpoints, Breakpoint wanted);

// Adds it or, if it is there, removes it. False if there is no room.
bool breakpoint_toggle(Breakpoints *breakpoints, Breakpoint breakpoint);

const char *breakpoint_text(Arena *arena, const Inference *inference, const Breakpoint *breakpoint);

// The nearest hit after `from` in the program or, with a negative direction, before it. Returns the breakpoint, or
// NULL.
const Breakpoint *breakpoints_next_hit(const Inference *inference, const Breakpoints *breakpoints, Cursor from,
                                       int direction, Cursor *hit);
