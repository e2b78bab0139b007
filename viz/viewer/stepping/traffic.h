// What the NPU is moving and holding at one cycle: the bytes on its ports, and the contents of its buffers.
#pragma once

#include "common/isa/buffers.h"
#include "viz/viewer/stepping/cursor.h"

typedef struct {
    Channel channel;
    const char *what; // "IFM", "weights"
    int port;
    Place region; // the footprint's addresses count from its offset
    Footprint footprint;
} Transit;

// Command reads are left out, since the commands lie in no store. Returns how many there are.
int transits_at(const Inference *inference, const UnitSnapshot *moment, Transit transits[CHANNEL_COUNT]);

typedef struct {
    BufferRange range;
    bool occupied;
    const char *content; // "job 12", or NULL
} BufferState;

// The internal memory as a kernel operation divides it. Returns how many buffers there are.
int buffer_states(Arena *arena, const Inference *inference, int index, const UnitSnapshot *moment,
                  BufferState states[MAX_BUFFER_RANGES]);
