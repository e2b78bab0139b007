// The source's resource variables that the compiled model holds in variable tensors, where only bytes have a value.
#pragma once

#include "compiler/prove/lift/shadow.h"
#include "compiler/prove/sides.h"

typedef struct {
    NamedState state;
    Place place;
} HeldState;

typedef LIST(HeldState) HeldStates;

// After the source has run. Takes the states that start out equal on both sides off the source's list, and puts into
// their tensors what the source first read.
HeldStates share_held_states(Sides *sides, ShadowMemory *shadow);

// Variables may share memory, as the copies that Vela makes of them do, if they put the same there at the start.
bool starts_undisturbed(const Image *image, int variable);
