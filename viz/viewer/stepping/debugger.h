// A cursor on an inference, with memory kept in step with it, breakpoints and playback. Nothing here draws.
#pragma once

#include "viz/viewer/stepping/breakpoints.h"
#include "viz/viewer/stepping/operands.h"

typedef struct {
    Inference *inference;
    Cursor cursor;
    UnitSnapshot moment; // at the cursor's cycle
    Operands operands;   // of the cursor's step
    Breakpoints breakpoints;

    int playing;  // 1 forwards, -1 backwards, 0 not at all
    double speed; // cycles a second
    double owed;  // the part of a cycle that playback has yet to move
    const Breakpoint *awaited;
    Cursor stop; // where playback ends: at `awaited`, or without one at an end
} Debugger;

// It starts at the first kernel operation or CPU operator, and does not own the inference.
void debugger_start(Debugger *debugger, Inference *inference);
void debugger_free(Debugger *debugger);

static inline const StepInfo *debugger_step(const Debugger *debugger) {
    return &debugger->inference->steps.items[debugger->cursor.step];
}

// These two end playback. The second goes to the next breakpoint and returns it, or to an end and returns NULL.
void debugger_seek(Debugger *debugger, Cursor cursor);
const Breakpoint *debugger_continue(Debugger *debugger, int direction);

// A direction of 0 pauses. Call it again after changing the breakpoints.
void debugger_play(Debugger *debugger, int direction);

// Plays for this long. Returns the breakpoint that ended playback, if one did.
const Breakpoint *debugger_advance(Debugger *debugger, double seconds);

// The block that the cursor's kernel operation writes next or, when all are written, the last.
Box debugger_block(const Debugger *debugger);

// Whether that operation has written this element of its output.
bool debugger_has_written(const Debugger *debugger, Element at);
